"""Pauses garbage collection while records are being made."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def gc_paused(*, unless: bool = False) -> Iterator[bool]:
    """Records hold no cycles, yet passes over them can take more time than parsing them.

    A pause holds for the whole process, so there is none while another thread runs. Gives whether
    this call paused it.
    """
    if unless or not gc.isenabled() or threading.active_count() > 1:
        yield False
        return
    gc.disable()
    try:
        yield True
    finally:
        gc.enable()
