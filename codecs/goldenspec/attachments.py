"""The rule of attachments: which file a placeholder names, and whether it may be opened.

A relative path is from the dataset's folder. A file is in bounds if it is a regular image or PDF
inside the repository, or inside that folder if there is none. If a golden's folder is not known,
it is the working directory, but a path that could also mean a loaded dataset's file is refused.
"""

import copyreg
import os
import re
import stat
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from functools import cache, cached_property
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from msgspec.structs import astuple, force_setattr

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
_SAVE_AS = "in Python, save with EvaluationDataset(goldens).save_as, which rewrites the path"
_LFS_POINTER = b"version https://git-lfs"
_FEW_ORIGINS = 1000
_LAST_LOADED = 100  # folders; a server may load from a new one for each request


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
        """The folder of a dataset's file, or the working directory if it is no file."""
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
        """Look for a target in this folder, and then in the working directory, as DeepEval does."""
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

    def encloses(self, path: str) -> bool:
        """Whether a resolved path is in the repository, or in this folder if there is none."""
        return os.path.join(path, "").startswith(os.path.join(self._repository or self.path, ""))

    def if_near(self, named: str | None) -> str | None:
        """A folder that a file here names, if this folder or the working directory encloses it.

        Any other folder is not taken, or a file could choose its own bounds.
        """
        real = named and "\0" not in named and os.path.realpath(named)
        return real if real and (self.encloses(real) or Folder().encloses(real)) else None

    def flaw(self, file: str) -> str | None:
        """Why a file, whose links are resolved, is out of bounds."""
        if self._trusted:
            return None
        if not self.encloses(file):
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
        """Each target that the golden names, with its path in the golden and what it leads to.

        An image in the golden's own `imagesMapping` counts only if DeepEval may open a file for it.
        """
        own = placeholders.own_images(golden.extra)
        for path, target in placeholders.targets(golden):
            if target not in own:
                yield path, target, self.find(target)
        paths = placeholders.own_paths(golden.extra)
        for target in (*own, *paths):
            if (found := self.find(target, from_folder=False)).flaw:
                yield (), target, found
            elif target in paths:
                yield (), target, self.find(target)


def is_relative(target: str) -> bool:
    return not (os.path.isabs(target) or target.lower().startswith("file:"))


def is_local(target: str) -> bool:
    """Whether what a target leads to depends on the dataset's folder."""
    return is_relative(target) and not (placeholders.is_url(target) or placeholders.is_id(target))


def extension_for(data: bytes) -> str | None:
    """The usual extension of an image or a PDF that starts with these bytes."""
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
    """The folder that a golden's relative paths are from, if it came from a file or DeepEval.

    A golden has no attribute for it, so it is kept by the `id()` of the golden, of its `extra`,
    which a shallow copy shares, and of its texts, which may move to other goldens. A deep copy or a
    pickle takes the folder along. A golden with texts from several folders has none.
    """

    def __init__(self) -> None:
        self._by_id: dict[int, tuple[object, str]] = {}
        self._most = _FEW_ORIGINS
        self._loaded: deque[str] = deque(maxlen=_LAST_LOADED)

    def get(self, golden: object) -> str | None:
        if not (self._by_id and isinstance(golden, AnyGolden)):
            return None
        own = self._noted(golden) or self._noted(golden.extra)
        folders = {self._noted(text) or own for text in placeholders.texts(golden)}
        return folders.pop() if len(folders) == 1 else None

    def _noted(self, part: object) -> str | None:
        entry = self._by_id.get(id(part))
        return entry[1] if entry else None

    def note_loaded(self, files: Iterable[File]) -> None:
        """Note that the program was given goldens from these files."""
        for name in filter(None, map(name_of, files)):
            folder = os.path.dirname(name if os.path.isabs(name) else f"{os.getcwd()}/{name}")
            if folder not in self._loaded:
                self._loaded.append(folder)

    def loaded_nearby(self) -> list[Folder]:
        """The folders in this project that a text of no known folder may have been written for."""
        here = Folder()
        return [each for each in map(Folder, list(self._loaded)) if here.encloses(each.path)]

    def of_all(self, goldens: Sequence[AnyGolden]) -> list[str | None]:
        """The folder of each golden, or an empty list if none has one."""
        found = (
            {row: self.get(each) for row, each in with_placeholders(goldens)} if self._by_id else {}
        )
        return list(map(found.get, range(len(goldens)))) if any(found.values()) else []

    def moved(self, golden: AnyGolden, folder: str) -> AnyGolden:
        """A copy that is from another folder."""
        self.add(golden := copy(golden), folder)
        return golden

    def add(self, golden: AnyGolden, folder: str) -> None:
        """Note the folder of a golden that was just made."""

        def noted(part: Any) -> Any:
            self._by_id[id(part)] = part, folder
            return part

        # A part may be shared with a golden of another folder, so an equal one takes its place.
        renewed = placeholders.with_texts(golden, lambda text: noted((text + " ")[:-1]))
        for name, part in zip(golden.__struct_fields__, astuple(renewed), strict=True):
            force_setattr(golden, name, part)
        force_setattr(noted(golden), "extra", noted(copy(golden.extra)))
        if type(golden) not in copyreg.dispatch_table:
            copyreg.pickle(type(golden), _reduce_with_origin)
        if len(self._by_id) > self._most:
            # None can have a weak reference. If only the entry holds one, its count is 2 here.
            for key in list(self._by_id):
                if (entry := self._by_id.get(key)) and sys.getrefcount(entry[0]) == 2:
                    self._by_id.pop(key, None)
            self._most = 2 * len(self._by_id) + _FEW_ORIGINS


origins = _Origins()


def _reduce_with_origin(golden: AnyGolden) -> Any:
    reduced, folder = golden.__reduce__(), origins.get(golden)
    return (rebuild_with_origin, (folder, *reduced)) if folder else reduced


def rebuild_with_origin(folder: str, make: Callable[..., AnyGolden], arguments: Any) -> AnyGolden:
    """Pickles refer to this function by its name."""
    origins.add(golden := make(*arguments), folder)
    return golden


def with_placeholders(goldens: Sequence[AnyGolden]) -> Iterator[tuple[int, AnyGolden]]:
    """Each golden that may have a placeholder, with its row. Other objects are passed over."""
    rows = placeholders.rows_with_any(goldens)
    return ((row, goldens[row]) for row in rows if isinstance(goldens[row], AnyGolden))


def refuse_held(goldens: Sequence[AnyGolden], at: Location) -> None:
    """Refuse an image that only this process has: a file would keep its id, and lose it."""
    for row, golden in with_placeholders(goldens):
        own = placeholders.own_images(golden.extra)
        for path, target in placeholders.targets(golden):
            if target not in own and held_image(target):
                message = (
                    "this holds the id of an image that only this process has; save with "
                    "EvaluationDataset(goldens).save_as, which stores the image"
                )
                at.report_inside("unwritable", row, path, message)


def refuse_ambiguous(goldens: Sequence[AnyGolden], at: Location, new: Folder | None) -> None:
    """Refuse a path of no known folder if a loaded dataset has another file under it.

    The path is taken from the working directory, or else from the folder of a `new` file.
    """
    here, loaded = Folder(), cache(origins.loaded_nearby)

    @cache
    def other_file(target: str) -> str | None:
        if not is_local(target):
            return None
        taken = here.file_at(target) or (new and new.file_at(target))
        files = filter(None, (folder.file_at(target) for folder in loaded()))
        return next((file for file in files if not (taken and _are_equal(file, taken))), None)

    for row, golden in with_placeholders(goldens):
        for path, target in () if origins.get(golden) else placeholders.targets(golden):
            if other := other_file(target):
                message = (
                    f"{show(target)} is from the working directory, since this golden was not "
                    f"loaded with it, but could mean {printable(other)}; write the file's full path"
                )
                at.report_inside("invalid-value", row, path, message)


def _are_equal(file: str, other: str) -> bool:
    import filecmp

    return file == other or filecmp.cmp(file, other, shallow=False)


def check_for(
    target: File, sources: Sequence[File], meant: dict[str, str] | None = None, *, force: bool
) -> Callable[[Any, Location], None] | None:
    """What a writer must check in goldens that come from these files, or else from memory.

    `meant` has the file that each path in a new folder stood for, in the first golden that had it.
    """
    if not isinstance(target, str | os.PathLike):
        return None if sources else refuse_held
    new, named = Folder.of(target), cache(Folder)
    meant = {} if meant is None else meant
    possible = cache(lambda: [Folder(), *origins.loaded_nearby()])
    old = list({folder.path: folder for folder in map(Folder.of, sources)}.values())

    def check(goldens: Sequence[AnyGolden], at: Location) -> None:
        for row, golden in with_placeholders(goldens):
            own = origins.get(golden)
            if old and own == new.path:
                continue
            for path, each, found in new.attachments(golden):
                if not old and held_image(each):
                    refuse_held([golden], at.only([row]))
                    break
                known = [named(own)] if own else old
                if not (problem := _problem_in_new_folder(each, found, known, possible)):
                    continue
                code, reason = problem
                if own and (was := named(own).file_at(each)):
                    first = meant.setdefault(os.path.normpath(os.path.join(new.path, each)), was)
                    if not _are_equal(first, was):
                        code = "unwritable"
                        reason = f"is also {printable(first)} in another golden; {_SAVE_AS}"
                code = "left-behind" if force else code
                at.report_inside(code, row, path, f"{show(each)} {reason}")

    # The file of a DeepEval run, which is JSON, is the only one with another folder's attachments.
    may_be_run = any(re.search(r"\.json\b", name_of(file) or "") for file in sources)
    return None if len(old) == 1 and old[0].path == new.path and not may_be_run else check


def _problem_in_new_folder(
    target: str, found: Attachment, old_folders: list[Folder], possible: Callable[[], list[Folder]]
) -> tuple[str, str] | None:
    """A code and a reason. A missing file will be noticed, but another in its place will not."""
    if placeholders.is_url(target) or placeholders.is_id(target):
        return None
    if placeholders.as_written(target) != target:
        return "left-behind", f"is a path on this machine alone; {_SAVE_AS}"
    # For a golden of no known folder, every folder that it may be from must agree.
    folders = old_folders or (possible() if found.is_from_folder else [])
    if old_folders and not any(folder.file_at(target) for folder in folders):
        folders = possible()[:1]  # what a dataset's folder lacks is from the working directory
    for folder in folders:
        if not (was := folder.file_at(target)):
            continue
        where = f"is in {printable(folder.path)}, and"
        if not (found.file and found.is_from_folder):
            return "left-behind", f"{where} is not in the new file's folder; copy it there"
        if not (found.flaw or _are_equal(was, found.file)):
            advice = f"rename one of the two, or, {_SAVE_AS}"
            return "unwritable", f"{where} is another file in the new file's folder; {advice}"
    if not (found.is_from_folder or old_folders):
        return "left-behind", "is not in the new file's folder; put it there, or save beside it"
    if found.is_from_folder and found.flaw:
        return "left-behind", f"{found.flaw}, so the new file's readers will refuse it"
    return None
