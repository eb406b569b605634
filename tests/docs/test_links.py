"""Every link between pages leads to a file, and to a heading if it names one."""

import re

import pytest

from pages import MANUAL
from support import ROOT

PAGES = [
    *MANUAL,
    *(ROOT / name for name in ("SPEC.md", "CHANGELOG.md", "codecs/typescript/README.md")),
]


def prose(path):
    return re.sub(r"(?ms)^```.*?^```", "", path.read_text(encoding="utf-8"))


def anchors(path):
    """As GitHub makes them. It numbers a heading that repeats."""
    headings = re.findall(r"^#+ (.*)", prose(path), re.MULTILINE)
    names = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
    return {*names, *(f"{name}-{n}" for name in names for n in range(1, names.count(name)))}


def links(path):
    for link in re.findall(r"\]\((?!https:)(.+?)\)", prose(path)):
        name, _, anchor = link.partition("#")
        yield (path.parent / name if name else path).resolve(), anchor


@pytest.mark.parametrize("path", PAGES, ids=lambda path: str(path.relative_to(ROOT)))
def test_links_lead_somewhere(path):
    for target, anchor in links(path):
        assert target.exists(), target
        assert not anchor or anchor in anchors(target), (target, anchor)


def test_every_page_is_in_an_index():
    listed = {page for name in ("README.md", "docs/README.md") for page, _ in links(ROOT / name)}
    assert set(MANUAL) - listed == set()
