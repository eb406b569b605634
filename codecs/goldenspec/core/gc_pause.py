"""Pauses garbage collection while records are being made."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager

_paused = False


@contextmanager
def gc_paused(*, unless: bool = False) -> Iterator[bool]:
    """Records hold no cycles, yet passes over them can take more time than parsing them.

    Gives whether this call paused it.
    """
    global _paused
    if unless or not gc.isenabled():
        yield False
        return
    _paused = True
    gc.disable()
    try:
        yield True
    finally:
        _resume()


def _resume() -> None:
    global _paused
    if _paused:
        _paused = False
        gc.enable()


if hasattr(os, "register_at_fork"):
    # The thread that would end the pause does not exist in a child.
    os.register_at_fork(after_in_child=_resume)
