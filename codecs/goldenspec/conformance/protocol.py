"""What an adapter is asked, and what it may reply."""

from typing import Any, Literal

import msgspec
from msgspec import Struct

Operation = Literal["read", "write"]
Format = Literal["json", "jsonl", "csv", "tsv"]


class Request(Struct):
    """One line of a batch adapter's input."""

    operation: Operation
    format: Format
    path: str


class Rejection(Struct, omit_defaults=True):
    """The first problem of an input that was refused."""

    code: str
    line: int | None = None
    message: str | None = None


class Reply(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """An adapter's answer to one case."""

    records: list[Any] | None = None
    text: str | None = None
    error: Rejection | None = None
    unsupported: str | None = None
    warnings: list[str] | None = None
    fingerprint: str | None = None

    def __post_init__(self) -> None:
        answers = (self.records, self.text, self.error, self.unsupported)
        if sum(answer is not None for answer in answers) != 1:
            raise ValueError("Expected exactly one of `records`, `text`, `error` and `unsupported`")


class NoReply(Struct):
    """Why an adapter gave no answer."""

    reason: str
    timed_out: bool = False


class Response(Struct):
    """What came of asking an adapter, with whatever else it printed."""

    reply: Reply | NoReply
    log: str = ""


def parse_reply(output: bytes) -> Reply | NoReply:
    """Decode an adapter's standard output."""
    if not output.strip():
        return NoReply("printed no reply")
    try:
        return msgspec.json.decode(output, type=Reply)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        # msgspec calls a lone surrogate a truncation.
        cause = "; look for a lone surrogate" * (b"\\ud" in output.lower())
        return NoReply(f"printed something other than a reply: {error}{cause}")
