"""docs/arrow.md shows the current schema, and its examples run as they are written."""

import textwrap

import duckdb
import pyarrow as pa

import goldenspec as gs
from goldenspec.core.shapes import object_shape
from goldenspec.formats.arrow.schema import arrow_type
from pages import page
from support import assert_same, model_types

PAGE = page("docs/arrow.md")
STRUCTS = {arrow_type(object_shape(info.cls)): name for name, info in model_types().items()}


def type_name(kind):
    if pa.types.is_list(kind):
        return f"list<{type_name(kind.value_type)}>"
    if pa.types.is_struct(kind):
        return STRUCTS.get(kind) or f"struct<{', '.join(map(member, kind))}>"
    return str(kind)


def member(field):
    return f"{field.name}: {type_name(field.type)}"


def schema_text():
    tables = [gs.to_arrow([], kind=kind).schema for kind in (gs.Golden, gs.ConversationalGolden)]
    structs = dict.fromkeys([*map(pa.struct, tables), *STRUCTS])
    return "\n".join(
        f"{STRUCTS[struct]}\n" + "".join(textwrap.indent(f"{member(f)}\n", "  ") for f in struct)
        for struct in structs
    )


def test_the_schema_is_current():
    assert PAGE.blocks("text schema") == [schema_text()]


def test_the_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = PAGE.run_python()
    assert_same(names["cheap"], names["goldens"][:1])
    assert_same(names["same"], names["goldens"])
    assert [golden.name for golden in gs.from_arrow(names["labelled"])] == ["Fees", "Book a table"]

    assert len(PAGE.blocks("sql")) == 4
    for example in PAGE.blocks("sql"):
        query, _, expected = example.partition("-- ")
        with duckdb.connect() as database:
            rows = database.execute(query).fetchall()
        if expected:
            assert ", ".join(map(str, rows)) == expected.strip()
    assert_same(gs.load("cheap.parquet"), names["goldens"][:1])
