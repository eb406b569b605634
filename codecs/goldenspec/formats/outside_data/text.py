"""The start of a text file, in enough detail to see its structure."""

from json import detect_encoding


def as_utf8(data: bytes) -> bytes:
    """UTF-16 is converted. Other encodings keep their ASCII, which all the syntax is in."""
    return data.decode(detect_encoding(data), errors="replace").encode()
