"""Applies a file of changes to a dataset."""

from goldenspec.ops.update.dataset import update

__all__ = ["update"]
