"""The apostrophe that keeps a spreadsheet from running a cell (table.guard, write.guard)."""

import re

RISKY_STARTS = "'=+-@\t\r"

_GUARDED = re.compile(r"'+[=+\-@\t\r]")
_PLAIN_NUMBER = re.compile(r"[+-][0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")


def guard(cell: str, *, formulas: bool) -> str:
    """Without `formulas`, only what `unguard` would otherwise change gets the apostrophe."""
    runs = formulas and cell[:1] in RISKY_STARTS[1:] and not _PLAIN_NUMBER.fullmatch(cell)
    return "'" + cell if cell and (runs or _GUARDED.match(cell)) else cell


def unguard_all(cells: list[str | None]) -> list[str | None]:
    if not [cell for cell in cells if cell and cell[0] == "'"]:
        return cells
    return [cell and unguard(cell) for cell in cells]


def unguard(cell: str) -> str:
    return cell[1:] if _GUARDED.match(cell) else cell
