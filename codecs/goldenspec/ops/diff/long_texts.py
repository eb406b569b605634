"""Finds where two texts differ when they are too long to compare word by word."""

from collections.abc import Iterator

_MOST_CHANGES = 1000  # the text after these counts as one change
_ANCHOR = 64  # equal characters that show that a change has ended
_LONGEST_WORD = 40


def stretches(old: str, new: str) -> Iterator[tuple[str, str, str]]:
    """Each unchanged stretch, with the old and the new text that follow it."""
    tail = _common_end(old, new)
    old, new = old[: len(old) - len(tail)], new[: len(new) - len(tail)]
    i = j = 0
    for _ in range(_MOST_CHANGES):
        same = _common_start(old, i, new, j)
        i, j = i + len(same), j + len(same)
        old_end, new_end = _next_anchor(old, i, new, j)
        if old_end == len(old):
            yield same, old[i:], new[j:]
            break
        shared = len(_common_end(old[i:old_end], new[j:new_end]))
        yield same, old[i : old_end - shared], new[j : new_end - shared]
        i, j = old_end - shared, new_end - shared
    else:
        yield "", old[i:], new[j:]
    yield tail, "", ""


def _common_start(old: str, i: int, new: str, j: int) -> str:
    """The equal text from these two places on, without a last word that may have changed."""
    length, step = 0, 2**16
    while step:
        block = old[i + length : i + length + step]
        if len(block) == step and new.startswith(block, j + length):
            length += step
        else:
            step //= 2
    space = old.rfind(" ", i + max(length - _LONGEST_WORD, 0), i + length)
    return old[i : i + length if space < 0 else space]


def _common_end(old: str, new: str) -> str:
    return _common_start(old[::-1], 0, new[::-1], 0)[::-1]


def _next_anchor(old: str, i: int, new: str, j: int) -> tuple[int, int]:
    """Two later places at which the texts agree, or their ends. The search widens as it fails."""
    reach = _ANCHOR
    while i + reach + _ANCHOR <= len(old):
        found = new.find(old[i + reach : i + reach + _ANCHOR], j, j + 4 * reach)
        if found >= 0:
            return i + reach, found
        reach *= 2
    return len(old), len(new)
