"""Applies a file of changes to a dataset."""

from goldenspec.ops.update.dataset import WrongUpdate, update

__all__ = ["WrongUpdate", "update"]
