"""A case in one file: a large one as a short description, or one that the fuzzer has found."""

import re
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from goldenspec.conformance.protocol import Format, Operation, Rejection, Reply

_COUNTER = b"<n>"
_UNDECODED = re.compile("([\udc80-\udcff])")


class Repeat(Struct, forbid_unknown_fields=True):
    """Text that comes several times over, with 1, 2, 3 and so on in place of `<n>`."""

    repeat: str
    times: int


Byte = Annotated[int, Meta(ge=0, le=255)]
Parts = list[str | Byte | Repeat]


class Recipe(Struct, forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    """A case whose input and expected reply are given as parts. `records` joins into JSON text."""

    rule: str = ""
    operation: Operation
    format: Format
    input: Parts
    records: Parts | None = None
    text: Parts | None = None
    error: Rejection | None = None
    warning: str | None = None
    fingerprint: str | None = None

    def expected_reply(self) -> Reply:
        if self.records is not None:
            return Reply(records=msgspec.json.decode(join(self.records), type=list[dict[str, Any]]))
        return Reply(text=None if self.text is None else join(self.text).decode(), error=self.error)


def join(parts: Parts) -> bytes:
    """The bytes that the parts describe."""
    return b"".join(map(_expanded, parts))


def split(data: bytes) -> Parts:
    """The parts that describe these bytes: text, and a number for each byte that is not UTF-8."""
    pieces = filter(None, _UNDECODED.split(data.decode(errors="surrogateescape")))
    return [ord(piece) & 0xFF if _UNDECODED.match(piece) else piece for piece in pieces]


def _expanded(part: str | int | Repeat) -> bytes:
    if not isinstance(part, Repeat):
        return part.encode() if isinstance(part, str) else bytes([part])
    if _COUNTER not in (unit := part.repeat.encode()):
        return unit * part.times
    return b"".join(unit.replace(_COUNTER, b"%d" % n) for n in range(1, part.times + 1))
