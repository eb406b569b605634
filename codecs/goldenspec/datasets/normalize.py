"""Reduces inputs to what is left without case, spacing and punctuation.

`split` hashes the result, so any change here moves goldens across users' splits.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache

_PUNCTUATION = b"!\"'(),-.:;?[]_`{}"
_IGNORED = b" " + _PUNCTUATION
_ASCII = bytes(range(128))
_LOWER_WITH_PLAIN_SPACES = bytes(
    ord(" " if chr(byte).isspace() else chr(byte).lower()) for byte in _ASCII
) + bytes(range(128, 256))

# The punctuation that counts. A pattern that starts with one fixed character is found ten times
# faster, so these search a copy in which every digit is 0 and every operator is *.
_MASK = bytes.maketrans(b"123456789/^", b"000000000**")
_ARITHMETIC = [
    re.compile(rb"0[%b]++(?=0)" % re.escape(_IGNORED)),  # between digits: 1.5, 2-2, 1 5
    re.compile(rb"-(?<![-.a-z]-)\.?(?=0)"),  # before a number and not after a word: -5
    re.compile(rb"\.(?<![-.a-z]\.)\.?(?=0)"),  # likewise: .5
    re.compile(rb"!="),
    re.compile(rb"\) *+(?=\*)"),  # (1+2)*3
    re.compile(rb"\* *+[-(]"),  # 3*(1+2)
]

# Unicode classes the first five as punctuation, but they stand for words and so are kept.
_SPECIAL = {char: char for char in "§‰‱′″"} | {
    "\N{ARABIC PERCENT SIGN}": "%",
    "\N{ARABIC DECIMAL SEPARATOR}": ".",
    "\N{MINUS SIGN}": "-",
    "\N{LATIN SMALL LETTER DOTLESS I}": "i",  # its capital is I
}
_BY_CATEGORY = {"Pd": "-", "Ps": "(", "Pe": ")", "Pi": "'", "Pf": "'", "Pc": "_", "Po": ","}


def normalized(texts: Sequence[str]) -> list[bytes]:
    """Each text's normal form, in UTF-8. It is empty only for a blank text."""
    if not texts:
        return []
    simple = _simplified(texts)
    forms = b"".join(_kept_pieces(simple)).split(b"\0")
    if all(forms):
        return forms
    # Punctuation counts in a text that has nothing else, such as ":)".
    whole = simple.replace(b" ", b"").split(b"\0")
    return [form or text for form, text in zip(forms, whole, strict=True)]


def _kept_pieces(simple: bytes) -> Iterator[bytes]:
    masked, done = simple.translate(_MASK), 0
    spans = (match.span() for pattern in _ARITHMETIC for match in pattern.finditer(masked))
    for start, end in sorted(spans):
        if start >= done:
            yield simple[done:start].translate(None, _IGNORED)
            yield _without_spaces(simple[start:end])
            done = end
    yield simple[done:].translate(None, _IGNORED)


def _simplified(texts: Sequence[str]) -> bytes:
    """The texts joined by NUL, in one case, with ASCII for spacing, punctuation and digits."""
    if "\0" in "".join(texts):
        texts = [text.replace("\0", " ") for text in texts]
    # Not NFKD, which would make 2² equal 22.
    folded = [t if t.isascii() else unicodedata.normalize("NFD", t).casefold() for t in texts]
    data = "\0".join(folded).encode()
    if not data.isascii():
        others = set(data.translate(None, _ASCII).decode())
        for char in others:
            if (plain := _plain(char)) != char:
                data = data.replace(char.encode(), plain.encode())
        if "\N{COMBINING DOT ABOVE}" in others:  # folding leaves it from a Turkish capital İ
            data = re.sub(b"i(?:\xcc\x87)+", b"i", data)
    return data.translate(_LOWER_WITH_PLAIN_SPACES)


@cache
def _plain(char: str) -> str:
    if char in _SPECIAL:
        return _SPECIAL[char]
    if unicodedata.decomposition(char).startswith(("<wide>", "<narrow>")):
        usual = unicodedata.normalize("NFKD", char)
        return "".join(each if each.isascii() else _plain(each) for each in usual)
    if char.isspace():
        return " "
    category = unicodedata.category(char)
    if category == "Nd":
        return str(unicodedata.decimal(char))
    if category == "Cf" and char <= "\uffff":  # invisible; higher ones distinguish emoji flags
        return ""
    return _BY_CATEGORY.get(category, char)


def _without_spaces(piece: bytes) -> bytes:
    """Remove the spaces, but keep one if nothing else separates two digits."""
    rest = piece.replace(b" ", b"")
    return piece[:2] if rest.isdigit() else rest
