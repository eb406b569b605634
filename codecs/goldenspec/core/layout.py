"""The step between a format and the model, at which another tool's names become ours."""

from goldenspec.core.batch import Batch
from goldenspec.core.frames import Frame
from goldenspec.core.report import Report
from goldenspec.core.shapes import normalize_key


class Layout:
    """How a file names and nests its fields. This base class is goldenspec's own layout.

    The folder `layouts` has the others.
    """

    name = "goldenspec"  # another, once the first batch has been read as another tool's
    written_for: str | None = None  # the tool that reads the file, if its records are goldens too
    is_named = False  # whether the user chose another layout, so that no record is taken as ours
    note: str | None = None  # what a command tells the user about how the file was read

    def __init__(self) -> None:
        self.sources: dict[str, str] = {}  # the file's name for each field that has another
        self.record_names = {"input", "scenario"}  # headings that make a row the header

    @property
    def tool(self) -> str:
        """The name of the layout that the file has to stay in, for its tool to read it."""
        return self.written_for or self.name

    def starts_record(self, key: str) -> bool:
        """Whether this key gives, or holds, a record's input or scenario."""
        return normalize_key(key) in ("input", "scenario")

    def may_start_record(self, key: str) -> bool:
        """Whether another tool's name for the input is this key. Ours always come first."""
        return False

    def read(self, frame: Frame, batch: Batch) -> Frame:
        """The records under goldenspec's names. The file's own go in `batch.renamed`."""
        return frame

    def restart(self, first: int) -> None:
        """Recognise the layout anew, from the batch that begins with this record."""

    def end(self, report: Report) -> None:
        """Report what can be told only after the last record."""
