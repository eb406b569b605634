"""Applies a team's own JSON Schema to canonical records, without the network."""

import json
import os
import pathlib
from collections.abc import Iterator, Mapping
from functools import cache, partial
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

import jsonschema_rs
from jsonschema import (
    Draft3Validator,
    Draft202012Validator,
    FormatChecker,
    SchemaError,
    ValidationError,
)
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012, specification_with

from goldenspec.lints.requirements import WrongRule
from goldenspec.problems import Path, format_path, printable, show
from goldenspec.schema import SCHEMA_NAMES, schema_text

_LONGEST_MESSAGE = 200
_FORMATS = (
    *("date", "date-time", "time", "duration", "email", "idn-email", "hostname", "idn-hostname"),
    *("ipv4", "ipv6", "uri", "uri-reference", "iri", "iri-reference", "uri-template", "uuid"),
    *("json-pointer", "relative-json-pointer", "regex"),
)


class Violation(NamedTuple):
    path: Path
    rule: tuple[str | int, ...]
    message: str


class TeamSchema:
    """Raises WrongRule if the schema is unusable. A broken $ref is found only when it is used."""

    def __init__(self, schema: str | os.PathLike[str] | Mapping[str, Any]) -> None:
        if isinstance(schema, Mapping):
            self._name, uri, contents = "the schema", "urn:goldenspec:team", dict(schema)
        else:
            self._name, uri = os.fspath(schema), pathlib.Path(schema).absolute().as_uri()
            contents = _parse(schema)
        dialect = _checked_dialect(contents, self._name)
        specification = specification_with(dialect.ID_OF(dialect.META_SCHEMA))
        registry = Registry(retrieve=cache(_retrieve)).with_resource(  # type: ignore[call-arg]
            uri, specification.create_resource(contents)
        )
        self._validator = dialect(
            {"$ref": uri}, registry=registry.crawl(), format_checker=_format_checker(dialect)
        )
        self.is_for_dataset = any(map(_wants_array, self._errors({})))

    def violations(self, value: Any) -> Iterator[Violation]:
        for error in self._errors(value):
            cause = best_match([error])
            rule = tuple(cause.absolute_schema_path)
            if cause.validator == "required":  # each missing key is a cause of its own
                rule += (cause.message,)
            yield Violation(tuple(cause.absolute_path), rule, _message(cause))

    def _errors(self, value: Any) -> list[ValidationError]:
        try:
            return list(self._validator.iter_errors(value))
        except Unresolvable as error:
            raise WrongRule(
                f"{self._name}: cannot resolve the $ref {show(error.ref)}; nothing is fetched, "
                "so refer to a part of the schema or to a JSON file beside it"
            ) from None
        except RecursionError:
            raise WrongRule(f"{self._name}: a $ref leads back to itself; remove it") from None


def _parse(path: str | os.PathLike[str]) -> Any:
    try:
        return json.loads(pathlib.Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise WrongRule(f"{os.fspath(path)}: the schema is not JSON: {error}") from None


def _checked_dialect(contents: Any, name: str) -> Any:
    declared = isinstance(contents, dict) and isinstance(contents.get("$schema"), str)
    dialect = validator_for(contents if declared else {}, default=Draft202012Validator)
    try:
        dialect.check_schema(contents)
    except SchemaError as error:
        where = format_path(tuple(error.absolute_path)) or "the top"
        raise WrongRule(f"{name}: not a JSON Schema: at {where}, {_message(error)}") from None
    return dialect


def _format_checker(dialect: Any) -> FormatChecker:
    """jsonschema skips most formats unless extras are installed, which take seconds to import."""
    checker = FormatChecker(formats=())
    for name in _FORMATS:
        checker.checks(name)(partial(_has_format, name))
    if dialect is Draft3Validator:  # draft 3 has other format names, and times with no zone
        checker.checkers.update(dialect.FORMAT_CHECKER.checkers)
    return checker


def _has_format(name: str, value: object) -> bool:
    return not isinstance(value, str) or _format_validator(name).is_valid(value)


@cache
def _format_validator(name: str) -> jsonschema_rs.Draft202012Validator:
    return jsonschema_rs.Draft202012Validator({"format": name}, validate_formats=True)


def _retrieve(uri: str) -> Resource[Any]:
    """Resolve a $ref to one of goldenspec's own schemas or to a local file, and to no other."""
    for name in SCHEMA_NAMES:
        if (own := json.loads(schema_text(name))).get("$id") == uri:
            return Resource.from_contents(own)
    parts = urlsplit(uri)
    if parts.scheme != "file" or parts.netloc or unquote(parts.path)[1:2] in ("/", "\\"):
        raise LookupError(uri)
    from urllib.request import url2pathname

    contents = _parse(url2pathname(parts.path))
    _checked_dialect(contents, uri)
    return Resource.from_contents(contents, default_specification=DRAFT202012)


def _wants_array(error: ValidationError) -> bool:
    if error.context:  # the error of a union holds those of its branches
        return all(map(_wants_array, error.context))
    return error.validator == "type" and not error.path and error.validator_value == "array"


def _message(error: ValidationError | SchemaError) -> str:
    message = error.message
    if message.startswith(whole := repr(error.instance)):
        message = show(error.instance) + message.removeprefix(whole)
    if len(message) > _LONGEST_MESSAGE:
        message = message[:_LONGEST_MESSAGE] + "..."
    return printable(message)
