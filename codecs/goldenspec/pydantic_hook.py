"""Makes a class of golden a type that pydantic, and so FastAPI, can validate and write.

Only pydantic's own hook imports this module.
"""

from typing import Any

from pydantic_core import InitErrorDetails, PydanticCustomError, ValidationError, core_schema

from goldenspec.io import from_dict, to_dict
from goldenspec.model import AnyGolden, BaseGolden
from goldenspec.problems import DatasetError, Problem, parse_path, show
from goldenspec.schema import schema_for


def schema_of(kind: type[AnyGolden]) -> core_schema.CoreSchema:
    def validate(value: Any) -> AnyGolden:
        if isinstance(value, BaseGolden) and not isinstance(value, kind):
            raise _error("wrong-type", f"expected a {kind.__name__}, found {show(value)}")
        try:
            if isinstance(value, kind):
                to_dict(value)  # a golden is not checked when it is built
                return value
            return from_dict(value, kind=kind)
        except DatasetError as error:
            details = [_details(problem, value) for problem in error.problems]
            raise ValidationError.from_exception_data(kind.__name__, details) from None

    validate.__name__ = kind.__name__  # pydantic names the members of a union by it
    # Going through pydantic's own handler lets it apply `include` and `exclude`.
    serialization = core_schema.wrap_serializer_function_ser_schema(
        lambda golden, handler: handler(to_dict(golden)), schema=core_schema.dict_schema()
    )
    return core_schema.no_info_plain_validator_function(
        validate,
        ref=f"{kind.__module__}.{kind.__qualname__}:{id(kind)}",
        serialization=serialization,
    )


def json_schema_of(kind: type[AnyGolden]) -> Any:
    whole = schema_for(kind)
    own = {key: value for key, value in whole.items() if not key.startswith("$")}
    return _inlined(own, whole["$defs"])


def _details(problem: Problem, value: Any) -> InitErrorDetails:
    """The value is only named: FastAPI sends it back as JSON, which a refused one may not be."""
    error = _error(problem.code, problem.message)
    return InitErrorDetails(type=error, loc=parse_path(problem.path), input=show(value))


def _error(code: Any, message: str) -> PydanticCustomError:
    return PydanticCustomError(code, "{message}", {"message": message})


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
