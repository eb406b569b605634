"""Datasets as JSON values, with edges in a few of their fields and sometimes a twist.

The places that an edge can go come from the model, so a new field is fuzzed with no change here.
"""

from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import cache, partial
from typing import Any, NamedTuple

from goldenspec.conformance.fuzz import edges
from goldenspec.conformance.fuzz.dice import Dice, mix
from goldenspec.conformance.fuzz.spelling import Repeated, Token, as_joined, as_json, as_python
from goldenspec.core import shapes
from goldenspec.core.limits import MAX_DEPTH
from goldenspec.core.shapes import ANY_VALUE, KINDS, Shape

# A step leads to a field, or with None to an item of a list or to a key that is no field's.
Route = tuple[tuple[str | None, Shape], ...]


class Place(NamedTuple):
    """Where a value stands in a dataset. A record's depth is 1."""

    holder: Any
    key: Any
    shape: Shape
    depth: int

    @property
    def value(self) -> Any:
        return self.holder[self.key]

    @property
    def exists(self) -> bool:
        return self.key in (self.holder if type(self.holder) is dict else range(len(self.holder)))

    def set(self, value: Any) -> None:
        self.holder[self.key] = value


def _members(shape: Shape) -> Iterator[tuple[str | None, Shape]]:
    """The steps into a value. A field that takes two types has a step for each."""
    members: list[tuple[str | None, Shape]] = []
    match shape:
        case shapes.Object(fields=fields):
            members = [*((name, field.shape) for name, field in fields.items()), (None, ANY_VALUE)]
        case shapes.ListOf(item=member) | shapes.MapOf(value=member):
            members = [(None, member)]
    for name, member in members:
        match member:
            case shapes.OneOrMany(one=one, many=many):
                yield from ((name, one), (name, many))
            case shapes.Chunk(sourced=sourced):
                yield from ((name, member), (name, sourced))
            case _:
                yield name, member


@cache
def _routes(shape: Shape, start: Route = ()) -> list[Route]:
    """The way to each value inside this one, as many times over as its weight."""
    routes = []
    for step in _members(shape):
        route = (*start, step)
        routes += [route] * _weight(step[1], is_cell=not start) + _routes(step[1], route)
    return routes


def _weight(shape: Shape, *, is_cell: bool) -> int:
    """More for a value with many edges, and for one that has a table's cell to itself."""
    if isinstance(shape, shapes.Number):
        return 6
    if shape is ANY_VALUE and is_cell:
        return 30
    if shapes.is_joinable(shape) and is_cell:
        return 15
    return 2 if is_cell or isinstance(shape, shapes.Chunk) else 1


def _plainest(shape: Shape) -> Any:
    match shape:
        case shapes.Object(fields=fields):
            return {name: _plainest(f.shape) for name, f in fields.items() if f.required}
        case shapes.ListOf(item=item, length=length):
            return [_plainest(item) for _ in range(length or 1)]
        case shapes.MapOf():
            return {}
        case shapes.Number():
            return Token("1")
        case shapes.Text(choices=choices) if choices:
            return choices[0]
    return "a"


def _value(shape: Shape, dice: Dice) -> Any:
    """A value of the right type. It may still be out of bounds."""
    match shape:
        case shapes.Text(choices=choices) if choices:
            return dice.pick(edges.nearly(choices) if dice.one_in(4) else choices)
        case shapes.Text() | shapes.Chunk():
            return edges.texts(dice)
        case shapes.Number():
            return Token(edges.numbers(shape)(dice))
        case shapes.Flag():
            return dice.one_in(2)
        case shapes.ListOf() if shapes.is_joinable(shape) and dice.one_in(2):
            return edges.texts(dice).split("|")  # a list that is an edge once it is joined
        case shapes.ListOf(item=item):
            return dice.some(partial(_value, item), most=3, percent=70)
        case shapes.AnyValue():
            return _free_value(dice)
    return _plainest(shape)


_free_value: Callable[[Dice], Any] = mix(
    (3, edges.texts),
    (3, lambda dice: Token(edges.numbers()(dice))),
    (1, (None, True, False)),
    (1, lambda dice: dice.some(_free_value, most=3)),
    (1, lambda dice: {key: _free_value(dice) for key in dice.some(edges.keys, most=3, percent=70)}),
)


def _fill(record: Place, dice: Dice) -> list[Place]:
    """Put a value somewhere in a record. Returns the places on the way to it."""
    trail = [place := record]
    for name, shape in dice.pick(_routes(record.shape)):
        if type(place.value) is not type(plainest := _plainest(place.shape)):
            place.set(plainest)
        if type(holder := place.value) is list:
            if not holder or (not getattr(place.shape, "length", None) and dice.one_in(2)):
                holder.append(_plainest(shape))
            key: Any = dice.pick(range(len(holder)))
        else:
            key = edges.keys(dice) if name is None else name
            holder.setdefault(key, _plainest(shape))
        trail.append(place := Place(holder, key, shape, place.depth + 1))
    place.set(_value(place.shape, dice))
    return trail


def _change_type(place: Place, dice: Dice) -> None:
    scalars = ("a", "", "true", True, False, *map(Token, ("1", "0", "1.5", "1e999")))
    place.set(dice.pick((*scalars, [], {}, [place.value], {"a": place.value}, [None])))


def _make_null(place: Place, dice: Dice) -> None:
    place.set(None)


def _remove(place: Place, dice: Dice) -> None:
    place.holder.pop(dice.pick(list(place.holder)) if type(place.holder) is dict else place.key)


def _nest(place: Place, dice: Dice) -> None:
    """Reach the limit on depth, or pass it by one."""
    if type(place.value) is dict:
        place = Place(place.value, "x", ANY_VALUE, place.depth + 1)
    in_objects = dice.one_in(2)
    value: Any = dice.pick(([], {}, ["a"]))
    for _ in range(MAX_DEPTH - place.depth + dice.one_in(2)):
        value = {"a": value} if in_objects else [value]
    place.set(value)


def _enlarge(place: Place, dice: Dice) -> None:
    """Outgrow the buffers and samples that programs are likely to use."""
    if type(value := place.value) is str and value:
        place.set(value * (1 + dice.pick((300, 5000, 70_000, 140_000)) // len(value)))
    elif type(value) is list:
        value[:0] = value[:1] * dice.pick((11, 300))
    elif type(value) is dict:
        value.update({f"x{n}": "a" for n in range(dice.pick((11, 600)))})


def _add_surrogate(place: Place, dice: Dice) -> None:
    half = dice.pick(("\ud800", "\udfff", "a\ud83d", "\ude00\ud83d"))
    place.set({**place.value, half: "a"} if type(place.value) is dict else half)


def _misspell(place: Place, dice: Dice) -> None:
    is_number = isinstance(place.shape, shapes.Number) and dice.one_in(2)
    place.set(Token(edges.near_numbers(dice) if is_number else edges.near_json(dice)))


def _reverse_keys(place: Place, dice: Dice) -> None:
    place.holder.update({key: place.holder.pop(key) for key in list(place.holder)[::-1]})


def _respell_key(place: Place, dice: Dice) -> None:
    value = place.value if dice.one_in(3) else place.holder.pop(place.key)
    place.holder[edges.nearly([place.key])(dice)] = deepcopy(value)


def _repeat_key(place: Place, dice: Dice) -> None:
    place.holder[Repeated(place.key)] = deepcopy(place.value)
    if dice.one_in(2):
        place.set(None)


def _add_other_kind(place: Place, dice: Dice) -> None:
    place.holder[dice.pick(("scenario", "input"))] = dice.pick(("a", "", None, " "))


_TWISTS = (*[_change_type] * 6, *[_make_null, _remove] * 2, _nest, _enlarge, _add_surrogate)
_KEY_TWISTS = (*[_reverse_keys] * 2, *[_respell_key] * 3, _add_other_kind)


def _twist(place: Place, dice: Dice, in_file: bool) -> None:
    """No value in memory is misspelled or has a key twice, so those two are not for writers."""
    twists = [*_TWISTS, *[_misspell] * 8 * in_file]
    if type(place.holder) is dict:
        twists += [*_KEY_TWISTS, *[_repeat_key] * 2 * in_file]
    dice.pick(twists)(place, dice)


def _use_other_form(place: Place, dice: Dice, in_file: bool, tolerated: bool) -> None:
    """Give a value in one of DeepEval's forms, or in a tolerated one."""
    if type(value := place.value) is dict and isinstance(place.shape, shapes.Object):
        for name, field in place.shape.fields.items():
            if field.deepeval_key:
                value[field.deepeval_key] = (
                    value.get(name) if dice.one_in(4) else value.pop(name, None)
                )
    if not in_file or place.depth == 1:
        return
    if type(value) is list and (text := as_joined(value)) is not None and dice.one_in(2):
        place.set(text)
    elif tolerated and dice.one_in(2):
        names = dice.some(edges.texts, most=3)
        literal = as_python(value, dice.pick((", ", " ", ",\n")))
        place.set(dice.pick((literal, literal, literal, ";".join(names), names)))
    elif type(value) is list or tolerated:
        text = as_json(value, gap=dice.pick(("", " ", "\n")))
        place.set(edges.gaps(dice) + text + edges.gaps(dice))


def _record(kind: shapes.Object, in_file: bool, tolerated: bool, dice: Dice) -> list[Any]:
    """A list of the record, which is empty if a twist has removed it."""
    place = Place([record := _plainest(kind)], 0, kind, 1)
    trails = dice.some(partial(_fill, place), most=6, percent=70) or [[place]]
    if type(description := record.get("user_description")) is str:  # record.persona
        same = edges.nearly([description])(dice) if dice.one_in(2) else description
        if "persona" in record or dice.one_in(2):
            record["persona"] = {"characteristics": same}

    def somewhere(change: Callable[[Place, Dice], None], dice: Dice) -> None:
        trail = dice.pick(trails)
        if (place := dice.pick(trail[-1:] * len(trail) + trail[1:] + trail)).exists:
            change(place, dice)

    dice.some(partial(somewhere, partial(_twist, in_file=in_file)), most=1, percent=45)
    other_form = partial(_use_other_form, in_file=in_file, tolerated=tolerated)
    dice.some(partial(somewhere, other_form), most=2, percent=40)
    records: list[Any] = place.holder
    return records


def dataset(dice: Dice, *, in_file: bool, tolerated: bool) -> list[Any]:
    """Records for a writer, or with `in_file` for a reader, which has more forms to accept."""
    kind = dice.pick(KINDS)
    record = partial(_record, kind, in_file, tolerated)
    plain = [_plainest(kind)] * dice.pick((*[0] * 260, *[1] * 30, *[12] * 6, 130, 130, 1100))
    return sum(dice.some(record, most=2, percent=25), plain) + record(dice)
