"""The step between a format and the model, at which a file's own names become ours."""

from collections.abc import Mapping
from enum import Enum
from typing import Any

from goldenspec.core.batch import Batch
from goldenspec.core.columns import Column
from goldenspec.core.frames import Frame
from goldenspec.core.report import Report
from goldenspec.core.shapes import Object, normalize_key
from goldenspec.core.typed import Decode


class Whole(Enum):
    """What a file that is one object may be, other than a wrapper around an array."""

    RECORD = 1
    COLUMNS = 2  # an array for each key, as Hugging Face and ragas store a dataset
    GROUP = 3  # its records are deeper inside it


class Layout:
    """What a format may ask about a file's names. This class reads every record as it stands.

    `PlannedLayout`, in the folder `layouts`, is the subclass that reads by a plan.
    """

    name = "goldenspec"  # changes once a batch has been read as another tool's
    written_for: str | None = None  # the tool's name, if its file is read as goldens unchanged
    is_named = False  # whether the user chose another layout, so that any row may be the header
    is_nested = False  # whether the records are inside groups, beyond a wrapper's array
    is_run = False  # whether the file is a DeepEval run, whose other keys are its own totals
    translates = False  # whether `read` gives the records other names or values
    makes_goldens = True  # if False, `read` consumes the records and no goldens are made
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
        return normalize_key(key) in map(normalize_key, self.record_names)

    def may_start_record(self, key: str) -> bool:
        """Whether this key is another tool's name for the input. `starts_record` takes priority."""
        return False

    def may_answer(self, key: str) -> bool:
        return False

    def open(self, members: Mapping[str, Any], *, is_line: bool) -> str | Whole:
        """For a file that is one object: the key of the array that holds its records, if one does.

        `members` need have only the start of each array. Raises Doubt.
        """
        return Whole.RECORD

    def read_simply(
        self, sample: Column, shape: Object | None, batch: Batch, decode: Decode
    ) -> Column | None:
        """The goldens, if the fast path suits records like these. If not, nothing has changed."""
        return None

    def read(self, frame: Frame, batch: Batch) -> Frame:
        """The records under goldenspec's names. The file's names are noted in `batch.renamed`."""
        return frame

    def restart(self, first: int, report: Report) -> None:
        """Forget the plan, as for a new sheet. `first` is the number of the next record."""

    def end(self, report: Report, count: int) -> None:
        """Report what can be told only after the last record."""
