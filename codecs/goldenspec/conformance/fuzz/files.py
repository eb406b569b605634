"""Inputs for an adapter: a dataset laid out in a format, in some style, and sometimes damaged."""

import re
from itertools import cycle
from typing import Any

from goldenspec.conformance.fuzz import edges
from goldenspec.conformance.fuzz.dice import Dice, mix
from goldenspec.conformance.fuzz.records import Dataset
from goldenspec.conformance.fuzz.spelling import QUOTES, as_joined, as_json
from goldenspec.conformance.protocol import Format, Operation
from goldenspec.core.shapes import KINDS, is_joinable

_FIELDS = {name: field.shape for kind in KINDS for name, field in kind.fields.items()}
Rows = list[list[str]]


def make_input(dice: Dice, operation: Operation, format: Format, tolerated: bool) -> bytes:
    records = Dataset(dice, in_file=operation == "read", tolerated=tolerated).make()
    if operation == "write":
        return as_json(records).encode()
    if format in ("csv", "tsv"):
        lines = _table_lines(dice, records, "," if format == "csv" else "\t", tolerated)
    else:
        lines = _json_lines(dice, records, format, tolerated)
    if dice.one_in(8):
        lines.insert(dice.pick(range(len(lines) + 1)), edges.gaps(dice))
    endings = cycle([dice.pick(edges.LINE_ENDS), *dice.some(edges.LINE_ENDS, most=1, percent=25)])
    text = "\ufeff" * dice.one_in(12) + "".join(line + next(endings) for line in lines)
    data = (text.rstrip("\r\n") if dice.one_in(4) else text).encode(errors="surrogatepass")
    for _ in range(dice.pick((*[0] * 15, 1, 1, 1, 1, 2))):
        data = _damaged(dice, data)
    return data


def _json_lines(dice: Dice, records: list[Any], format: Format, tolerated: bool) -> list[str]:
    values: list[Any] = records if format == "jsonl" else [records]
    gaps = ["", " ", "\t", *["\n"] * 5 * (format == "json")]
    if tolerated and dice.one_in(4):
        wrapper: dict[str, Any] = {edges.keys(dice): records}
        wrapper.setdefault(edges.keys(dice), dice.pick(("a", [], {}, [{"a": "b"}], records)))
        values, gaps = dice.pick((records, [records], [wrapper])), ["", "\n"]
    quote, gap = dice.pick(QUOTES), dice.pick(gaps)
    return [line for value in values for line in as_json(value, quote, gap).split("\n")]


def _table_lines(dice: Dice, records: list[Any], separator: str, tolerated: bool) -> list[str]:
    rows = _rows(dice, [record for record in records if type(record) is dict])
    if dice.one_in(4):
        _disturb(dice, rows, tolerated)
    above = []
    if tolerated and dice.one_in(3):
        separator = dice.pick((";", "\t", ",", ", ", "|"))
        title = _quoted(edges.texts(dice)) + separator * (len(rows[0]) - 1)
        above = dice.some((f"sep={separator[0]}", "Title", title, ""), most=2, percent=40)
    guard, quotes_all = "'" * dice.one_in(2), dice.one_in(4)
    needs_quotes = re.compile(f'[\r\n{separator[0]}]|{"^" * (tolerated and dice.one_in(2))}"')

    def cell(text: str) -> str:
        text = guard + text if text.startswith(tuple("=+-@\t\r")) else text
        return _quoted(text) if quotes_all or needs_quotes.search(text) else text

    return above + [separator.join(map(cell, row)) for row in rows]


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _rows(dice: Dice, records: list[dict[str, Any]]) -> Rows:
    """The header, and the cells of each record."""
    keys = list(dict.fromkeys(key for record in records for key in record))
    joins, gap = not dice.one_in(4), dice.pick(("", "", " ", *edges.LINE_ENDS))
    in_json = {k for r in records for k, v in r.items() if k not in _FIELDS and type(v) is not str}
    if keys and dice.one_in(8):
        in_json.add(dice.pick(keys))

    def cell(key: str, value: Any) -> str:
        if key not in in_json and type(value) is list and joins and is_joinable(_FIELDS[key]):
            value = value if (text := as_joined(value)) is None else text
        return value if isinstance(value, str) and key not in in_json else as_json(value, gap=gap)

    rows = [[f"{key}:json" if key in in_json else key for key in keys]]
    rows += ([cell(key, r[key]) if key in r else "" for key in keys] for r in records)
    if keys and dice.one_in(4):
        names = dice.some(mix((4, keys), (1, edges.keys)), most=3, percent=70)
        for row in rows:
            row.append(dice.pick(("|".join(names), as_json(names))) if row is rows[-1] else "")
        rows[0][-1] = edges.nearly(["empty_fields"])(dice) if dice.one_in(10) else "empty_fields"
        if dice.one_in(2):
            rows[-1][dice.pick(range(len(keys))[::-1])] = ""
    return rows


_odd_cells = mix((2, [""]), (1, edges.spaces), (1, edges.texts))


def _disturb(dice: Dice, rows: Rows, tolerated: bool) -> None:
    """Change the table's shape, or a cell whatever its column holds."""
    at = dice.pick(range(len(rows))[::-1])
    row, odd_cell = rows[at], _odd_cells(dice)
    changes = ["longer", "odd row", "odd cell", "odd cell", "copy", "reverse", "text", "no rows"]
    match dice.pick(changes + ["shorter", "shorter", "column", "lone cell"] * tolerated):
        case "longer":
            row.append(odd_cell)
        case "odd row":
            rows.insert(at, [odd_cell] * dice.pick((len(row), 1, len(row) + 1)))
        case "odd cell" if row:
            row[dice.pick(range(len(row)))] = odd_cell
        case "copy":
            rows.append(list(row))
        case "reverse":
            for each in rows:
                each.reverse()
        case "text" if row:  # which moves the line of any later problem
            rows.insert(1, [f"a{dice.pick(edges.LINE_ENDS)}b", *[""] * (len(row) - 1)])
        case "no rows":
            del rows[1:]
        case "shorter":
            cut = dice.pick(range(len(row) + 1))
            rows[at : at + 1] = [row[:cut], *[row[cut - 1 :]] * dice.one_in(2)]
        case "column":
            is_first, start = dice.one_in(2), dice.pick((0, 1))
            for index, each in enumerate(rows[start:], start):
                cell = dice.pick(("", str(index), odd_cell)) if 0 < index < 5 else ""
                each.insert(0 if is_first else len(each), cell)
        case "lone cell":
            rows.insert(at, [dice.pick(("Total", "\0", "\x1a", "<<<<<<< a", "```", odd_cell))])


# Where damage goes: the file's ends, line endings, quotes, punctuation, digits, escapes, anywhere.
_SPOTS = (rb"\Z", rb"\A", rb"\r\n?|\n", rb'"', rb"[,:;\t]", rb"[\[\]{}]", rb"[0-9]", rb"\\.", rb".")
# Stray, overlong, cut short, a surrogate, and beyond Unicode.
_BAD_BYTES = (
    *(b"\xff", b"\x80", b"\xe9", b"\xc0\x80", b"\xc1\xbf", b"\xe0\x9f\xbf", b"\xf0\x8f\xbf\xbf"),
    *(b"\xc3", b"\xe2\x82", b"\xf0\x9f\x98", b"\xed\xa0\x80", b"\xed\xa0\xbd\xed\xb8\x80"),
    *(b"\xf4\x90\x80\x80", b"\xf8\x88\x80\x80\x80"),
)
_intruders = mix((3, '",[]{}:\\a'), (3, edges.spaces), (1, edges.characters))
_DAMAGED_END = 2000  # damage only this many final bytes, since a late fault tests more


def _damaged(dice: Dice, data: bytes) -> bytes:
    spots = re.compile(dice.pick(_SPOTS)).finditer(data, max(len(data) - _DAMAGED_END, 0))
    start, end = dice.pick([spot.span() for spot in spots][::-1] or [(0, 0)])
    match dice.pick(("before", "after", "before", "after", "replace", "delete", "cut")):
        case "before":
            end = start
        case "after":
            start = end
        case "delete":
            return data[:start] + data[end:]
        case "cut":
            return data[:start] + "".join(dice.some(edges.spaces, most=3)).encode()
    intruder = dice.pick(_BAD_BYTES) if dice.one_in(4) else _intruders(dice).encode()
    return data[:start] + intruder + data[end:]
