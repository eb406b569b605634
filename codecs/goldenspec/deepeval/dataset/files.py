"""Loading and saving, with DeepEval's arguments in DeepEval's order."""

import os
import time
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any, Unpack

from goldenspec.core import EXTRA_PREFIX, LIST_DELIMITER, TOOL_DELIMITER, Batch, ReadKeywords
from goldenspec.core.shapes import MULTI_TURN, normalize_key
from goldenspec.deepeval.bridge import to_deepeval
from goldenspec.deepeval.dataset.contents import Contents
from goldenspec.formats import identify
from goldenspec.io import Reading, Writing
from goldenspec.layouts.column_map import DISPLACED_PREFIX
from goldenspec.model import AnyGolden

FilePath = str | os.PathLike[str]

# An argument is a field's name and one of these endings, which says what it sets.
_ARGUMENT_ENDINGS = {"_key_name": "names", "_col_name": "names", "_col_delimiter": "delimiters"}
_MISSPELT_FIELDS = {"addtional_metadata": "additional_metadata"}
_TOOL_FIELDS = ("tools_called", "expected_tools")


class _Default(str):
    """A delimiter that the caller did not name, so that the format's own rule applies."""


_LISTS = _Default(LIST_DELIMITER)
_TOOLS = _Default(TOOL_DELIMITER)


class Files(Contents):
    """After DeepEval's arguments, each method that reads takes the options of `load`."""

    def add_goldens_from_json_file(
        self,
        file_path: FilePath,
        input_key_name: str | None = "input",
        actual_output_key_name: str | None = "actual_output",
        expected_output_key_name: str | None = "expected_output",
        context_key_name: str | None = "context",
        retrieval_context_key_name: str | None = "retrieval_context",
        tools_called_key_name: str | None = "tools_called",
        expected_tools_key_name: str | None = "expected_tools",
        token_cost_key_name: str | None = "token_cost",
        input_token_count_key_name: str | None = "input_token_count",
        output_token_count_key_name: str | None = "output_token_count",
        comments_key_name: str | None = "comments",
        name_key_name: str | None = "name",
        source_file_key_name: str | None = "source_file",
        additional_metadata_key_name: str | None = "additional_metadata",
        custom_column_key_values_key_name: str | None = "custom_column_key_values",
        scenario_key_name: str | None = "scenario",
        turns_key_name: str | None = "turns",
        expected_outcome_key_name: str | None = "expected_outcome",
        user_description_key_name: str | None = "user_description",
        persona_key_name: str | None = "persona",
        encoding_type: str = "utf-8",
        **options: Unpack[ReadKeywords],
    ) -> None:
        """Add every golden of a JSON file, or raise DatasetError and add none."""
        self._load_goldens(_FileReading("json", locals()))

    def add_goldens_from_jsonl_file(
        self,
        file_path: FilePath,
        input_key_name: str | None = "input",
        actual_output_key_name: str | None = "actual_output",
        expected_output_key_name: str | None = "expected_output",
        context_key_name: str | None = "context",
        context_col_delimiter: str = _LISTS,
        retrieval_context_key_name: str | None = "retrieval_context",
        retrieval_context_col_delimiter: str = _LISTS,
        tools_called_key_name: str | None = "tools_called",
        expected_tools_key_name: str | None = "expected_tools",
        token_cost_key_name: str | None = "token_cost",
        input_token_count_key_name: str | None = "input_token_count",
        output_token_count_key_name: str | None = "output_token_count",
        comments_key_name: str | None = "comments",
        name_key_name: str | None = "name",
        source_file_key_name: str | None = "source_file",
        additional_metadata_key_name: str | None = "additional_metadata",
        custom_column_key_values_key_name: str | None = "custom_column_key_values",
        scenario_key_name: str | None = "scenario",
        turns_key_name: str | None = "turns",
        expected_outcome_key_name: str | None = "expected_outcome",
        user_description_key_name: str | None = "user_description",
        persona_key_name: str | None = "persona",
        encoding_type: str = "utf-8",
        **options: Unpack[ReadKeywords],
    ) -> None:
        """Add every golden of a JSONL file, or raise DatasetError and add none."""
        self._load_goldens(_FileReading("jsonl", locals()))

    def add_goldens_from_csv_file(
        self,
        file_path: FilePath,
        input_col_name: str | None = "input",
        actual_output_col_name: str | None = "actual_output",
        expected_output_col_name: str | None = "expected_output",
        context_col_name: str | None = "context",
        context_col_delimiter: str = _LISTS,
        retrieval_context_col_name: str | None = "retrieval_context",
        retrieval_context_col_delimiter: str = _LISTS,
        tools_called_col_name: str | None = "tools_called",
        tools_called_col_delimiter: str = _TOOLS,
        expected_tools_col_name: str | None = "expected_tools",
        expected_tools_col_delimiter: str = _TOOLS,
        token_cost_col_name: str | None = "token_cost",
        input_token_count_col_name: str | None = "input_token_count",
        output_token_count_col_name: str | None = "output_token_count",
        comments_key_name: str | None = "comments",
        name_key_name: str | None = "name",
        source_file_col_name: str | None = "source_file",
        additional_metadata_col_name: str | None = "additional_metadata",
        custom_column_key_values_col_name: str | None = "custom_column_key_values",
        scenario_col_name: str | None = "scenario",
        turns_col_name: str | None = "turns",
        expected_outcome_col_name: str | None = "expected_outcome",
        user_description_col_name: str | None = "user_description",
        encoding_type: str = "utf-8",
        **options: Unpack[ReadKeywords],
    ) -> None:
        """Add every golden of a CSV file, or raise DatasetError and add none."""
        self._load_goldens(_FileReading("csv", locals()))

    def add_test_cases_from_json_file(
        self,
        file_path: FilePath,
        input_key_name: str | None = "input",
        actual_output_key_name: str | None = "actual_output",
        expected_output_key_name: str | None = None,
        context_key_name: str | None = None,
        retrieval_context_key_name: str | None = None,
        tools_called_key_name: str | None = None,
        expected_tools_key_name: str | None = None,
        addtional_metadata_key_name: str | None = None,
        encoding_type: str = "utf-8",
        **options: Unpack[ReadKeywords],
    ) -> None:
        """Add each record of a JSON file as a test case. Here None means the field's own name."""
        named = {argument: value for argument, value in locals().items() if value is not None}
        self._load_test_cases(_FileReading("json", named), _TOOL_FIELDS)

    def add_test_cases_from_csv_file(
        self,
        file_path: FilePath,
        input_col_name: str | None = "input",
        actual_output_col_name: str | None = "actual_output",
        expected_output_col_name: str | None = "expected_output",
        context_col_name: str | None = "context",
        context_col_delimiter: str = _LISTS,
        retrieval_context_col_name: str | None = "retrieval_context",
        retrieval_context_col_delimiter: str = _LISTS,
        tools_called_col_name: str | None = "tools_called",
        tools_called_col_delimiter: str = _TOOLS,
        expected_tools_col_name: str | None = "expected_tools",
        expected_tools_col_delimiter: str = _TOOLS,
        additional_metadata_col_name: str | None = "additional_metadata",
        encoding_type: str = "utf-8",
        **options: Unpack[ReadKeywords],
    ) -> None:
        """Add each row of a CSV file as a test case."""
        self._load_test_cases(_FileReading("csv", locals()))

    def save_as(
        self,
        file_type: str,
        directory: FilePath,
        file_name: str | None = None,
        include_test_cases: bool = False,
        *,
        replace: bool = False,
    ) -> str:
        """Save to `directory`, which is made if need be, and return the file's path.

        The file is `file_name.file_type`. With no name it is a new one, named after the time.
        `replace` lets it replace a file that holds more than records.
        """
        identify(None, file_type)
        goldens = self._records(self.goldens + (self.test_cases if include_test_cases else []))
        if not goldens:
            hint = "; pass include_test_cases=True for its test cases" * bool(self.test_cases)
            raise ValueError(f"the dataset has no goldens to save{hint}")
        os.makedirs(directory or os.curdir, exist_ok=True)
        if file_name is not None:
            return _write(goldens, os.path.join(directory, f"{file_name}.{file_type}"), replace)
        path = _claim_new_file(directory, file_type)
        try:
            return _write(goldens, path, replace)
        except BaseException:
            os.unlink(path)
            raise

    def _load_goldens(self, reading: "_FileReading") -> None:
        added = self._add_goldens(reading.load())
        fields = reading.list_columns()
        if self._kind is MULTI_TURN:
            fields = fields & {"context"} | {"turns"}
        self._fill_lists(added, fields)

    def _load_test_cases(self, reading: "_FileReading", never_none: tuple[str, ...] = ()) -> None:
        added = self._add_test_cases(to_deepeval(reading.load(), test_case=True))
        self._fill_lists(added, reading.list_columns().union(never_none))


class _FileReading(Reading):
    """A reading that is set up by the arguments of one of DeepEval's methods."""

    def __init__(self, format: str, arguments: Mapping[str, Any]) -> None:
        chosen: dict[str, dict[str, Any]] = {option: {} for option in _ARGUMENT_ENDINGS.values()}
        for argument, value in arguments.items():
            for ending, option in _ARGUMENT_ENDINGS.items():
                field = argument.removesuffix(ending)
                if field != argument and not isinstance(value, _Default):
                    chosen[option][_MISSPELT_FIELDS.get(field, field)] = value
        options = {"format": format, "encoding": arguments["encoding_type"], **arguments["options"]}
        columns = options.get("columns") or {}
        options["columns"] = {**_columns(chosen["names"]), **columns}
        options["delimiters"] = {**chosen["delimiters"], **(options.get("delimiters") or {})}
        super().__init__(arguments["file_path"], **options)
        self._names = {**chosen["names"], **columns}
        self._headings: set[str] = set()

    def scan(self) -> Iterator[Batch]:
        for batch in super().scan():
            if batch.locator.is_table and batch.goldens and not self._headings:
                self._headings = set(map(normalize_key, batch.locator.as_spelled(0)))
            yield batch

    def list_columns(self) -> set[str]:
        """The list fields that the file, once it is loaded, had a column for."""
        return {
            field
            for field in ("context", "retrieval_context", *_TOOL_FIELDS)
            if (name := self._names.get(field)) and normalize_key(name) in self._headings
        }


def _columns(names: Mapping[str, str | None]) -> dict[str, str]:
    """The `columns=` under which each field is read from its name, and one named None is not."""
    columns = {field: name for field, name in names.items() if name is not None and name != field}
    borrowed = set(columns.values())
    for field, name in names.items():
        if name is None and field not in borrowed:
            columns[f"{EXTRA_PREFIX}{DISPLACED_PREFIX}{field}"] = field  # set aside, not lost
        elif name == field and field in borrowed:
            columns[f"{EXTRA_PREFIX}{field}"] = field  # one key fills two fields
    return columns


def _write(goldens: list[AnyGolden], path: str, replace: bool) -> str:
    writing = Writing(goldens, path, replace=replace)
    writing.run()
    return path


def _claim_new_file(directory: FilePath, file_type: str) -> str:
    """Create an empty file, so that no other save in the same second can take its name."""
    now = time.strftime("%Y%m%d_%H%M%S")
    attempts = count(1)
    while True:
        suffix = "" if (attempt := next(attempts)) == 1 else f"_{attempt}"
        path = os.path.join(directory, f"{now}{suffix}.{file_type}")
        try:
            open(path, "xb").close()
        except FileExistsError:
            continue
        return path
