"""Threads for the work that pyarrow does without the GIL."""

from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread
from typing import Any


def in_thread(work: Callable[[Any], Any], argument: Any) -> Future[Any]:
    """Run `work` in a thread of its own, or at once if there can be none.

    A ThreadPoolExecutor refuses work while Python exits, as in an `atexit` function that saves.
    """
    result: Future[Any] = Future()

    def run() -> None:
        try:
            result.set_result(work(argument))
        except BaseException as error:
            result.set_exception(error)

    try:
        Thread(target=run).start()
    except RuntimeError:
        run()
    return result
