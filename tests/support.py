"""What tests in several folders share."""

import json
import os
import shutil
import warnings
from pathlib import Path

import pytest
from msgspec import Struct, inspect

import goldenspec as gs
from goldenspec.model import ConversationalGolden, Golden
from goldenspec.schema import schema_text

ROOT = Path(__file__).resolve().parent.parent
NODE_FOLDER = ROOT / "tests" / "node"

PNG = b"\x89PNG\r\n\x1a\n a picture"


def assert_same(actual, expected, path="$"):
    """Equality that tells 1, 1.0 and True apart, and 0.0 from -0.0. Key order does not count."""
    assert type(actual) is type(expected), _difference(actual, expected, path)
    if isinstance(expected, Struct):
        for name in expected.__struct_fields__:
            assert_same(getattr(actual, name), getattr(expected, name), f"{path}.{name}")
    elif isinstance(expected, dict):
        assert actual.keys() == expected.keys(), _difference(actual, expected, path)
        for key, value in expected.items():
            assert_same(actual[key], value, f"{path}[{key!r}]")
    elif isinstance(expected, list | tuple):
        assert len(actual) == len(expected), _difference(actual, expected, path)
        for index, value in enumerate(expected):
            assert_same(actual[index], value, f"{path}[{index}]")
    elif isinstance(expected, float):
        assert actual.hex() == expected.hex(), _difference(actual, expected, path)
    else:
        assert actual == expected, _difference(actual, expected, path)


def _difference(actual, expected, path):
    return f"{path}: {actual!r} is not {expected!r}"


def outcome(work):
    """Its result or its errors, and its warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = work()
        except gs.DatasetError as error:
            result = error.problems
    return result, [str(warning.message) for warning in caught]


def through(format, dataset):
    return gs.loads(gs.dumps(dataset, format=format), format=format)


def require_node(folder=NODE_FOLDER):
    """Skip the test unless Node and the packages of `folder` are installed. In CI, fail it."""
    if shutil.which("node") and (folder / "node_modules").is_dir():
        return
    stop = pytest.fail if os.environ.get("CI") else pytest.skip
    stop(f"needs Node, and `npm install --prefix {folder.relative_to(ROOT)}`")


def model_types():
    """The msgspec description of each kind of object that a record can hold, by class name."""
    found = {}

    def visit(info):
        if isinstance(info, inspect.StructType):
            found[info.cls.__name__] = info
            for field in info.fields:
                visit(field.type)
        elif isinstance(info, inspect.UnionType):
            for member in info.types:
                visit(member)
        elif isinstance(info, inspect.ListType):
            visit(info.item_type)

    visit(inspect.type_info(Golden))
    visit(inspect.type_info(ConversationalGolden))
    return found


def load_schema(name):
    return json.loads(schema_text(name))
