"""The rules for text and numbers."""

import re
from functools import partial
from math import isfinite
from typing import Annotated, Any, get_origin

import msgspec

from goldenspec.core import json_text
from goldenspec.core.batch import Location
from goldenspec.core.by_type import wrong_type
from goldenspec.core.columns import Column
from goldenspec.core.embedded import unpacked
from goldenspec.core.limits import MAX_INTEGER_LENGTH
from goldenspec.core.paths import find
from goldenspec.core.shapes import ListOf, Number, Object, Shape, Text, normalize_key
from goldenspec.core.text_lists import WHITESPACE
from goldenspec.problems import printable, show

_LOOSE_NUMBER = re.compile(
    r"[+-]?(?=[.,]?[0-9])[0-9]*(?P<real>(?:[.,][0-9]*)?(?:[eE][+-]?[0-9]+)?)"
)
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}([.,])[0-9]{3}")
_decode_number = msgspec.json.Decoder(int | float).decode


def check_words(shape: Text, texts: Column, at: Location) -> Column:
    """Report text that is not one of the shape's words, or is shorter than it allows."""
    if shape.min_length and "" in texts:
        at.report(
            "invalid-value", (i for i, text in enumerate(texts) if not text), "cannot be empty"
        )
    if shape.choices and not set(texts).issubset(shape.choices):
        at.report(
            "invalid-value",
            (index for index, text in enumerate(texts) if text not in shape.choices),
            lambda index: f"expected {shape.noun}, found {show(texts[index])}",
        )
    return texts


def read_words(shape: Text, texts: Column, at: Location) -> Column:
    words = {normalize_key(word): word for word in shape.choices}
    meant = {text: words.get(normalize_key(text), text) for text in set(texts)}
    at.report(
        "spelling",
        (index for index, text in enumerate(texts) if meant[text] != text),
        lambda index: f"{show(texts[index])} is read as {show(meant[texts[index]])}",
    )
    return check_words(shape, [meant[text] for text in texts], at)


def read_flags_as_text(shape: Text, flags: Column, at: Location) -> Column:
    if at.batch.locator.has_plain_text:
        return _as_plain_text(flags, at)
    return wrong_type(shape, flags, at)


def _as_plain_text(values: Column, at: Location) -> Column:
    """The values as the file spells them, in a format where text needs no quotes (YAML)."""

    def spelled(index: int, value: float) -> str:
        row, path = at.resolve(index)
        return at.batch.locator.plain_text(row, at.batch.file_path(path), value)

    return [str(v) if type(v) is int else spelled(index, v) for index, v in enumerate(values)]


def read_numbers_as_text(shape: Text, numbers: Column, at: Location) -> Column:
    if at.batch.locator.has_plain_text:
        return _as_plain_text(numbers, at)
    texts = [
        str(number) if type(number) is int else _spelling(number, index, at)
        for index, number in enumerate(numbers)
    ]
    at.report(
        "number-as-text",
        range(len(texts)),
        lambda index: f"a number is read as the text {show(texts[index])}; put it in quotes",
    )
    return texts


def _spelling(number: float, index: int, at: Location) -> str:
    """The float as the file has it, so that version 1.10 does not become 1.1."""
    row, path = at.resolve(index)
    text = at.batch.as_spelled(row)
    for step in at.batch.file_path(path):  # a mapped name may be a path itself
        text = find(
            str(step), text, unpack=partial(unpacked, decode=json_text.decode_as_spelled)
        ).value
    return text if isinstance(text, str) else repr(number)


def check_bounds(shape: Number, numbers: Column, at: Location) -> Column:
    if (bounds := shape.bounds) is not None and not fits(numbers, list[shape.annotation]):  # type: ignore[name-defined]
        limits = (("above", bounds.gt), ("from", bounds.ge), ("to", bounds.le))
        allowed = " ".join(f"{word} {limit}" for word, limit in limits if limit is not None)
        at.report(
            "invalid-value",
            (index for index, number in enumerate(numbers) if not fits(number, shape.annotation)),
            lambda index: f"expected {shape.noun} {allowed}, found {show(numbers[index])}",
        )
    return numbers


def check_lengths(shape: ListOf, lists: Column, at: Location) -> None:
    if shape.length is not None:
        wrong = (index for index, items in enumerate(lists) if len(items) != shape.length)
        at.report("invalid-value", wrong, f"expected exactly {shape.length} items")


def check_constraints(shape: Object, columns: dict[str, Column], at: Location) -> None:
    """A subclass's own field may have any of msgspec's constraints, such as a pattern."""
    for name in shape.own_fields if shape.base else ():
        annotation = shape.fields[name].shape.annotation
        if name not in columns or get_origin(annotation) is not Annotated:
            continue
        for index, value in enumerate(columns[name]):
            if value is not None and at.resolve(index)[0] not in at.batch.invalid:
                try:
                    msgspec.convert(value, annotation)
                except msgspec.ValidationError as error:
                    at.key(name).report("invalid-value", [index], printable(str(error)))


def fits(value: Any, annotation: Any) -> bool:
    try:
        msgspec.convert(value, annotation)
    except msgspec.ValidationError:
        return False
    return True


def read_flag_cells(shape: Shape, texts: Column, at: Location) -> Column:
    """Read "true" and "false" in a table's cells. Only a subclass can have such a column."""
    if not (at.batch.locator.is_table and at.depth == 1):
        return wrong_type(shape, texts, at)
    flags = [{"true": True, "false": False}.get(text.strip().lower()) for text in texts]
    wrong = [index for index, flag in enumerate(flags) if flag is None]
    wrong_type(shape, [texts[index] for index in wrong], at.only(wrong))
    return flags


def read_integers_as_floats(shape: Number, integers: Column, at: Location) -> Column:
    return check_bounds(shape, [float(n) if abs(n) <= 2**53 else n for n in integers], at)


def read_whole_floats(shape: Number, floats: Column, at: Location) -> Column:
    """`12.0` is a whole number to every schema validator, and it is what pandas writes."""
    fractions = [index for index, number in enumerate(floats) if not number.is_integer()]
    wrong_type(shape, [floats[index] for index in fractions], at.only(fractions))
    return check_bounds(shape, [int(number) if number.is_integer() else 1 for number in floats], at)


def parse_numbers(shape: Number, texts: Column, at: Location) -> Column:
    """The number in each text. One that holds none is reported, and gives None."""
    joined = "".join(texts)
    if not (shape.whole and "." in joined) and not any(space in joined for space in WHITESPACE):
        try:
            return list(map(_decode_number, texts))
        except msgspec.DecodeError:
            pass
    return [_parse_number(shape, text, index, at) for index, text in enumerate(texts)]


def _parse_number(shape: Number, text: str, index: int, at: Location) -> int | float | None:
    bare = text.strip(WHITESPACE)
    thousands = _MAYBE_THOUSANDS.fullmatch(bare)
    if thousands and (shape.whole or (thousands[1] == "," and not at.batch.locator.decimal_comma)):
        message = f"{show(bare)} may have a thousands separator or a decimal mark; write it plainly"
        at.report("ambiguous", [index], message)
        return None
    try:
        if bare == text:
            number: int | float = _decode_number(text)
            return number
    except msgspec.DecodeError:
        pass
    if bare in ("NaN", "nan"):
        at.report("nan", [index], json_text.NAN_MESSAGE)
    if text and not bare:
        at.report("dialect", [index], "whitespace in place of a number is read as no value")
    if bare in ("NaN", "nan", ""):
        return None
    match = _LOOSE_NUMBER.fullmatch(bare)
    if match and match["real"] and isfinite(real := float(bare.replace(",", "."))):
        number = real
    elif match and not match["real"] and len(bare) <= MAX_INTEGER_LENGTH:
        number = int(bare)
    else:
        wrong_type(shape, [text], at.only([index]))
        return None
    at.report("dialect", [index], lambda _: f"{show(text)} is read as the number {number}")
    return number
