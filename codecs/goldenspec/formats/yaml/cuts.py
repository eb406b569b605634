"""Text without quotes that YAML cuts short, though its author very likely meant all of it."""

import re
from typing import Any

from yaml import ScalarEvent

from goldenspec.problems import show

# A comment has a space after its # or ##. The match starts where the text before it ends.
_HASH_WITH_NO_SPACE = re.compile(r"(?<![ \t])[ \t]++(#++\S\w*)")


class Cuts:
    """Collects the places where text is cut short, as a file is parsed."""

    def __init__(self) -> None:
        self.hashes: dict[int, str] = {}  # each `#word`, by where the text before it ends
        self._unused_anchors: dict[str, Any] = {}
        self._found: list[tuple[Any, str]] = []
        self._start, self._end = 0, float("inf")

    def look_ahead(self, text: str, start: int) -> None:
        if "#" in text:
            self.hashes |= {start + m.start(): m[1] for m in _HASH_WITH_NO_SPACE.finditer(text)}

    def check(self, event: Any) -> None:
        is_bare = type(event) is ScalarEvent and not event.style
        if is_bare:
            if word := self.hashes.pop(event.end_mark.index, None):
                message = f"{show(word)} starts a comment, so the text ends before it"
                self._add(event, f"{message}; put the text in quotes, or a space after the #")
            if event.tag == "!":
                self._add(event, 'the "!" is read as a tag and dropped; put the text in quotes')
            if event.anchor is not None:
                self._unused_anchors[event.anchor] = event

    def note_alias(self, anchor: str) -> None:
        self._unused_anchors.pop(anchor, None)

    def check_in_braces(self, key: str, value: Any) -> None:
        if type(value) is ScalarEvent and not (value.value or value.style):
            message = (
                f"{show(key)} is read as a key with no value, as a comma ends a text in braces"
            )
            self._add(value, f"{message}; put the text in quotes, or give the key a value")

    def keep_between(self, start: int, end: float) -> None:
        """Only the text between these indexes holds records."""
        self._start, self._end = start, end

    def end(self) -> None:
        """Add the anchors that nothing uses, which are known only at the end of the file."""
        for anchor, event in self._unused_anchors.items():
            message = f"{show('&' + anchor)} is read as an anchor, which nothing uses, and dropped"
            self._add(event, f"{message}; put the text in quotes, or remove the anchor")

    def take(self) -> list[tuple[Any, str]]:
        """The mark and the message of each cut found since the last call."""
        found, self._found = self._found, []
        return [each for each in found if self._start <= each[0].index < self._end]

    def _add(self, event: Any, message: str) -> None:
        self._found.append((event.start_mark, message))
