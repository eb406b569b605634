"""Builds a large case from a short description of its input and of the right reply."""

from typing import Any

import msgspec
from msgspec import Struct

from goldenspec.conformance.protocol import Format, Operation, Rejection, Reply

_COUNTER = "<n>"


class Repeat(Struct, forbid_unknown_fields=True):
    """Text that comes several times over, with 1, 2, 3 and so on in place of `<n>`."""

    repeat: str
    times: int


Parts = list[str | Repeat]


class Recipe(Struct, forbid_unknown_fields=True):
    """A case whose input and expected text are given as parts. Those of `records` make JSON."""

    rule: str
    operation: Operation
    format: Format
    input: Parts
    records: Parts | None = None
    text: Parts | None = None
    error: Rejection | None = None

    def expected_reply(self) -> Reply:
        if self.records is not None:
            return Reply(records=msgspec.json.decode(join(self.records), type=list[dict[str, Any]]))
        return Reply(text=None if self.text is None else join(self.text), error=self.error)


def join(parts: Parts) -> str:
    """The text that the parts describe."""
    return "".join(part if isinstance(part, str) else _repeated(part) for part in parts)


def _repeated(part: Repeat) -> str:
    if _COUNTER not in part.repeat:
        return part.repeat * part.times
    return "".join(part.repeat.replace(_COUNTER, str(n)) for n in range(1, part.times + 1))
