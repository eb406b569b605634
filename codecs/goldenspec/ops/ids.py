"""Makes ids for the goldens that have none."""

from collections.abc import Iterable
from hashlib import sha256

from goldenspec.core import json_text
from goldenspec.model import AnyGolden
from goldenspec.ops.fields import question_of

_PREFIX = "g-"  # digits alone, or 12e4, would be a number to a spreadsheet
_DIGITS = 10


class IdMaker:
    """An id is a hash of what a golden asks, so that two copies of a file get the same ones.

    Its position, answers, comments and metadata do not count. Goldens that differ in nothing else
    are told apart by their order.
    """

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)
        self._next_try: dict[str, int] = {}  # so that many equal goldens take linear time
        self.has_seen_gaps = False

    def note(self, goldens: list[AnyGolden]) -> None:
        """Learn which ids are in use. All of a dataset is noted before any of it is filled."""
        ids = list(filter(None, map(_id_of, goldens)))
        self._taken.update(ids)
        self.has_seen_gaps |= len(ids) < len(goldens)

    def fill(self, goldens: list[AnyGolden]) -> list[AnyGolden]:
        for golden in goldens:
            if _id_of(golden) is None:
                golden.id = self._new_id(golden)
        return goldens

    def _new_id(self, golden: AnyGolden) -> str:
        persona = getattr(golden, "user_description", None)
        context: Iterable[str] = golden.context or ()
        if not isinstance(context, str):  # fmt leaves some joined text as it is
            context = "|".join(context)
        asked = [question_of(golden), golden.name, context, persona]
        seed = json_text.encode([part or None for part in asked])
        first = new = _hashed(seed, 0)
        while new in self._taken:
            attempt = self._next_try.get(first, 1)
            self._next_try[first] = attempt + 1
            new = _hashed(seed, attempt)
        self._taken.add(new)
        return new


def _hashed(seed: bytes, attempt: int) -> str:
    return _PREFIX + sha256(b"%b%d" % (seed, attempt)).hexdigest()[:_DIGITS]


def _id_of(golden: AnyGolden) -> str | None:
    """An id of only whitespace counts as none."""
    return golden.id if golden.id and golden.id.strip() else None
