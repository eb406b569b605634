"""Makes datasets as JSON values, with edge cases in a few fields and sometimes a fault.

The places for edge cases come from the model, so a new field is fuzzed with no change here.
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

# The steps from a record to a value. Each names a field, or has None for a list item or other key.
Route = tuple[tuple[str | None, Shape], ...]

_FIRST_CELLS = ("input", "scenario")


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
def _routes(shape: Shape, start: Route = (), *, is_even: bool = False) -> list[Route]:
    """The route to each value inside a shape.

    Unless `is_even`, values with more edge cases are listed several times, to be picked more often.
    """
    routes = []
    for name, member in _members(shape):
        route = (*start, (name, member))
        weight = 3 if isinstance(member, shapes.Number) else 1
        if any(shapes.is_joinable(outer) for _, outer in start):  # such lists can be joined text
            weight = 4
        if not is_even and not start:  # a top-level value is a whole cell in a table
            is_rich = member is ANY_VALUE or shapes.is_joinable(member) or name in _FIRST_CELLS
            weight = 30 if is_rich else 2 * weight
        routes += [route] * weight + _routes(member, route, is_even=is_even)
    return routes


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
        case shapes.Chunk() if dice.one_in(4):
            return {"context": edges.texts(dice), "source": edges.texts(dice)}
        case shapes.Text() | shapes.Chunk():
            return edges.texts(dice)
        case shapes.Number():
            return Token(edges.numbers(shape)(dice))
        case shapes.Flag():
            return dice.one_in(2)
        case shapes.ListOf() if shapes.is_joinable(shape) and dice.one_in(2):
            return edges.texts(dice).split("|")  # a list whose joined text is an edge case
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


def _unknown_key(shape: Shape, dice: Dice) -> str:
    if isinstance(shape, shapes.Object) and dice.one_in(10):
        field = dice.pick(list(shape.fields.values()))
        return edges.nearly([field.deepeval_key or field.name])(dice)
    return edges.keys(dice)


def _fill(record: Place, route: Route, dice: Dice) -> list[Place]:
    """Put a value at the end of a route. Returns the trail: the places on the way."""
    trail = [place := record]
    for name, shape in route:
        if type(place.value) is not type(plainest := _plainest(place.shape)):
            place.set(plainest)
        if type(holder := place.value) is list:
            if not holder or (not getattr(place.shape, "length", None) and dice.one_in(2)):
                holder.append(_plainest(shape))
            key: Any = dice.pick(range(len(holder)))
        else:
            key = _unknown_key(place.shape, dice) if name is None else name
            holder.setdefault(key, _plainest(shape))
        trail.append(place := Place(holder, key, shape, place.depth + 1))
    place.set(value := _value(place.shape, dice))
    if place.key == "user_description" and type(value) is str and dice.one_in(2):  # record.persona
        same = edges.nearly([value])(dice) if dice.one_in(2) else value
        place.holder["persona"] = {"characteristics": same}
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
    if type(value := place.value) is str:
        place.set(value + edges.characters(dice) * dice.pick((1, 300, 5000, 70_000, 140_000)))
    elif type(value) is list:
        value[:0] = value[:1] * dice.pick((1, 11, 300))
    elif type(value) is dict:
        value.update({f"x{n}": "a" for n in range(dice.pick((1, 11, 600)))})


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


_FAULTS = (*[_change_type] * 6, *[_make_null, _remove] * 2, _nest, _enlarge, _add_surrogate)
_KEY_FAULTS = (*[_reverse_keys] * 2, *[_respell_key] * 3, _add_other_kind)


# How many plain records come first: a few move the lines, and many outgrow a reader's sample.
_PLAIN_RECORDS = (*[0] * 240, *[1] * 50, *[12] * 6, 130, 130, 1100)


class Dataset:
    """Makes records for a writer, or with `in_file` for a reader, which has more to accept."""

    def __init__(self, dice: Dice, *, in_file: bool, tolerated: bool) -> None:
        self._dice, self._in_file, self._tolerated = dice, in_file, tolerated
        self._kind = dice.pick(KINDS)
        self._records: list[Any] = []

    def make(self) -> list[Any]:
        dice = self._dice
        for _ in range(dice.pick(_PLAIN_RECORDS)):
            self._add_record()
        dice.pick([self._one_fault] * 4 + [self._many_values] * 3 + [self._medley] * 3)()
        return self._records

    def _one_fault(self) -> None:
        """A fault hides whatever else an input would show, so most faults come alone."""
        dice = self._dice
        trail = _fill(self._add_record(), dice.pick(_routes(self._kind, is_even=True)), dice)
        if not isinstance(trail[-1].shape, shapes.Number) or dice.one_in(2):
            self._add_fault(trail)
        dice.some(lambda _: self._use_other_form(trail), most=1, percent=30)
        if dice.one_in(8):
            self._records.append(_plainest(dice.pick(KINDS)))

    def _many_values(self) -> None:
        """Values for one place, either in one record or each in its own."""
        dice = self._dice
        route = dice.pick(_routes(self._kind))
        if dice.one_in(2) and route[-1][0] is None and len(route) == 1:
            route = ((edges.keys(dice), ANY_VALUE),)
        shared = self._add_record() if route[-1][0] is None and dice.one_in(2) else None
        uses_forms = dice.one_in(3)

        def add(_: Dice) -> None:
            trail = _fill(shared or self._add_record(), route, dice)
            if uses_forms:
                self._use_other_form(trail)

        dice.some(add, most=16, percent=90)

    def _medley(self) -> None:
        """A few records, each with values in a few places."""
        dice = self._dice

        def add(_: Dice) -> None:
            record, routes = self._add_record(), _routes(self._kind)
            trails = dice.some(lambda _: _fill(record, dice.pick(routes), dice), most=6, percent=75)
            if trails:
                dice.some(lambda _: self._add_fault(dice.pick(trails)), most=2, percent=20)
                dice.some(lambda _: self._use_other_form(dice.pick(trails)), most=2, percent=30)

        dice.some(add, most=2, percent=40)
        add(dice)

    def _add_record(self) -> Place:
        self._records.append(_plainest(self._kind))
        return Place(self._records, len(self._records) - 1, self._kind, 1)

    def _add_fault(self, trail: list[Place]) -> None:
        """Spoil the value at the end of a trail, or sometimes one on the way."""
        dice = self._dice
        if not (place := dice.pick(trail) if dice.one_in(3) else trail[-1]).exists:
            return
        # No value in memory is misspelled or has a key twice, so those are not for writers.
        faults = [*_FAULTS, *[_misspell] * 8 * self._in_file]
        if type(place.holder) is dict:
            faults += [*_KEY_FAULTS, *[_repeat_key] * 3 * self._in_file]
        dice.pick(faults)(place, dice)

    def _use_other_form(self, trail: list[Place]) -> None:
        """Give a value on a trail in one of DeepEval's forms, or in a tolerated one."""
        places = [place for place in trail[1:] if place.exists]
        places = [place for place in places if self._tolerated or type(place.value) is list]
        if self._in_file and places:
            self._put_in_text(self._dice.pick(places))
        for place in trail:
            if place.exists:
                _use_deepevals_keys(place, self._dice)

    def _put_in_text(self, place: Place) -> None:
        dice, value = self._dice, place.value
        if type(value) is list and (text := as_joined(value)) is not None and dice.one_in(2):
            place.set(text)
        elif self._tolerated and dice.one_in(2):
            names = dice.some(edges.texts, most=3)
            literal = as_python(value, dice.pick((", ", " ", ",\n")))
            near = edges.nearly([literal], edges.characters)(dice)
            place.set(dice.pick((literal, literal, literal, near, ";".join(names), names)))
        else:
            text = as_json(value, gap=dice.pick(("", " ", "\n")))
            place.set(edges.gaps(dice) + text + edges.gaps(dice))


def _use_deepevals_keys(place: Place, dice: Dice) -> None:
    """Give a field under DeepEval's key, in place of its own or beside it."""
    if type(value := place.value) is dict and isinstance(place.shape, shapes.Object):
        for name, field in place.shape.fields.items():
            if field.deepeval_key and dice.one_in(2):
                value[field.deepeval_key] = (
                    value.get(name) if dice.one_in(4) else value.pop(name, None)
                )
