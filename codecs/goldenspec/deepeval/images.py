"""Carries a golden's images and PDFs between a dataset's folder and DeepEval.

DeepEval opens a path from the working directory, and keeps any other image in its own process.
"""

import base64
import mimetypes
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from hashlib import sha256
from typing import Any

from goldenspec.attachments import (
    MISSING,
    Folder,
    extension_for,
    held_image,
    is_relative,
    origins,
    refuse_ambiguous,
    registered_image,
    with_placeholders,
)
from goldenspec.core import Batch, Location, Report, placeholders
from goldenspec.core.columns import scatter
from goldenspec.deepeval.private_api import image_id_keyword
from goldenspec.formats import replacing
from goldenspec.model import AnyGolden, Model
from goldenspec.problems import show, warn

STORE = "attachments"  # the folder, beside a dataset, for images that have no place of their own
_HASH_LENGTH = 32

# Targets that need no check of their bounds. One that `anchored` has made maps to its folder. The
# path of an image that the program itself has opened maps to None.
_vouched: dict[str, str | None] = {}

FolderOf = Callable[[int], Folder]  # gives the folder of the golden in a row


def check(goldens: list[AnyGolden], folder_of: FolderOf, at: Location) -> bool:
    """Report each file that DeepEval must not or cannot open. Says whether they name any."""
    ours = (row for row, golden in enumerate(goldens) if isinstance(golden, Model) and golden.extra)
    owners = (row for row in ours if placeholders.own_images(goldens[row].extra))
    rows = sorted({*owners, *(row for row, _ in with_placeholders(goldens))})
    for row in rows:
        folder = folder_of(row)
        for url in placeholders.own_paths(goldens[row].extra):
            if folder.file_at(url) not in (None, folder.file_at(url, start="")):
                message = (
                    f"DeepEval would look for {show(url)} in the working directory, because it is "
                    "a url in imagesMapping; put the path in the placeholder instead"
                )
                at.report_inside("invalid-value", row, (), message)
        for path, target, found in folder.attachments(goldens[row]):
            if found.flaw and target not in _vouched:
                message = (
                    f"{show(target)} {found.flaw}, and DeepEval would send it to a judge; remove "
                    "it, or pass trust_attachments=True if you trust the dataset"
                )
                at.report_inside("invalid-value", row, path, message)
            elif not (found.file or placeholders.is_url(target) or placeholders.is_id(target)):
                at.report_inside("missing-attachment", row, path, f"{show(target)} {MISSING}")
    return bool(rows)


def require_in_bounds(goldens: list[AnyGolden], folder_of: FolderOf, file: str | None) -> bool:
    """`check`, which raises DatasetError for a file out of bounds, and warns of a missing one."""
    report = Report(file)
    has_any = check(goldens, folder_of, Batch(report, 0).records)
    report.raise_errors()
    for problem in report.problems():
        warn(problem)
    return has_any


def anchored(goldens: list[AnyGolden], folder: Folder) -> list[AnyGolden]:
    """The goldens, with paths that lead to the folder's files from any working directory."""

    def anchor(target: str) -> str:
        if (new := _anchored_target(folder, target)) != target:
            _read_again_if_changed(new)
        return new

    return _with_targets(goldens, anchor)


def _anchored_target(folder: Folder, target: str) -> str:
    found = folder.find(target)
    if found.is_from_folder and not found.flaw and is_relative(target):
        target = placeholders.anchored(folder.path, target)
        _vouched[target] = folder.path
    return target


def _read_again_if_changed(target: str) -> None:
    """DeepEval keeps the bytes that it first read for a path."""
    if (known := registered_image(target)) and known.dataBase64 and not _file_of(known):
        type(known)(url=target, **image_id_keyword(target))


def for_deepeval(goldens: list[AnyGolden], trusted: bool) -> list[AnyGolden]:
    """Anchor each golden's paths to its own folder. Raises DatasetError if one is out of bounds."""
    _require_unambiguous(goldens, None)
    named = cache(lambda origin: Folder(origin or os.curdir, trusted=trusted))
    if not require_in_bounds(goldens, lambda row: named(origins.get(goldens[row])), None):
        return goldens
    return _by_origin(goldens, lambda some, at: anchored(some, named(at)) if at else some)


def _require_unambiguous(goldens: list[AnyGolden], new: Folder | None) -> None:
    report = Report(None)
    refuse_ambiguous(goldens, Batch(report, 0).records, new)
    report.raise_errors()


def _by_origin(
    goldens: list[AnyGolden], change: Callable[[list[AnyGolden], str | None], list[AnyGolden]]
) -> list[AnyGolden]:
    """Call `change` once for each folder, with its goldens. The folder is None if not known."""
    if not (folders := origins.of_all(goldens)):
        return change(goldens, None)
    for origin in dict.fromkeys(folders):
        rows = [row for row, each in enumerate(folders) if each == origin]
        goldens = scatter(change([goldens[row] for row in rows], origin), rows, list(goldens))
    return goldens


def from_one_folder(values: list[Any]) -> tuple[list[Any], dict[int, str]]:
    """Make all the paths in each value relative to one folder. Also gives the folders, by row.

    A test case can mix a dataset's paths with paths from the working directory. The folder of its
    first anchored path is taken, and every path still leads to the file that DeepEval opened.
    """
    values, folders, named = list(values), {}, cache(Folder)
    for row in placeholders.rows_with_any(values):
        anchors = (_vouched.get(target) for _, target in placeholders.targets(values[row]))
        if path := next(filter(None, anchors), None):
            folders[row] = path
            values[row] = placeholders.with_targets(values[row], partial(_as_opened, named(path)))
    return values, folders


def _as_opened(folder: Folder, target: str) -> str:
    if _vouched.get(target) == folder.path or not (opened := folder.file_at(target, start="")):
        return target
    is_elsewhere = _vouched.get(target) or folder.file_at(target) not in (None, opened)
    return folder.path_to(opened) if is_elsewhere else target


def with_paths(goldens: list[AnyGolden], folder_of: FolderOf) -> list[AnyGolden]:
    """The goldens, with each image's path or URL as its dataset or its maker gave it."""
    goldens = list(goldens)
    for row, golden in with_placeholders(goldens):
        goldens[row] = _retargeted(golden, partial(_path_or_url, folder_of(row)))
    return goldens


def as_made(goldens: list[AnyGolden]) -> list[AnyGolden]:
    """The goldens with each image named by its path or URL, even one in `imagesMapping`."""
    goldens, here = list(goldens), Folder()
    for row, golden in with_placeholders(goldens):
        urls = {id: image.get("url") for id, image in placeholders.own_images(golden.extra).items()}
        named = partial(lambda urls, t: str(urls.get(t) or _path_or_url(here, t)), urls)
        goldens[row] = placeholders.with_targets(golden, named)
    return goldens


def _path_or_url(folder: Folder, target: str) -> str:
    if (image := held_image(target)) is None:
        return placeholders.as_written(target)
    if (url := _remote_url(image)) or not (file := _file_of(image)):
        return url or target
    path: str = image.url
    if folder.flaw(file):
        _vouched[path := file if is_relative(path) else path] = None
    elif folder.file_at(path) != file:  # its maker's path is from the working directory
        path = folder.path_to(file)
    return path if placeholders.can_hold(path) and not placeholders.is_id(path) else target


def stored(goldens: list[AnyGolden], folder: Folder, trusted: bool) -> list[AnyGolden]:
    """Rewrite the paths for a file in this folder. Images out of bounds are copied into it."""

    def store(some: list[AnyGolden], origin: str | None) -> list[AnyGolden]:
        source = Folder(origin or os.curdir, trusted=trusted)
        if source.path != folder.path:
            some = _with_targets(some, partial(_anchored_target, source))
        some = _with_targets(some, partial(_stored_target, folder, source))
        for row, golden in with_placeholders(some):
            some[row] = origins.moved(golden, folder.path)
        return some

    _require_unambiguous(goldens, folder)
    return _by_origin(goldens, store)


def _stored_target(folder: Folder, origin: Folder, target: str) -> str:
    if image := held_image(target):
        if url := _remote_url(image):
            return url
        file = _file_of(image)
        return _path_in_bounds(folder, file) or _store(folder, _data_of(image), image.mimeType)
    written = placeholders.as_written(target)
    if target == placeholders.anchored(folder.path, written):
        return written
    found = folder.find(target)
    if found.file is None or (is_relative(written) and folder.file_at(written) == found.file):
        return written
    if path := _path_in_bounds(folder, found.file):
        return path
    if target not in _vouched and origin.flaw(found.file):  # no text can ask for a private file
        return target
    with open(found.file, "rb") as stream:
        return _store(folder, stream.read(), mimetypes.guess_type(found.file)[0])


def _path_in_bounds(folder: Folder, file: str | None) -> str | None:
    path = None if file is None or folder.flaw(file) else folder.path_to(file)
    return path if path and placeholders.can_hold(path) else None


def _store(folder: Folder, data: bytes, mime_type: str | None) -> str:
    extension = extension_for(data) or mimetypes.guess_extension(mime_type or "") or ".bin"
    target = f"{STORE}/{sha256(data).hexdigest()[:_HASH_LENGTH]}{extension}"
    file = os.path.join(folder.path, target)
    if _bytes_of(file) != data:
        os.makedirs(os.path.dirname(file), exist_ok=True)
        with replacing(file) as stream:
            stream.write(data)
    return target


def _remote_url(image: Any) -> str | None:
    """A judge is given the URL, if there is one, even beside data."""
    is_remote = image.url and not image.local and placeholders.is_url(image.url)
    return placeholders.escaped(image.url) if is_remote else None


def _file_of(image: Any) -> str | None:
    """The file that the image was read from, if it still has the same bytes."""
    file = Folder().file_at(image.url) if image.url else None
    return file if file and _bytes_of(file) == _data_of(image) else None


def _data_of(image: Any) -> bytes:
    if image.dataBase64 is None:
        raise ValueError(
            f"the image {show(image.url)} has no data to save; put its path in the text"
        )
    return base64.b64decode(image.dataBase64.rpartition(",")[2])  # people pass a whole data URL too


def _bytes_of(file: str) -> bytes | None:
    if os.path.isfile(file):
        with suppress(OSError), open(file, "rb") as stream:
            return stream.read()
    return None


def _with_targets(goldens: list[AnyGolden], new_target: Callable[[str], str]) -> list[AnyGolden]:
    goldens, once = list(goldens), cache(new_target)
    for row, golden in with_placeholders(goldens):
        goldens[row] = _retargeted(golden, once)
    return goldens


def _retargeted(golden: AnyGolden, new_target: Callable[[str], str]) -> Any:
    """Change each target, except the ids of the images in the golden's own `imagesMapping`."""
    own = placeholders.own_images(golden.extra)
    return placeholders.with_targets(golden, lambda t: t if t in own else new_target(t))
