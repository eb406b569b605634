"""Puts a file in canonical form, or gives its goldens ids."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from shutil import copyfileobj
from typing import IO, Unpack

from msgspec.structs import replace

from goldenspec.core import ReadKeywords, Report
from goldenspec.datasets.editing import Document, Entry, editing
from goldenspec.datasets.identity import IdMaker
from goldenspec.datasets.index import Index
from goldenspec.datasets.rewriting import (
    Rewrite,
    erased_warnings,
    has_content,
    replace_file,
    rewritten,
)
from goldenspec.datasets.sources import Source
from goldenspec.formats import File, compressed
from goldenspec.formats.editor import CannotEdit
from goldenspec.problems import DatasetError, MissingExtra


def fmt(
    path: str | os.PathLike[str],
    *,
    check: bool = False,
    add_ids: bool | IdMaker = False,
    guard_formulas: bool | None = None,
    **options: Unpack[ReadKeywords],
) -> bool:
    """Rewrite a file in canonical form, atomically.

    - `check` writes nothing, and only tells whether the file would change.
    - `add_ids=True` gives an id to each golden that has none, and changes nothing else.
    - `guard_formulas` says whether to guard cells that a spreadsheet would run as formulas. If it
      is `None`, a table that would gain a guard is refused.
    - `options` are those of `load`, except `where`.

    Returns whether the file changed, or with `check` whether it would. Raises `DatasetError` if the
    file has errors, or if rewriting it would drop or change something. Raises `TypeError` if `path`
    is not a path.
    """
    if not isinstance(path, str | os.PathLike):
        raise TypeError(
            "fmt rewrites a file in place, so it needs a path; use convert for a stream"
        )
    with editing(path, options, writes=not check) as source, ExitStack() as cleanup:
        rewrite = _formatted(cleanup, source, guard_formulas, add_ids)
        if rewrite.differs and not check:
            replace_file(path, source, rewrite.content)
            rewrite.report.emit_warnings()
        return rewrite.differs


def fmt_stream(
    source: File,
    target: IO[bytes] | None,
    guard_formulas: bool | None,
    options: ReadKeywords,
    *,
    add_ids: bool = False,
) -> bool:
    """Like `fmt`, from one stream to another. With no target it only checks."""
    with Source(source, options) as dataset, ExitStack() as cleanup:
        rewrite = _formatted(cleanup, dataset, guard_formulas, add_ids)
        if target is not None:
            with compressed(target, dataset.compression) as data:
                copyfileobj(rewrite.content, data)
            target.flush()
            rewrite.report.emit_warnings()
        return rewrite.differs


def ids_for(files: Iterable[tuple[str, ReadKeywords]]) -> IdMaker:
    """Make a value for `add_ids` that knows the ids in all these files, and so avoids clashes."""
    ids = IdMaker()
    for path, options in files:
        # `fmt` reports a file that cannot be read, when its turn comes.
        with suppress(OSError, DatasetError, MissingExtra), Source(path, options) as source:
            ids.start_file(Index([source]))
    return ids


def _formatted(
    cleanup: ExitStack, source: Source, guard_formulas: bool | None, add_ids: bool | IdMaker
) -> Rewrite:
    if add_ids:
        document = cleanup.enter_context(Document(source, guard_formulas))
        content = _with_ids(document, IdMaker() if add_ids is True else add_ids)
        same = content is None
        return Rewrite(
            content or cleanup.enter_context(source.content()), not same, Report(None), set()
        )
    has_comments = bool(source.format.comment_mark)
    rewrite = cleanup.enter_context(rewritten(source, guard_formulas, keeps_frame=has_comments))
    if rewrite.differs and (has_comments or "spaced-pipe" in rewrite.warnings):
        document = cleanup.enter_context(Document(source, guard_formulas))
        canonical = Document(cleanup.enter_context(source.like(rewrite.content)), guard_formulas)
        rewrite.content.seek(0)
        if content := _keeping_details(
            document, cleanup.enter_context(canonical), rewrite.warnings
        ):
            return rewrite._replace(content=content, differs=not has_content(source, content))
    return rewrite


def _keeping_details(
    document: Document, canonical: Document, warnings: set[str]
) -> IO[bytes] | None:
    """Format the file, but keep the text around the records and any record with details to lose.

    Such a detail is a comment, a YAML number that may be meant as text, or text that was split at "
    | ". Returns None if there is nothing to keep.
    """
    editor, numbers = document.editor, range(len(document.index))

    def stays(number: int) -> bool:
        piece = editor.piece(number)._replace(lead=b"")
        is_split = piece.text.count(b" | ") > canonical.editor.piece(number).text.count(b" | ")
        return is_split or bool(document.source.format.comment_mark and editor.details(piece))

    def entries() -> Iterator[Entry]:
        for number in numbers:
            entry = document.entry(number)
            with suppress(CannotEdit):
                if not stays(number):
                    text = document.copied(canonical, canonical.editor.piece(number))
                    entry = entry._replace(piece=entry.piece._replace(text=text))
            yield entry

    if "outside-data" in warnings or any(map(stays, numbers)):
        return document.written(entries)
    return None


def _with_ids(document: Document, ids: IdMaker) -> IO[bytes] | None:
    """The file's content with an id for every golden, or None if they all have one already."""
    index = document.index
    if all(index.ids):
        return None
    problems = document.reader.report.problems()
    if odd_rows := list(erased_warnings(p for p in problems if p.code == "odd-row")):
        raise DatasetError(odd_rows)  # with an id, a row of totals would look like a golden
    ids.start_file(index)
    new_ids = {
        number: ids.new_id(golden, index.contents[number])
        for number, golden, _ in index.find(n for n, id in enumerate(index.ids) if not id)
    }

    def entries() -> Iterator[Entry]:
        for first, goldens, *_ in index.parts():
            old = {n: golden for n, golden in enumerate(goldens, first) if n in new_ids}
            new = [replace(golden, id=new_ids[n]) for n, golden in old.items()]
            changed = document.changed(list(old), list(old.values()), new)
            for number in range(first, first + len(goldens)):
                yield next(changed) if number in old else document.entry(number)

    return document.written(entries)
