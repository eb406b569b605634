"""The values that a team's metrics need in every golden."""

from msgspec import UNSET

from goldenspec.core import Location
from goldenspec.core.columns import Column
from goldenspec.core.paths import EXTRA_PREFIX, FieldPath, find_in_model, is_filled
from goldenspec.core.shapes import KINDS
from goldenspec.problems import show


class WrongRule(ValueError):
    """The linter was asked for something that it cannot do."""


class Requirement:
    """A path that must be filled. If it starts with a field, only kinds with that field need it."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._path = FieldPath(name)
        found = find_in_model(name)
        if found.meant:
            raise WrongRule(
                f"cannot require {show(name)}, which is not a field; write {show(found.meant)}, "
                f"or {show(EXTRA_PREFIX + name)} for an unknown key"
            )
        self._keys = found.keys
        self.kinds = [kind for kind in KINDS if found.keys[0] in kind.fields] or KINDS

    def check(self, goldens: Column, at: Location) -> None:
        found = self._path.find_in(goldens)
        at.below(lambda index: (index, self._keys), (self.name,)).report(
            "required",
            (index for index, each in enumerate(found) if not is_filled(each)),
            lambda index: (
                f"is required, but is {'absent' if found[index].value is UNSET else 'empty'}; "
                "fill it in"
            ),
        )
