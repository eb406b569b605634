"""Write schemas/v1 from schema_source.py. With --check, only name the files that are stale."""

import argparse
import json
import re
import sys
from pathlib import Path
from typing import Any

from schema_source import DEFINITIONS, RESERVED_PREFIX, ROOTS, Schema

FOLDER = Path(__file__).resolve().parent.parent / "schemas" / "v1"


def camel_case(name: str) -> str:
    return re.sub("_(.)", lambda match: match[1].upper(), name)


def accepted_form(node: Any) -> Any:
    if isinstance(node, dict):
        return {key: accepted_form(value) for key, value in node.items() if key != "canonical"}
    return node


def canonical_form(schema: Schema) -> Schema:
    """A value as it is written: never null, and with no `if`, which type generators cannot read."""
    if "canonical" in schema:
        description = {key: schema[key] for key in schema.keys() & {"description"}}
        return description | canonical_form(schema["canonical"])
    form = dict(schema)
    if "$ref" in form and "description" in form:
        # Generators make a second copy of a type whose $ref has other keywords beside it.
        form["allOf"] = [{"$ref": form.pop("$ref")}]
    if isinstance(form.get("type"), list):
        (form["type"],) = set(form["type"]) - {"null"}
    if "enum" in form:
        form |= {"type": "string", "enum": [word for word in form["enum"] if word is not None]}
    if "anyOf" in form:
        form["anyOf"] = [canonical_form(choice) for choice in form["anyOf"]]
    for key in form.keys() & {"items", "additionalProperties"}:
        form[key] = canonical_form(form[key])
    return form


def define_closed(name: str) -> Schema:
    """A definition that allows its fields, keys with the reserved prefix, and nothing else."""
    source = DEFINITIONS[name]
    return {
        **{key: source[key] for key in ("title", "description", "required") if key in source},
        "type": "object",
        "properties": {key: canonical_form(field) for key, field in source["properties"].items()},
        "patternProperties": {f"^{RESERVED_PREFIX}": True},
        "additionalProperties": False,
    }


def define_open(name: str) -> Schema:
    """A definition with DeepEval's keys added, and every other camelCase spelling refused."""
    schema: Schema = accepted_form(DEFINITIONS[name])
    properties = schema["properties"]
    for own, other in schema.pop("deepeval_keys", {}).items():
        description = f"DeepEval's key for {own}. Give one or the other."
        properties[other] = properties[own] | {"description": description}
        schema.setdefault("dependentSchemas", {})[other] = {"properties": {own: False}}
    if meant := {camel: key for key in properties if (camel := camel_case(key)) not in properties}:
        # A misspelled key is required to be the right one, so that the error names both.
        each = [{"if": {"const": camel}, "then": {"enum": [key]}} for camel, key in meant.items()]
        schema["propertyNames"] = {"if": {"enum": list(meant)}, "then": {"allOf": each}}
    return schema


def names_used(schema: Schema) -> set[str]:
    direct = set(re.findall(r'"#/\$defs/([a-z-]+)"', json.dumps(schema)))
    return direct.union(*(names_used(DEFINITIONS[name]) for name in direct))


def build(name: str) -> str:
    root = ROOTS[name]
    define = define_closed if name.startswith("canonical-") else define_open
    body = define(root) if isinstance(root, str) else root
    used = names_used(body)
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "$id": f"urn:goldenspec:v1:{name}",
        **body,
        "$defs": {name: define(name) for name in DEFINITIONS if name in used},
    }
    return json.dumps(schema, indent=2) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    built = {FOLDER / f"{name}.schema.json": build(name).encode() for name in ROOTS}
    stale = [path for path in built if not path.exists() or path.read_bytes() != built[path]]
    if check and stale:
        sys.exit(f"Run scripts/build_schemas.py. Stale: {', '.join(path.name for path in stale)}")
    for path in stale:
        path.write_bytes(built[path])


if __name__ == "__main__":
    main()
