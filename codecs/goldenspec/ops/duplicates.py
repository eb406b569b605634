"""The ways in which one golden can repeat another."""

import io
from array import array
from collections import deque
from collections.abc import Iterator

from goldenspec.core import Batch
from goldenspec.core.columns import Column, getter, is_absent
from goldenspec.core.shapes import Object
from goldenspec.ops.repeats import Digests
from goldenspec.ops.roles import ROLES


class Duplicates:
    """Keeps a few hashes of each golden. Among ten million, two collide once in 370,000 runs."""

    def __init__(self) -> None:
        self._digests = Digests()

    def close(self) -> None:
        self._digests.close()

    def add(self, kind: Object, batch: Batch, lines: bytes) -> None:
        """`lines` is the batch's goldens as `repeats.encode_lines` gives them."""
        goldens, (question, answer) = batch.goldens, ROLES[kind]
        self._digests.add(
            number=array("q", [batch.first + row for row in batch.rows]),
            whole=_hashes(io.BytesIO(lines).readlines()),
            id=_hashes(getter("id")(goldens)),
            question=_hashes(getter(question)(goldens), blank=1),
            answer=_hashes(getter(answer)(goldens)),
        )

    def found(self) -> Iterator[tuple[str, Iterator[tuple[int, int]]]]:
        """Each code, with the numbers of its goldens and of those that they repeat."""
        repeats = self._digests.repeats
        yield "duplicate-id", repeats("id", "whole", same=False)
        yield "conflicting-outputs", (conflicts := repeats("question", "answer", same=False))
        deque(conflicts, maxlen=0)
        may_be_equal = "question" in self._digests.repeated_columns
        yield "duplicate-golden", repeats("whole", "whole", same=True) if may_be_equal else iter(())


def _hashes(texts: Column, blank: int = 0) -> "array[int]":
    if is_absent(texts):
        return array("q", [0]) * len(texts)
    return array(
        "q", list(map(hash, texts)) if all(texts) else [hash(t) if t else blank for t in texts]
    )
