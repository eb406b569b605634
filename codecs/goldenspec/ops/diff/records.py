"""How two versions of one record differ, down to the word."""

import re
from collections.abc import Iterator
from itertools import groupby, zip_longest
from typing import Any, Literal

import msgspec
from msgspec import UNSET, UnsetType

from goldenspec.core.alignment import align
from goldenspec.core.json_text import comparable, is_same
from goldenspec.model import JsonValue
from goldenspec.ops.diff.long_texts import stretches
from goldenspec.problems import Path, format_path

Words = list[tuple[Literal["same", "removed", "added"], str]]

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # scripts in which each character counts as a word
_WORD = re.compile(rf"\s*+(?:[^\W{_UNSPACED}]+|\S)|\s+")
_LONG_TEXT = 1_000_000  # characters in both versions; longer texts go to `stretches` first
_LONG_CHANGE = 1000  # in those, a changed stretch up to this length is compared word by word


class FieldChange(msgspec.Struct, frozen=True):
    """One value that differs between two versions of a golden.

    `path` says where it is. `old` and `new` are JSON values, or `msgspec.UNSET` if that version has
    nothing at the path.
    """

    path: str
    old: JsonValue | UnsetType = UNSET
    new: JsonValue | UnsetType = UNSET

    @property
    def words(self) -> Words | None:
        """The change word by word, or `None` unless both values are text.

        Each item is a pair: `"same"`, `"removed"` or `"added"`, and a piece of text.
        """
        if type(self.old) is not str or type(self.new) is not str:
            return None
        compare = _words if len(self.old) + len(self.new) <= _LONG_TEXT else _coarse_words
        runs = groupby((run for run in compare(self.old, self.new) if run[1]), lambda run: run[0])
        return [(kind, "".join(text for _, text in group)) for kind, group in runs]


def field_changes(old: Any, new: Any, path: Path = ()) -> Iterator[FieldChange]:
    """Compare plain JSON values. A path has an item's new index, or its old one if it is gone."""
    if type(old) is type(new) is dict:
        for key in new | old:
            yield from field_changes(old.get(key, UNSET), new.get(key, UNSET), (*path, key))
    elif type(old) is type(new) is list:
        for span in align(list(map(comparable, old)), list(map(comparable, new))):
            if span.same:
                continue
            for i, j in zip_longest(span.old, span.new):
                before = UNSET if i is None else old[i]
                after = UNSET if j is None else new[j]
                yield from field_changes(before, after, (*path, i if j is None else j))
    elif not is_same(old, new):
        yield FieldChange(format_path(path), old, new)


def _coarse_words(old: str, new: str) -> Iterator[tuple[str, str]]:
    for same, before, after in stretches(old, new):
        yield "same", same
        if len(before) + len(after) <= _LONG_CHANGE:
            yield from _words(before, after)
        else:
            yield from (("removed", before), ("added", after))


def _words(old_text: str, new_text: str) -> Iterator[tuple[str, str]]:
    old, new = _WORD.findall(old_text), _WORD.findall(new_text)
    same = ""
    for span in align(old, new):
        before = "".join(old[span.old.start : span.old.stop])
        after = "".join(new[span.new.start : span.new.stop])
        if span.same:
            same += before
            continue
        if before[:1] == after[:1] == " ":  # the space before both words has not changed
            same, before, after = same + " ", before[1:], after[1:]
        runs = ("same", same), ("removed", before), ("added", after)
        yield from (run for run in runs if run[1])
        same = ""
    if same:
        yield "same", same
