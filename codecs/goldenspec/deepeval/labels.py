"""Names a golden or a test case, of either library, for pytest's `ids=`."""

from typing import Any

from goldenspec.core.placeholders import as_names
from goldenspec.deepeval.classes import kind_of
from goldenspec.layouts.runs import ID_KEY

_LONGEST = 40


def label(golden: object) -> str | None:
    """Name a golden or a test case by its id, else its name, else the start of its input.

    Use it as `ids=gs.label` in pytest's `parametrize`. pytest escapes letters beyond ASCII in a
    test's name, so give `-k` a part that has none.

    Any other value gives None, so that pytest names a test's other arguments as usual.
    """
    if kind_of(golden) is None:
        return None
    given: Any = golden
    metadata = getattr(given, "metadata", None)  # only a test case has this, and it has no id
    if own_id := getattr(given, "id", None) or (type(metadata) is dict and metadata.get(ID_KEY)):
        return _one_line(str(own_id))
    texts = [given.name, getattr(given, "input", None), getattr(given, "scenario", None)]
    texts += (turn.content for turn in getattr(given, "turns", None) or ())
    text = next(filter(None, (_one_line(as_names(each or "")) for each in texts)), "blank")
    return text if len(text) <= _LONGEST else text[: _LONGEST - 3].rstrip() + "..."


def _one_line(text: str) -> str:
    return " ".join(text.split())
