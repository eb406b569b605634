"""Writes a list of records in block style, which YAML 1.1 and 1.2 read alike."""

import re
from typing import IO, Any

from goldenspec.core import RecordWriter, json_text
from goldenspec.core.limits import MAX_RECORD_BYTES

_INDENT = "  "
_LONGEST_KEY = 250  # a reader looks only 1,024 characters ahead for a key's colon
# Of the texts that start with a letter, some YAML reader takes these for another type.
_RESERVED = re.compile(r"(?i)y|n|yes|no|on|off|true|false|null|e[-+]?[0-9]+")
# What YAML forbids, or takes for a line break. Only an escape in double quotes holds these.
_NEEDS_ESCAPE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_START_OF_LINE = re.compile(r"\n(?=[^\n])")


def write(stream: IO[bytes], writer: RecordWriter) -> None:
    key = writer.wrapper_key
    opening, indent = ("", "") if key is None else (f"{one_line(key)}:\n", _INDENT)
    wrapped = 0
    for batch in writer:
        records = json_text.decode(json_text.encode(batch.records()))
        texts = [f"{indent}- {item(record, indent + _INDENT)}".encode() for record in records]
        data = b"".join([opening.encode(), *texts])
        if key is not None:  # a wrapper is read whole, so the limit of a record applies to it
            wrapped += len(data)
        if max(len(data), wrapped) > MAX_RECORD_BYTES:
            writer.refuse_large(max(len(text), wrapped) for text in texts)
        stream.write(data)
        opening = ""
        writer.adapt(len(data))
    if not writer.count:
        stream.write(opening.replace("\n", " ").encode() + b"[]\n")


def item(value: Any, indent: str) -> str:
    """The value's lines, of which the first is not indented: it follows a dash or a colon."""
    if type(value) is str:
        return _block(value, indent) if _suits_block(value) else one_line(value) + "\n"
    if type(value) is dict and value:
        return indent.join([_member(key, inner, indent) for key, inner in value.items()])
    if type(value) is list and value:
        return indent.join([f"- {item(inner, indent + _INDENT)}" for inner in value])
    if type(value) is float:  # YAML 1.1 needs a dot, and a sign in the exponent
        return (repr(value) if "." in repr(value) else repr(value).replace("e", ".0e")) + "\n"
    return json_text.encode(value).decode() + "\n"


def _member(key: str, value: Any, indent: str) -> str:
    name, deeper = one_line(key), indent + _INDENT
    if len(name) > _LONGEST_KEY:
        name = f"? {name}\n{indent}"
    gap = f"\n{deeper}" if value and type(value) in (dict, list) else " "
    return f"{name}:{gap}{item(value, deeper)}"


def one_line(text: str) -> str:
    is_plain = (
        text[:1].isalpha()
        and text.isprintable()
        and not (text.endswith((" ", ":")) or ": " in text or " #" in text)
        and not _RESERVED.fullmatch(text)
    )
    return text if is_plain else quoted(text)


def quoted(text: str) -> str:
    json = json_text.encode(text).decode()
    if json.isprintable():
        return json
    return _NEEDS_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04x}", json)


def _suits_block(text: str) -> bool:
    """Readers disagree about a block whose first or last line is only spaces or tabs."""
    if "\n" not in text or _NEEDS_ESCAPE.search(text):
        return False
    lines = text.strip("\n")
    return bool(lines.partition("\n")[0].strip(" \t") and lines.rpartition("\n")[2].strip(" \t"))


def _block(text: str, indent: str) -> str:
    width = str(len(_INDENT)) if text.lstrip("\n")[0] in " \t" else ""
    ending = "+" if text.endswith("\n\n") else "" if text.endswith("\n") else "-"
    lines = _START_OF_LINE.sub("\n" + indent, "\n" + text.removesuffix("\n"))
    return f"|{width}{ending}{lines}\n"
