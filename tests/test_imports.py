"""Imports point one way and go through a folder's interface. Heavy ones wait until needed."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib import import_module

from support import ROOT

PACKAGE = ROOT / "codecs" / "goldenspec"
ORDER = [
    "notebook",
    *("model", "problems", "core", "structured_output", "schema"),
    *("formats", "attachments", "layouts", "discovery", "one_record", "selections", "io"),
    *("datasets", "ops"),
    *("lints", "cloud", "deepeval", "__init__", "conformance", "cli", "__main__", "dropin"),
    *("strategies", "pydantic_hook"),
]


def imports():
    """Each module of the package, with the module and the name of each of its imports from it."""
    for path in PACKAGE.rglob("*.py"):
        name = ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "goldenspec":
                source = node.module.partition(".")[2]
                for alias in node.names:
                    yield (name, source, alias.name) if source else (name, alias.name, None)


def top(module):
    return module.split(".")[0]


def is_module(name):
    path = PACKAGE / name.replace(".", "/")
    return path.with_suffix(".py").exists() or (path / "__init__.py").exists()


def test_imports_point_only_up_the_list():
    rank = {name: number for number, name in enumerate(ORDER)}
    assert [(a, b) for a, b, _ in imports() if rank[top(b)] > rank[top(a)]] == []


def test_a_folder_is_entered_through_its_interface():
    """That is the `__all__` of its `__init__.py`, which may name whole modules."""
    behind = []
    for module, source, name in imports():
        if top(source) not in (top(module), "") and (PACKAGE / top(source)).is_dir():
            entry = [*source.split("."), name][1]
            folder = import_module(f"goldenspec.{top(source)}")
            if entry and entry not in getattr(folder, "__all__", ()):
                behind.append(f"{module}: {source}.{name}")
    assert behind == []


def test_the_imports_have_no_cycle():
    graph = {}
    for module, source, name in imports():
        inner = f"{source}.{name}"
        graph.setdefault(module, set()).add(inner if is_module(inner) else source)
    assert set(TopologicalSorter(graph).static_order()) >= set(graph)


def test_small_text_files_need_only_msgspec():
    code = (
        "import sys, goldenspec as gs\n"
        "for format in ('json', 'jsonl', 'csv'):\n"
        "    gs.loads(gs.dumps([gs.Golden('a')], format=format), format=format)\n"
        "print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    heavy = {"pyarrow", "jsonschema", "rich", "click", "httpx", "deepeval", "pandas", "openpyxl"}
    heavy |= {"pydantic", "pydantic_core"}
    assert {"msgspec"} == set(loaded.split()) & {"msgspec", *heavy}


def test_a_file_of_goldens_needs_no_other_tool_s_layout():
    code = (
        "import sys, goldenspec as gs\n"
        "gs.loads('input,topic\\na,b\\n', format='csv')\n"
        'gs.loads(\'[{"input": "a", "topic": "b"}]\', format=\'json\')\n'
        "print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "goldenspec.layouts.reading" in loaded
    assert "goldenspec.layouts.tables" not in loaded
