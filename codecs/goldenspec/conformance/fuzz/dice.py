"""Random choices, made through Hypothesis so that it can shrink them.

The generators are plain functions of a `Dice`, because Hypothesis's own strategies take several
times as long. Hypothesis shrinks toward the first choice, so every list starts with its plainest.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

from hypothesis import strategies as st

T = TypeVar("T")
Source = Sequence[T] | Callable[["Dice"], T]  # some values, or a function that makes one


@cache
def _indices(count: int) -> st.SearchStrategy[int]:
    return st.integers(0, count - 1)


class Dice:
    def __init__(self, draw: st.DrawFn) -> None:
        self._draw = draw
        self.themes: dict[object, Any] = {}

    def pick(self, source: Source[T]) -> T:
        return source(self) if callable(source) else source[self._draw(_indices(len(source)))]

    def one_in(self, count: int) -> bool:
        return self.pick(range(count)) == count - 1

    def some(self, source: Source[T], *, most: int, percent: int = 50) -> list[T]:
        """Up to `most` values, with this chance of each further one."""
        values: list[T] = []
        perhaps_one = _perhaps_one(lambda: self.pick(source), percent)
        while len(values) < most and (further := self._draw(perhaps_one)):
            values += further
        return values


@st.composite
def _perhaps_one(draw: st.DrawFn, make: Callable[[], T], percent: int) -> list[T]:
    """This is a strategy so that Hypothesis can delete the value's choices as a whole."""
    return [make()] if draw(_indices(100)) >= 100 - percent else []


def mix(*weighted: tuple[int, Source[T]]) -> Callable[[Dice], T]:
    """A value from one of the sources, each as often as its weight says."""
    sources = [source for weight, source in weighted for _ in range(weight)]
    return lambda dice: dice.pick(dice.pick(sources))


def themed(*weighted: tuple[int, Source[T]]) -> Callable[[Dice], T]:
    """Like `mix`, but an example mostly keeps to one source, and so tries many values of it."""
    sources = [source for weight, source in weighted for _ in range(weight)]

    def make(dice: Dice) -> T:
        if make not in dice.themes or dice.one_in(8):
            dice.themes[make] = dice.pick(sources)
        return dice.pick(dice.themes[make])  # type: ignore[no-any-return]

    return make


def joined(*parts: Source[str]) -> Callable[[Dice], str]:
    """A value from each source, end to end."""
    return lambda dice: "".join(map(dice.pick, parts))
