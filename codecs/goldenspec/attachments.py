"""The rule of attachments: which file a placeholder names, and whether it may be opened.

A relative path is from the dataset's folder. A file is in bounds if it is a regular image or PDF
inside the repository, or inside that folder if there is none.
"""

import os
import re
import stat
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from goldenspec.core import Location, placeholders
from goldenspec.formats import File, name_of
from goldenspec.model import AnyGolden
from goldenspec.problems import Path, printable, show

# The first bytes of each kind of file, by its extensions. The usual extension is the first.
_STARTS = {
    (".png",): rb"\x89PNG\r\n\x1a\n",
    (".jpg", ".jpeg", ".jfif"): rb"\xff\xd8\xff",
    (".gif",): rb"GIF8[79]a",
    (".webp",): rb"RIFF....WEBP",
    (".bmp",): rb"BM....\0\0\0\0",
    (".tiff", ".tif"): rb"II\*\0|MM\0\*",
    (".avif",): rb"....ftypavi[fs]",
    (".heic", ".heif"): rb"....ftyp(?:hei[cx]|m[is]f1)",
    (".pdf",): rb"%PDF-",
}
_EXTENSIONS = {extension for extensions in _STARTS for extension in extensions}
_FIRST_BYTES = 32
MISSING = "is not found from the dataset's folder; add it, or correct the path"
_COPY = "copy it there, or save with EvaluationDataset, whose save_as rewrites the path"
_LFS_POINTER = b"version https://git-lfs"
_FEW_ORIGINS = 1000


class Attachment(NamedTuple):
    """What a target leads to. With no `file`, it is a URL or an id, or else is missing."""

    file: str | None = None  # with its links resolved
    flaw: str | None = None  # why the file is out of bounds
    is_from_folder: bool = False  # rather than only from the working directory


class Folder:
    """A dataset's folder. In one that is `trusted`, every file is in bounds."""

    def __init__(self, path: str | os.PathLike[str] = os.curdir, *, trusted: bool = False) -> None:
        self._given, self._trusted = path, trusted
        self._found: dict[tuple[str, bool], Attachment] = {}
        self._real_folders: dict[str, str] = {}

    @classmethod
    def of(cls, dataset: File | None, *, trusted: bool = False) -> "Folder":
        """That of a pipe, or of goldens in memory, is the working directory."""
        name = None if dataset is None else name_of(dataset)
        return cls(os.path.dirname(name or ""), trusted=trusted)

    @cached_property
    def path(self) -> str:
        return os.path.realpath(self._given)

    @cached_property
    def _repository(self) -> str | None:
        folder = self.path
        while not os.path.exists(os.path.join(folder, ".git")):
            if folder == (folder := os.path.dirname(folder)):
                return None
        return folder

    def find(self, target: str, *, from_folder: bool = True) -> Attachment:
        """DeepEval looks from the working directory, so whatever is there counts too."""
        if found := self._found.get((target, from_folder)):
            return found
        here = self.file_at(target) if from_folder else None
        file = here or self.file_at(target, start="")
        found = Attachment(file, file and self.flaw(file), bool(here))
        if file:
            self._found[target, from_folder] = found
        return found

    def file_at(self, target: str, start: str | None = None) -> str | None:
        """The file that DeepEval would open if it worked in this folder, or else in `start`."""
        paths = [os.path.join(self.path if start is None else start, target)]
        if ":" in target and not placeholders.is_url(target):
            with suppress(ValueError):
                if (url := urlsplit(target)).scheme == "file":
                    paths.append(unquote(f"//{url.netloc}{url.path}" if url.netloc else url.path))
        for path in paths:
            with suppress(OSError, ValueError):
                if not stat.S_ISDIR(os.stat(path).st_mode):
                    return self._resolved(path)
        return None

    def _resolved(self, path: str) -> str:
        """`realpath` is slow, and many files share a folder."""
        folder, name = os.path.split(path)
        if os.path.islink(path):
            return os.path.realpath(path)
        if folder not in self._real_folders:
            self._real_folders[folder] = os.path.realpath(folder)
        return os.path.join(self._real_folders[folder], name)

    def flaw(self, file: str) -> str | None:
        """Why a file, whose links are resolved, is out of bounds."""
        if self._trusted:
            return None
        if not file.startswith(os.path.join(self._repository or self.path, "")):
            return "is outside the " + ("repository" if self._repository else "dataset's folder")
        extension = os.path.splitext(file)[1].lower()
        if extension not in _EXTENSIONS or not os.path.isfile(file):
            return "is not an image or a PDF"
        try:
            with open(file, "rb") as stream:
                start = stream.read(_FIRST_BYTES)
        except OSError as error:
            return f"cannot be read ({error.strerror})"
        if start.startswith(_LFS_POINTER):
            return "is a pointer that git lfs pull has yet to replace"
        found = extension_for(start)  # a JPEG that is named .png is common, and harmless
        is_right = found is not None and (found == ".pdf") == (extension == ".pdf")
        return None if is_right else "does not start as an image or a PDF of that name does"

    def path_to(self, file: str) -> str:
        """The target that a dataset in this folder has for a file."""
        return os.path.relpath(file, self.path).replace(os.sep, "/")

    def attachments(self, golden: AnyGolden) -> Iterator[tuple[Path, str, Attachment]]:
        """Each target with its path in the golden, but for those of the golden's own images.

        DeepEval may open an own image's `url`, or its id, so one that is out of bounds is given.
        """
        own = placeholders.own_images(golden.extra)
        for path, target in placeholders.targets(golden):
            if target not in own:
                yield path, target, self.find(target)
        for image_id, image in own.items():
            url = image.get("url") if image.get("dataBase64") is None else None
            for target in (image_id, url) if type(url) is str else (image_id,):
                if (found := self.find(target, from_folder=False)).flaw:
                    yield (), target, found


def is_relative(target: str) -> bool:
    return not (os.path.isabs(target) or target.lower().startswith("file:"))


def extension_for(data: bytes) -> str | None:
    """That of the image or PDF which starts with these bytes."""
    found = (names[0] for names, start in _STARTS.items() if re.match(start, data, re.DOTALL))
    return next(found, None)


def registered_image(target: str) -> Any:
    """The MLLMImage that DeepEval would now give a judge for a target, without opening a file."""
    module = sys.modules.get("deepeval.test_case.llm_test_case")
    return getattr(module, "_MLLM_IMAGE_REGISTRY", {}).get(target)


def held_image(target: str) -> Any:
    """The MLLMImage that this process has made under an id, if there is one.

    If the id is its path, DeepEval opened that file only because some text named it.
    """
    image = registered_image(target)
    return image if image and image.url != target and placeholders.is_id(target) else None


class _Origins:
    """The folder that a golden's relative paths are from, if it came from a file or DeepEval."""

    def __init__(self) -> None:
        self._by_id: dict[int, tuple[AnyGolden, str]] = {}
        self._most = _FEW_ORIGINS

    def get(self, golden: object) -> str | None:
        return self._by_id.get(id(golden), (None, None))[1]

    def add(self, golden: AnyGolden, folder: Folder) -> None:
        self._by_id[id(golden)] = golden, folder.path
        if len(self._by_id) > self._most:
            # A golden cannot have a weak reference. If only the entry holds it, it has two here.
            for key, entry in list(self._by_id.items()):
                if sys.getrefcount(entry[0]) == 2:
                    self._by_id.pop(key, None)
            self._most = 2 * len(self._by_id) + _FEW_ORIGINS


origins = _Origins()


def with_placeholders(goldens: Sequence[AnyGolden]) -> Iterator[tuple[int, AnyGolden]]:
    """Anything else among the goldens is left for whatever takes them to refuse."""
    rows = placeholders.rows_with_any(goldens)
    return ((row, goldens[row]) for row in rows if isinstance(goldens[row], AnyGolden))


def refuse_held(goldens: Sequence[AnyGolden], at: Location) -> None:
    """A file would keep the id of an image that only this process has, and lose the image."""
    for row, golden in with_placeholders(goldens):
        own = placeholders.own_images(golden.extra)
        for path, target in placeholders.targets(golden):
            if target not in own and held_image(target):
                message = (
                    "this holds the id of an image that only this process has; save with "
                    "EvaluationDataset(goldens).save_as, which stores the image"
                )
                at.report_inside("unwritable", row, path, message)


def check_for(target: File, sources: Sequence[File]) -> Callable[[Any, Location], None] | None:
    """What a writer must check in goldens that come from these files, or else from memory."""
    if not isinstance(target, str | os.PathLike):
        return None if sources else refuse_held
    new = Folder.of(target)
    old = list({folder.path: folder for folder in map(Folder.of, sources)}.values())

    def check(goldens: Sequence[AnyGolden], at: Location) -> None:
        for row, golden in with_placeholders(goldens):
            own = origins.get(golden)
            for path, each, found in new.attachments(golden):
                if not old and held_image(each):
                    refuse_held([golden], at.only([row]))
                    break
                if reason := _why_left_behind(each, found, [Folder(own)] if own else old):
                    at.report_inside("left-behind", row, path, f"{show(each)} {reason}")

    return None if len(old) == 1 and old[0].path == new.path else check


def _why_left_behind(target: str, found: Attachment, old_folders: list[Folder]) -> str | None:
    import filecmp

    if placeholders.is_url(target) or placeholders.is_id(target):
        return None
    if placeholders.as_written(target) != target:
        return "is a path on this machine alone; save with EvaluationDataset(goldens).save_as"
    for folder in old_folders:
        was = folder.file_at(target)
        is_there = was and found.file and found.is_from_folder and filecmp.cmp(was, found.file)
        if was and not is_there:
            now = "is another file" if found.is_from_folder else "is not there"
            return f"is in {printable(folder.path)}, and {now} in the new file's folder; {_COPY}"
    if not found.is_from_folder:
        advice = "put the file there, or save beside it"
        return None if old_folders else f"is not found from the new file's folder; {advice}"
    return found.flaw and f"{found.flaw}, so the new file's readers will refuse it"
