"""Reduces inputs to what is left without case, spacing and punctuation.

`split` hashes the result, so any change here moves goldens across users' splits.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

_PUNCTUATION = b"!\"'(),-.:;?[]_`{}"
_IGNORED = b" " + _PUNCTUATION
_ASCII = bytes(range(128))
_LOWER_WITH_PLAIN_SPACES = bytes(
    ord(" " if chr(byte).isspace() else chr(byte).lower()) for byte in _ASCII
) + bytes(range(128, 256))

# Starting with a set of characters lets the search skip all others quickly.
_ARITHMETIC = re.compile(
    rb"""([-0-9.!)*/^](?:
        (?<=[0-9]) [%b]++ (?=[0-9])           # between digits: 1.5, 2-2, 1 5
      | (?<=[-.]) (?<![-.a-z].) \.? (?=[0-9]) # before a number, unless it ends a word: -5, .5
      | (?<=!) =
      | (?<=\)) [ ]*+ (?=[*/^])               # brackets that change a result: (1+2)*3
      | (?<=[*/^]) [ ]*+ [-(]
    ))"""
    % re.escape(_IGNORED),
    re.VERBOSE,
)

# Unicode calls the first few punctuation, but they stand for words.
_SPECIAL = {char: char for char in "§‰‱′″"} | {
    "\N{ARABIC PERCENT SIGN}": "%",
    "\N{ARABIC DECIMAL SEPARATOR}": ".",
    "\N{MINUS SIGN}": "-",
    "\N{LATIN SMALL LETTER DOTLESS I}": "i",  # its capital is I
}
_BY_CATEGORY = {"Pd": "-", "Ps": "(", "Pe": ")", "Pi": "'", "Pf": "'", "Pc": "_", "Po": ","}


def normalized(texts: Sequence[str]) -> list[bytes]:
    """Each text's normal form, in UTF-8. Only that of a blank text is empty."""
    if not texts:
        return []
    simple = _simplified(texts)
    pieces = _ARITHMETIC.split(simple)
    pieces[::2] = [piece.translate(None, _IGNORED) for piece in pieces[::2]]
    pieces[1::2] = map(_without_spaces, pieces[1::2])
    forms = b"".join(pieces).split(b"\0")
    if all(forms):
        return forms
    # Punctuation counts in a text that has nothing else, such as ":)".
    whole = simple.replace(b" ", b"").split(b"\0")
    return [form or text for form, text in zip(forms, whole, strict=True)]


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
    if category == "Cf" and char <= "\uffff":  # invisible; later ones tell flags apart
        return ""
    return _BY_CATEGORY.get(category, char)


def _without_spaces(piece: bytes) -> bytes:
    """One space stays if nothing else parts two digits."""
    rest = piece.replace(b" ", b"")
    return piece[:2] if rest.isdigit() else rest
