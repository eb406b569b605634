"""Validation, and the checks that make a valid dataset a good one. New checks go in checks.py."""

from goldenspec.lints.core_level import NOT_CORE, Level
from goldenspec.lints.linter import Linter, lint
from goldenspec.lints.overlaps import Overlaps
from goldenspec.lints.requirements import WrongRule

__all__ = ["NOT_CORE", "Level", "Linter", "Overlaps", "WrongRule", "lint"]
