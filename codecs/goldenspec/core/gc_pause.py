"""Pauses garbage collection while records are being made."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def gc_paused(*, unless: bool = False) -> Iterator[bool]:
    """Pause the collector, and yield whether this call paused it.

    Records hold no cycles, yet the collector's passes over them can take longer than parsing them.
    A pause affects the whole process, so it is skipped while another thread runs.
    """
    if unless or not gc.isenabled() or threading.active_count() > 1:
        yield False
        return
    gc.disable()
    try:
        yield True
    finally:
        gc.enable()
