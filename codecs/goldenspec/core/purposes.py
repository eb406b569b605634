"""Why a dataset is read. A reader is told this when it is made, and nothing changes it later."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from goldenspec.core.batch import Batch
from goldenspec.core.layout import Layout


class Purpose(NamedTuple):
    detailed: bool = False  # also warn of forms that are accepted but not canonical
    locates_later: bool = False  # locate records after their batch, which means counting lines
    validates: bool = False  # whether a merge_conflict mark is an error, not just a warning
    tries_hints: bool = True
    keeps: bool = False  # all the goldens stay in memory
    layout: Layout | None = None  # in place of the one that the options give
    # Replaces the format's `read`, and is given the format.
    read: Callable[..., Iterator[Batch]] | None = None


STREAM = Purpose()
LOAD = Purpose(keeps=True)
VALIDATE = Purpose(detailed=True, validates=True)
INSPECT = Purpose(detailed=True, locates_later=True)  # for whatever judges or rewrites a file
LINT = INSPECT._replace(validates=True)
PROBE = INSPECT._replace(tries_hints=False)  # only to see whether a file is a dataset
