"""Random choices, made through Hypothesis so that it can shrink them.

The generators are plain functions of a `Dice`. Written as Hypothesis's own strategies, they take
several times as long. It shrinks toward the first choice, so the plainest comes first everywhere.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import TypeVar

from hypothesis import strategies as st

T = TypeVar("T")
Source = Sequence[T] | Callable[["Dice"], T]  # some values, or a function that makes one


@cache
def _indices(count: int) -> st.SearchStrategy[int]:
    return st.integers(0, count - 1)


class Dice:
    def __init__(self, draw: st.DrawFn) -> None:
        self._draw = draw
        # Hypothesis can delete as a whole what one strategy has drawn, so this one runs a step.
        self._steps: list[Callable[[], bool]] = []
        self._next_step = st.none().map(lambda _: self._steps.pop()())

    def pick(self, source: Source[T]) -> T:
        return source(self) if callable(source) else source[self._draw(_indices(len(source)))]

    def one_in(self, count: int) -> bool:
        return self.pick(range(count)) == count - 1

    def some(self, source: Source[T], *, most: int, percent: int = 50) -> list[T]:
        """Up to `most` values, with this chance of each further one."""
        values: list[T] = []

        def add_one() -> bool:
            if goes_on := self.pick(range(100)) >= 100 - percent:
                values.append(self.pick(source))
            return goes_on

        for _ in range(most):
            self._steps.append(add_one)
            if not self._draw(self._next_step):
                break
        return values


def mix(*weighted: tuple[int, Source[T]]) -> Callable[[Dice], T]:
    """A value from one of the sources, each as often as its weight says."""
    sources = [source for weight, source in weighted for _ in range(weight)]
    return lambda dice: dice.pick(dice.pick(sources))


def joined(*parts: Source[str]) -> Callable[[Dice], str]:
    """A value from each source, end to end."""
    return lambda dice: "".join(map(dice.pick, parts))
