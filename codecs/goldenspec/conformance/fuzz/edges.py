"""Edge cases: characters, texts and numbers near the limits of the SPEC and of languages."""

import math
import unicodedata
from collections.abc import Callable
from functools import cache

from goldenspec.conformance.fuzz.dice import Dice, Source, joined, mix, themed
from goldenspec.core.shapes import KINDS, Number

LINE_ENDS = ("\n", "\r\n", "\r")
_WHITESPACE = (" ", "\t", *LINE_ENDS)
# Some language's trim, \s or line splitter takes each of these for whitespace.
_OTHER_SPACES = "\xa0\x0b\x0c\x1c\x1f\x85\u1680\u2003\u200b\u2028\u2029\u202f\u3000\ufeff\0"
_PUNCTUATION = "\"',;|\\/=+-@:#[]{}<>&._%$*?`~()"
# Controls, the ends of each length of UTF-8 and UTF-16, and what normalising or casing changes.
_ODD_CHARACTERS = (
    *"\x01\x08\x1a\x1b\x7f\x80\x9f\xad\xe9\xff\u07ff\u0800\ud7ff\ue000\ufffd\ufffe\uffff",
    *"\U00010000\U0001f600\U0010ffff\u0301\ufb01\xdf\u0130\u212a\u201c\u2013\uff1d\uff0c\uff5c",
    "e\u0301",
)
# Case folding, a locale or a pattern's \d takes these for the ASCII character.
_LOOK_ALIKES = {
    "i": "\u0130\u0131",
    "k": "\u212a",
    "s": "\u017f",
    "-": "\u2212\u2010",
    "_": "-.\uff3f",
    ".": ",",
    **{str(n): chr(0x660 + n) + chr(0xFF10 + n) + chr(0x1D7CE + n) for n in range(10)},
}

spaces = mix((4, _WHITESPACE), (1, ("  ", "\xa0", "\ufeff")), (3, _OTHER_SPACES))
gaps = mix((3, [""]), (2, _WHITESPACE), (1, spaces))
_any_gap = mix((2, [""]), (1, " \t"), (2, spaces))
characters = mix((3, _PUNCTUATION), (3, spaces), (2, _ODD_CHARACTERS))


def _recased(text: str) -> list[str]:
    words = text.split("_")
    camel = words[0] + "".join(map(str.title, words[1:]))
    forms = [camel, text.upper(), text.lower(), text.title(), " ".join(words), "-".join(words)]
    return [*forms, unicodedata.normalize("NFD", text), unicodedata.normalize("NFKC", text)]


def nearly(source: Source[str], inserted: Source[str] = spaces) -> Callable[[Dice], str]:
    """A text with one small change, which some programs overlook."""

    def make(dice: Dice) -> str:
        text = dice.pick(source)
        places = range(min(len(text), 40))
        at = dice.pick((0, len(text), *places))
        alike = [(i, other) for i in places for other in _LOOK_ALIKES.get(text[i], "")]
        match dice.pick(("insert", "insert", "recase", "look alike", "replace", "delete")):
            case "recase" if text.lower() != text.upper():
                return dice.pick(_recased(text))
            case "look alike" if alike:
                at, other = dice.pick(alike)
                return text[:at] + other + text[at + 1 :]
            case "insert":
                return text[:at] + dice.pick(inserted) + text[at:]
            case "delete":
                return text[:at] + text[at + 1 :]
        return text[:at] + dice.pick(inserted) + text[at + 1 :]

    return make


_INTEGERS = [
    str(sign * (2**bits + step))
    for bits in (8, 16, 24, 31, 32, 53, 63, 64, 128)
    for step in (-1, 0, 1, 2)
    for sign in (1, -1)
]
_POWERS = [
    float(f"1e{n}") for n in (-10, -7, -6, -5, -4, -3, 6, 7, 14, 15, 16, 17, 20, 21, 23, 100)
]
_FLOATS = [
    *(0.1, 0.1 + 0.2, 1 / 3, 5e-324, 2.2250738585072014e-308, 1.7976931348623157e308, 3.5e38),
    *(near for power in _POWERS for near in (power, math.nextafter(power, 0), 1.5 * power)),
]
_EXTREMES = (
    *("1e308", "1.7976931348623158e308", "1.7976931348623159e308", "1e999", "0e999"),
    *("2e-324", "3e-324", "1e-999", "1e4294967296", "1e-4294967296", "1e0000000000000000000001"),
    *("1" + "0" * 309, "1" + "0" * 309 + ".0", "0." + "0" * 400 + "1", "1." + "0" * 4300 + "1"),
    *("9" * length for length in (19, 20, 4299, 4300, 4301)),
)
_SIGNS = ("", "", "-")
_suffixes = mix(
    (3, [""]),
    (1, [".0"]),
    (2, ("e0", "E0", "e+0", "E-0", ".00", ".000", ".0e1", "e-1", ".5", f".{1:022}")),
)


def _any_float(dice: Dice) -> str:
    return repr(math.ldexp(dice.pick(range(1, 2**53)), dice.pick(range(-80, 30))))


_any_number = themed(
    (3, joined(_SIGNS, ("1", "0", "2", "12", "100", "1234"), _suffixes)),
    (3, joined(_INTEGERS, _suffixes)),
    (3, joined(_SIGNS, list(map(repr, _FLOATS)))),
    (1, _any_float),
    (1, joined(_SIGNS, _EXTREMES)),
)


@cache
def numbers(shape: Number | None = None) -> Callable[[Dice], str]:
    """Valid JSON numbers, often at a bound of the field or just to either side of it."""
    if shape is None or (limits := shape.bounds) is None:
        return _any_number
    bounds = [bound for bound in (limits.gt, limits.ge, limits.le) if bound is not None]
    near = [str(bound + step) for bound in bounds for step in (0, 1, -1)]
    closest = [repr(math.nextafter(b, side)) for b in bounds for side in (math.inf, -math.inf)]
    return mix((4, joined([*near, "-0"], _suffixes)), (1, closest), (4, _any_number))


# What some language's parser of numbers accepts before, among or after the digits.
_among_digits = mix((3, "+-0._, "), (1, (*"eExfdLn%", "0x")), (1, spaces))
_WORDS = ("null", "true", "false", "NaN", "nan", "Infinity", "-Infinity", "inf", "None", "True")
_SURROGATES = ("d800", "DBFF", "dc00", "dfff", r"dc00\ud800", r"d83d\u0041", r"d83d\ud83d\ude00")

near_numbers = nearly(("1", "12", "0", "-1", "1.5", "0.250", "1,500", "-1.5E+10"), _among_digits)
_after_u = mix((4, nearly(("0061", "00e9", "000A"), _among_digits)), (1, _SURROGATES))
near_json = mix(
    (3, near_numbers),
    (1, _WORDS),
    (1, nearly(_WORDS)),
    (4, joined(['"\\u'], _after_u, ('"', 'a"'))),
    (1, joined(['"\\'], (*"'0aevxUN \n", "x41", "u{41}", "U00000041"), '"')),
    (1, joined('"', characters, '"')),
    (1, ("'a'", "[1,]", "[,]", '{"a":1,}', "{a:1}", "{1:1}", '{"a"}', "/**/1", "1 2", "[}")),
)

_SOURCE, _CONTEXT = "deepeval_source=", ",deepeval_context="
_LOOK_LIKE_VALUES = (
    *("007", "N/A", "2024-01-02", "[1] note", "sep=;", "input", "System.Object[]", "<<<<<<< a"),
    *("[]", "{}", '""', '["a"]', "['a']", '["a",1]', '[{"context":"a"}]', '{"a":1}', "[null]"),
    *(r"\n", r"\u0041", r"\\", r"\"", "&amp;", "%41", "$&", "$1", "${a}", "//", "''", ":json"),
    *_WORDS,
)
_fragments = mix(
    (3, ("a", "", "b", "Hi there")),
    (6, characters),
    (2, _LOOK_LIKE_VALUES),
    (1, (_SOURCE, _CONTEXT)),
)
_any_text = mix(*((4 - more, joined(*[_fragments] * (1 + more))) for more in range(4)))
_marked = mix((1, ("a", "")), (2, _any_text))
_markers = joined([_SOURCE], _marked, [_CONTEXT], _marked)
_table_edges = mix(
    (1, ("---", ":---", "--", "::---", "----")), (1, joined(LINE_ENDS, _any_gap, "|"))
)
_formula_starts = joined(("", "", "'", "''", " ", "a\n"), mix((3, "=+-@\t\r\n'"), (1, characters)))
_numerals = joined(("1", "0", "007", "1.5", "1.", ".5"), ("", "", "e5", "E-5", "e+05", "e"))
_array_starts = (*"\"'{]1[", '"a"]', '{"context":"a"}]', "'a']", '"a",', '"a"]]', '"\\ud800"]')

# Arbitrary text, and near misses of each pattern that the SPEC looks for in text.
texts = themed(
    (6, _any_text),
    (2, mix((2, [""]), (1, ("a", "A", "|", " ")), (1, spaces))),
    (2, joined(characters, ("a", ""), mix((1, gaps), (1, characters)))),
    (1, mix((1, _any_number), (1, near_numbers), (1, _LOOK_LIKE_VALUES))),
    (1, joined(_formula_starts, _fragments, gaps)),
    (2, joined(("-", "+", "-", "'-"), mix((1, _numerals), (1, near_numbers)), gaps)),
    (2, joined(_any_gap, "[", _any_gap, _array_starts, gaps)),
    (2, joined(("a", "", "a\n", "a\r"), "|", _any_gap, _table_edges, ("a", "", "\n"))),
    (2, joined(("", "", "", " ", "a|"), _markers)),
    (1, joined(_markers, ("|", "| ", _CONTEXT), _markers)),
    (1, joined(nearly([_SOURCE]), "a", mix((1, [_CONTEXT]), (1, nearly([_CONTEXT]))), "b")),
)

# These mean something to a table or to a language's own objects, or sort differently in UTF-16.
_KEYS = (
    *("x", "a", "B", "x_a", "", " ", "extra", "a.b", "a:json", ":json", "a:json:json", "a:JSON"),
    *("2", "10", "0", "-1", "01", "4294967295", "\uff5e", "\U0001f600", "\xe9", "e\u0301"),
    *("__proto__", "constructor", "toString", "toJSON", "length", "$ref", "@type", "goldens"),
)
_FIELD_NAMES = list(dict.fromkeys(name for kind in KINDS for name in kind.fields))
_names = mix((2, _FIELD_NAMES), (1, ("scenario", "input", "empty_fields")))
keys = themed((6, _KEYS), (3, texts), (1, _names), (2, nearly(_names)))
