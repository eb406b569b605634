"""The fast path for reading or writing one valid record, with no reader, writer, report or batch.

Each function returns None if the record needs the ordinary reader or writer. A golden is
returned in a list of one.
"""

from typing import Any

import msgspec

from goldenspec.core import is_plain, json_text, typed
from goldenspec.core.limits import MAX_RECORD_BYTES
from goldenspec.core.shapes import golden_shape
from goldenspec.layouts import simple
from goldenspec.model import BaseGolden

_CR, _LF = b"\r\n"  # `in` finds a number in bytes faster than it finds bytes

# For each `kind`, the decoder that was made last. A program's records tend to have the same keys.
_decoders: dict[Any, typed.Decoder] = {}


def from_line(line: bytes | str, kind: Any) -> list[Any] | None:
    text = line.encode(errors="surrogatepass") if isinstance(line, str) else bytes(line)
    text = text.rstrip(b"\r\n")
    if _LF in text or _CR in text or len(text) > MAX_RECORD_BYTES:
        return None
    texts, decoder = (text + b"\n",), _decoders.get(kind)
    if not (goldens := decoder and decoder.decode(texts)):
        try:
            decoder = _new_decoder(json_text.decode(text), kind)
        except json_text.PARSE_ERRORS:
            return None
        goldens = decoder and decoder.decode(texts)
    return (
        goldens if decoder and goldens and simple.gives_no_warning(goldens, decoder.keys) else None
    )


def from_dict(record: Any, kind: Any) -> list[Any] | None:
    if not (type(record) is dict and is_plain((record,), models=False) and _json_of(record)):
        return None
    decoder = _decoders.get(kind)
    if not (goldens := decoder and decoder.convert(record)):
        decoder = _new_decoder(record, kind)
        goldens = decoder and decoder.convert(record)
    return (
        goldens if decoder and goldens and simple.gives_no_warning(goldens, decoder.keys) else None
    )


def to_record(golden: Any) -> tuple[dict[str, Any], bytes] | None:
    """The canonical record and its JSON. The only check is that it reads back as the golden."""
    if not (isinstance(golden, BaseGolden) and is_plain((golden,))):
        return None
    shape, record = golden_shape(type(golden)), msgspec.to_builtins(golden)
    extra = record.pop("extra", {})
    if shape.base:  # its own fields come last, and a default is written out
        fields = ((name, getattr(golden, name)) for name in shape.fields)
        record = {name: msgspec.to_builtins(value) for name, value in fields if value is not None}
    decoder = typed.canonical_decoder(shape)
    if not (decoder and (again := decoder.convert(record)) and type(extra) is dict):
        return None
    if extra:
        keys = typed.sort_keys(shape, typed.keys_in([extra]))
        if not (keys and keys.unknown == extra.keys()):
            return None
        again[0].extra = extra
        record |= extra
    return (record, text) if again[0] == golden and (text := _json_of(record)) else None


def _json_of(record: dict[str, Any]) -> bytes | None:
    """The record's JSON, or None if it has half of a surrogate pair or is too large."""
    try:
        text = json_text.encode(record)
    except UnicodeEncodeError:
        return None
    return text if len(text) <= MAX_RECORD_BYTES else None


def _new_decoder(record: Any, kind: Any) -> typed.Decoder | None:
    keys = typed.keys_in([record])
    decoder = keys and simple.decoder_for_goldens([record], keys, kind and golden_shape(kind))
    if not decoder or decoder.keys.joined:
        return None
    _decoders[kind] = decoder
    return decoder
