"""Writes the table in docs/layouts.md from the layouts' own. With --check, only compares."""

import re
import sys
from pathlib import Path

from goldenspec.layouts.tables import PLAIN, TABLES, Table

PAGE = Path(__file__).parent.parent / "docs" / "layouts.md"
MAIN_FIELDS = ("input", "expected_output")
TABLE = re.compile(r"^\| Layout \|.*\n(?:\|.*\n)*", re.MULTILINE)


def listed(names: tuple[str, ...]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def row(table: Table) -> list[str]:
    main = [listed(table.fields.get(field, ())) for field in MAIN_FIELDS]
    others = (
        f"`{f}`: {listed(names)}" for f, names in table.fields.items() if f not in MAIN_FIELDS
    )
    formats = table.written.formats if table.written else ()
    return [f"`{table.name}`", *main, "<br>".join(others), ", ".join(formats)]


def markdown() -> str:
    header = ["Layout", *(f"`{field}`" for field in MAIN_FIELDS), "Other fields", "Written as"]
    rows = [header, ["---"] * len(header), *(row(t) for t in TABLES.values() if t is not PLAIN)]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in rows)


if __name__ == "__main__":
    old = PAGE.read_text(encoding="utf-8")
    new = TABLE.sub(lambda _: markdown(), old, count=1)
    if "--check" not in sys.argv:
        PAGE.write_text(new, encoding="utf-8")
    elif new != old or markdown() not in old:
        sys.exit("docs/layouts.md is out of date; run scripts/build_layouts_page.py")
