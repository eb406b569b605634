"""A SHA-256 of a dataset's records, by which a result can cite it (SPEC.md, write.fingerprint)."""

from collections.abc import Iterable
from hashlib import sha256
from typing import Unpack, cast

import msgspec

from goldenspec.core import ReadKeywords, RecordWriter, Report, WriteOptions
from goldenspec.datasets.sources import is_file
from goldenspec.formats import File
from goldenspec.io import Reading, as_one_dataset, files_of
from goldenspec.model import AnyGolden

# This sorts the fields of a Struct too, so a field that is added later changes no fingerprint.
_encode_sorted = msgspec.json.Encoder(order="sorted").encode_lines


def fingerprint(source: File | Iterable[AnyGolden], **options: Unpack[ReadKeywords]) -> str:
    """Return the SHA-256 of a dataset's records, as 64 hexadecimal digits, for a result to cite.

    `source` is a file, a folder or some goldens. The format and the order of keys do not change the
    fingerprint, but the order of the records does. `options` are those of `load`, except `where`.
    Raises `DatasetError` if the dataset has errors.
    """
    digest = Fingerprint()
    if not is_file(source):
        digest.add(cast(Iterable[AnyGolden], source))
        return digest.text()
    for reading in as_one_dataset(Reading(file, **options) for file in files_of(source, options)):
        for batch in reading.batches():
            digest.add(batch.goldens)
    return digest.text()


class Fingerprint:
    """Computes a fingerprint batch by batch, for a caller that is reading the goldens anyway."""

    def __init__(self) -> None:
        self._hash = sha256()

    def add(self, goldens: Iterable[AnyGolden]) -> None:
        writer = RecordWriter(goldens, Report(None), WriteOptions())
        for batch in writer:
            lines = _encode_sorted(batch.records())
            self._hash.update(lines)
            writer.adapt(len(lines))

    def text(self) -> str:
        return self._hash.hexdigest()
