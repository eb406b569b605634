"""Makes a class of golden a type that pydantic, and so FastAPI, can validate and write.

Only pydantic's own hook imports this module.
"""

from typing import Any

from pydantic_core import InitErrorDetails, PydanticCustomError, ValidationError, core_schema

from goldenspec.io import from_dict, to_dict
from goldenspec.model import AnyGolden
from goldenspec.problems import DatasetError, Problem, parse_path
from goldenspec.schema import schema_for


def schema_of(kind: type[AnyGolden]) -> core_schema.CoreSchema:
    def validate(value: Any) -> AnyGolden:
        try:
            if isinstance(value, kind):
                to_dict(value)  # a golden is not checked when it is built
                return value
            return from_dict(value, kind=kind)
        except DatasetError as error:
            details = [_details(problem, value) for problem in error.problems]
            raise ValidationError.from_exception_data(kind.__name__, details) from None

    return core_schema.no_info_plain_validator_function(
        validate,
        ref=f"{kind.__module__}.{kind.__qualname__}:{id(kind)}",
        serialization=core_schema.plain_serializer_function_ser_schema(to_dict),
    )


def json_schema_of(kind: type[AnyGolden]) -> Any:
    whole = schema_for(kind)
    own = {key: value for key, value in whole.items() if not key.startswith("$")}
    return _inlined(own, whole["$defs"])


def _details(problem: Problem, value: Any) -> InitErrorDetails:
    code: Any = problem.code
    error = PydanticCustomError(code, "{message}", {"message": problem.message})
    return InitErrorDetails(type=error, loc=parse_path(problem.path), input=value)


def _inlined(schema: Any, definitions: dict[str, Any]) -> Any:
    """pydantic refuses a reference that it has not made itself."""
    if type(schema) is list:
        return [_inlined(item, definitions) for item in schema]
    if type(schema) is not dict:
        return schema
    if type(reference := schema.get("$ref")) is str:
        rest = {key: value for key, value in schema.items() if key != "$ref"}
        return _inlined(definitions[reference.rpartition("/")[2]] | rest, definitions)
    return {key: _inlined(value, definitions) for key, value in schema.items()}
