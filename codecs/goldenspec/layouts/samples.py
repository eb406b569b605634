"""The first values of each key, from which a layout is told."""

from collections.abc import Mapping
from itertools import islice

from goldenspec.core import Batch, DictFrame, Frame
from goldenspec.core.columns import Column

Sample = Mapping[str, Column]  # each key's values in the first records, without the nulls

_SIZE = 50


def sample_of(frame: Frame, keys: list[str]) -> Sample:
    """In the file's order, which the messages follow."""
    wanted = set(keys)
    sample: dict[str, Column] = {key: [] for key in [*frame.keys_of(0), *keys] if key in wanted}
    if isinstance(frame, DictFrame) and len(keys) > _SIZE:  # each record may have keys of its own
        for record in frame.holders:
            for key, value in record.items():
                if value is not None and key in wanted and len(sample[key]) < _SIZE:
                    sample[key].append(value)
    else:
        for key, values in sample.items():
            values += islice((value for value in frame.peek(key) if value is not None), _SIZE)
    return sample


def first_line(frame: Frame, batch: Batch) -> int | None:
    return frame.header_line or batch.locator.locate(0, ()).line
