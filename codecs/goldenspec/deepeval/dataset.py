"""`EvaluationDataset`: the methods of DeepEval's class, with its arguments in its order.

The work is done by `files`, `bridge`, `goldenspec.cloud` and DeepEval's Synthesizer.
"""

from collections.abc import Collection, Generator, Iterable, Mapping
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, Generic, Unpack, cast

from goldenspec.attachments import Folder
from goldenspec.core import FormatName, ReadKeywords, gc_paused
from goldenspec.core.shapes import KIND_NAMES, MULTI_TURN, SINGLE_TURN, Object
from goldenspec.deepeval import images
from goldenspec.deepeval.bridge import loaded_to_deepeval, to_deepeval
from goldenspec.deepeval.classes import deepeval_module, is_test_case, kind_of
from goldenspec.deepeval.files import (
    DEFAULT_LIST_DELIMITER,
    DEFAULT_TOOL_DELIMITER,
    TOOL_FIELDS,
    DatasetKeywords,
    FilePath,
    LoadedFile,
    load_file,
    save_file,
)
from goldenspec.deepeval.from_theirs import FromDeepEval
from goldenspec.deepeval.private_api import (
    SYNTHESIZER_NO_UPLOAD,
    DatasetState,
    link_to_dataset,
    rank_test_cases,
)
from goldenspec.formats import identify
from goldenspec.io import as_kind
from goldenspec.model import AnyGolden, Model
from goldenspec.problems import show

if TYPE_CHECKING:
    from deepeval.dataset import ConversationalGolden, Golden
    from deepeval.test_case import ConversationalTestCase, LLMTestCase
    from typing_extensions import TypeVar

    from goldenspec.cloud import Client, DatasetVersion

    Held = TypeVar("Held", default=AnyGolden)
else:  # Python has defaults for type variables from 3.13
    from typing import TypeVar

    Held = TypeVar("Held")


class EvaluationDataset(DatasetState, Generic[Held]):
    """Goldens of one kind, and the test cases made from them.

    `goldens` holds goldenspec's objects. The class in `goldenspec.dropin` holds DeepEval's.
    With `kind`, whatever is added, loaded or pulled is read as that class. With
    `trust_attachments`, DeepEval may be given any file that a golden names.

    The methods take DeepEval's arguments. Those that read a file also take the options of `load`.
    """

    def __init__(
        self,
        goldens: Iterable[Any] = (),
        confident_api_key: str | None = None,
        *,
        kind: type[Held] | None = None,
        trust_attachments: bool = False,
    ) -> None:
        super().__init__()
        self._trusts_attachments = trust_attachments
        self._model = cast("type[AnyGolden] | None", kind)
        self.confident_api_key = confident_api_key
        self._held_goldens: list[Any] = []
        self._held_test_cases: list[Any] = []
        self._pulled_alias: str | None = None
        # Each golden of the last pull, with Confident AI's id for it.
        self._service_ids: list[tuple[Any, str | None]] = []
        self._add_goldens(goldens)
        self._mark_goldens(linked=False)

    def __repr__(self) -> str:
        goldens, test_cases = len(self.goldens), len(self.test_cases)
        return f"<{type(self).__name__}: {goldens} goldens, {test_cases} test cases>"

    @property
    def goldens(self) -> list[Held]:
        """The dataset's own list: changes to it, or to a golden in it, are saved."""
        return self._held_goldens

    @goldens.setter
    def goldens(self, goldens: Iterable[Any]) -> None:
        checked = _of_one_kind(goldens, _kind_of_first(self.test_cases), test_cases=False)
        self._held_goldens = self._to_held_goldens(checked)
        self._mark_goldens(linked=True)
        self._update_multi_turn()

    @property
    def test_cases(self) -> "list[LLMTestCase] | list[ConversationalTestCase]":
        """The dataset's own list of DeepEval's test cases."""
        return self._held_test_cases

    @test_cases.setter
    def test_cases(self, test_cases: Iterable[Any]) -> None:
        checked = _of_one_kind(test_cases, _kind_of_first(self.goldens), test_cases=True)
        self._held_test_cases = []
        self._add_test_cases(checked)

    def add_golden(self, golden: Any) -> None:
        """Add a golden of either library."""
        self._add_goldens([golden])

    def add_test_case(self, test_case: Any) -> None:
        """Add DeepEval's `LLMTestCase` or `ConversationalTestCase`."""
        self._add_test_cases([test_case])

    @property
    def _kind(self) -> Object | None:
        return _kind_of_first(chain(self.goldens, self.test_cases))

    def _update_multi_turn(self) -> None:
        if kind := self._kind:
            self._multi_turn = kind is MULTI_TURN

    def _add_goldens(self, goldens: Iterable[Any]) -> list[Any]:
        """Add all or none, and return them as the dataset holds them."""
        added = self._to_held_goldens(_of_one_kind(goldens, self._kind, test_cases=False))
        self.goldens.extend(added)
        self._update_multi_turn()
        return added

    def _add_test_cases(self, test_cases: Iterable[Any]) -> list[Any]:
        added = _of_one_kind(test_cases, self._kind, test_cases=True)
        rank_test_cases(added, first_rank=len(self.test_cases))
        link_to_dataset(added, self)
        self._held_test_cases.extend(added)
        self._update_multi_turn()
        return added

    # Files. After DeepEval's arguments, each method that reads takes the options of `load`.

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
        **options: Unpack[DatasetKeywords],
    ) -> None:
        """Add every golden of a JSON file, or raise DatasetError and add none."""
        names = {
            "input": input_key_name,
            "actual_output": actual_output_key_name,
            "expected_output": expected_output_key_name,
            "context": context_key_name,
            "retrieval_context": retrieval_context_key_name,
            "tools_called": tools_called_key_name,
            "expected_tools": expected_tools_key_name,
            "token_cost": token_cost_key_name,
            "input_token_count": input_token_count_key_name,
            "output_token_count": output_token_count_key_name,
            "comments": comments_key_name,
            "name": name_key_name,
            "source_file": source_file_key_name,
            "additional_metadata": additional_metadata_key_name,
            "custom_column_key_values": custom_column_key_values_key_name,
            "scenario": scenario_key_name,
            "turns": turns_key_name,
            "expected_outcome": expected_outcome_key_name,
            "user_description": user_description_key_name,
            "persona": persona_key_name,
        }
        loaded = self._load(file_path, "json", encoding_type, names, {}, options)
        self._add_loaded_goldens(loaded)

    def add_goldens_from_jsonl_file(
        self,
        file_path: FilePath,
        input_key_name: str | None = "input",
        actual_output_key_name: str | None = "actual_output",
        expected_output_key_name: str | None = "expected_output",
        context_key_name: str | None = "context",
        context_col_delimiter: str = DEFAULT_LIST_DELIMITER,
        retrieval_context_key_name: str | None = "retrieval_context",
        retrieval_context_col_delimiter: str = DEFAULT_LIST_DELIMITER,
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
        **options: Unpack[DatasetKeywords],
    ) -> None:
        """Add every golden of a JSONL file, or raise DatasetError and add none."""
        names = {
            "input": input_key_name,
            "actual_output": actual_output_key_name,
            "expected_output": expected_output_key_name,
            "context": context_key_name,
            "retrieval_context": retrieval_context_key_name,
            "tools_called": tools_called_key_name,
            "expected_tools": expected_tools_key_name,
            "token_cost": token_cost_key_name,
            "input_token_count": input_token_count_key_name,
            "output_token_count": output_token_count_key_name,
            "comments": comments_key_name,
            "name": name_key_name,
            "source_file": source_file_key_name,
            "additional_metadata": additional_metadata_key_name,
            "custom_column_key_values": custom_column_key_values_key_name,
            "scenario": scenario_key_name,
            "turns": turns_key_name,
            "expected_outcome": expected_outcome_key_name,
            "user_description": user_description_key_name,
            "persona": persona_key_name,
        }
        delimiters = {
            "context": context_col_delimiter,
            "retrieval_context": retrieval_context_col_delimiter,
        }
        loaded = self._load(file_path, "jsonl", encoding_type, names, delimiters, options)
        self._add_loaded_goldens(loaded)

    def add_goldens_from_csv_file(
        self,
        file_path: FilePath,
        input_col_name: str | None = "input",
        actual_output_col_name: str | None = "actual_output",
        expected_output_col_name: str | None = "expected_output",
        context_col_name: str | None = "context",
        context_col_delimiter: str = DEFAULT_LIST_DELIMITER,
        retrieval_context_col_name: str | None = "retrieval_context",
        retrieval_context_col_delimiter: str = DEFAULT_LIST_DELIMITER,
        tools_called_col_name: str | None = "tools_called",
        tools_called_col_delimiter: str = DEFAULT_TOOL_DELIMITER,
        expected_tools_col_name: str | None = "expected_tools",
        expected_tools_col_delimiter: str = DEFAULT_TOOL_DELIMITER,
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
        **options: Unpack[DatasetKeywords],
    ) -> None:
        """Add every golden of a CSV file, or raise DatasetError and add none."""
        names = {
            "input": input_col_name,
            "actual_output": actual_output_col_name,
            "expected_output": expected_output_col_name,
            "context": context_col_name,
            "retrieval_context": retrieval_context_col_name,
            "tools_called": tools_called_col_name,
            "expected_tools": expected_tools_col_name,
            "token_cost": token_cost_col_name,
            "input_token_count": input_token_count_col_name,
            "output_token_count": output_token_count_col_name,
            "comments": comments_key_name,
            "name": name_key_name,
            "source_file": source_file_col_name,
            "additional_metadata": additional_metadata_col_name,
            "custom_column_key_values": custom_column_key_values_col_name,
            "scenario": scenario_col_name,
            "turns": turns_col_name,
            "expected_outcome": expected_outcome_col_name,
            "user_description": user_description_col_name,
        }
        delimiters = {
            "context": context_col_delimiter,
            "retrieval_context": retrieval_context_col_delimiter,
            "tools_called": tools_called_col_delimiter,
            "expected_tools": expected_tools_col_delimiter,
        }
        loaded = self._load(file_path, "csv", encoding_type, names, delimiters, options)
        self._add_loaded_goldens(loaded)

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
        **options: Unpack[DatasetKeywords],
    ) -> None:
        """Add each record of a JSON file as a test case. Here None means the field's own name."""
        names = {
            "input": input_key_name,
            "actual_output": actual_output_key_name,
            "expected_output": expected_output_key_name,
            "context": context_key_name,
            "retrieval_context": retrieval_context_key_name,
            "tools_called": tools_called_key_name,
            "expected_tools": expected_tools_key_name,
            "additional_metadata": addtional_metadata_key_name,
        }
        given = {field: name for field, name in names.items() if name is not None}
        loaded = self._load(file_path, "json", encoding_type, given, {}, options)
        self._add_loaded_test_cases(loaded, always_lists=TOOL_FIELDS)

    def add_test_cases_from_csv_file(
        self,
        file_path: FilePath,
        input_col_name: str | None = "input",
        actual_output_col_name: str | None = "actual_output",
        expected_output_col_name: str | None = "expected_output",
        context_col_name: str | None = "context",
        context_col_delimiter: str = DEFAULT_LIST_DELIMITER,
        retrieval_context_col_name: str | None = "retrieval_context",
        retrieval_context_col_delimiter: str = DEFAULT_LIST_DELIMITER,
        tools_called_col_name: str | None = "tools_called",
        tools_called_col_delimiter: str = DEFAULT_TOOL_DELIMITER,
        expected_tools_col_name: str | None = "expected_tools",
        expected_tools_col_delimiter: str = DEFAULT_TOOL_DELIMITER,
        additional_metadata_col_name: str | None = "additional_metadata",
        encoding_type: str = "utf-8",
        **options: Unpack[DatasetKeywords],
    ) -> None:
        """Add each row of a CSV file as a test case."""
        names = {
            "input": input_col_name,
            "actual_output": actual_output_col_name,
            "expected_output": expected_output_col_name,
            "context": context_col_name,
            "retrieval_context": retrieval_context_col_name,
            "tools_called": tools_called_col_name,
            "expected_tools": expected_tools_col_name,
            "additional_metadata": additional_metadata_col_name,
        }
        delimiters = {
            "context": context_col_delimiter,
            "retrieval_context": retrieval_context_col_delimiter,
            "tools_called": tools_called_col_delimiter,
            "expected_tools": expected_tools_col_delimiter,
        }
        loaded = self._load(file_path, "csv", encoding_type, names, delimiters, options)
        self._add_loaded_test_cases(loaded)

    @gc_paused()  # the converted goldens are freed before a collection can visit them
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
        identify(None, file_type)  # refuses an unknown format before the directory is made
        test_cases = self.test_cases if include_test_cases else []
        goldens = self._to_our_goldens([*self.goldens, *test_cases])
        if not goldens:
            hint = "; pass include_test_cases=True for its test cases" if self.test_cases else ""
            raise ValueError(f"the dataset has no goldens to save{hint}")
        return save_file(
            goldens, directory, file_name, file_type, replace, self._trusts_attachments
        )

    def _load(
        self,
        path: FilePath,
        format: FormatName,
        encoding: str,
        names: Mapping[str, str | None],
        delimiters: Mapping[str, str],
        options: DatasetKeywords,
    ) -> LoadedFile:
        where = options.pop("where", ())
        read = cast(ReadKeywords, {"kind": self._model, **options})
        return load_file(path, format, encoding, names, delimiters, read, where)

    def _to_deepeval(self, goldens: list[AnyGolden], test_case: bool = False) -> Any:
        return to_deepeval(goldens, test_case=test_case, trust_attachments=self._trusts_attachments)

    @gc_paused()
    def _add_loaded_goldens(self, loaded: LoadedFile) -> None:
        added = self._add_goldens(self._take_loaded(loaded))
        fields = loaded.list_columns
        if self._kind is MULTI_TURN:  # DeepEval fills only these two lists of a conversation
            fields = (fields & {"context"}) | {"turns"}
        self._fill_lists(added, fields)

    def _add_loaded_test_cases(self, loaded: LoadedFile, always_lists: Iterable[str] = ()) -> None:
        goldens = loaded.for_deepeval(self._trusts_attachments)
        added = self._add_test_cases(loaded_to_deepeval(goldens, test_case=True))
        self._fill_lists(added, loaded.list_columns.union(always_lists))

    # Generation. New goldens are of the dataset's kind; `multi_turn` picks one if it is empty.

    def generate_goldens_from_docs(
        self,
        document_paths: list[str],
        include_expected_output: bool = True,
        max_goldens_per_context: int = 2,
        context_construction_config: Any = None,
        synthesizer: Any = None,
        *,
        multi_turn: bool | None = None,
    ) -> None:
        """Add goldens about the text of some documents."""
        generate = self._generator("docs", synthesizer, multi_turn)
        generated = generate(
            document_paths,
            include_expected_output,
            max_goldens_per_context,
            context_construction_config,
        )
        self._add_goldens(generated)

    def generate_goldens_from_contexts(
        self,
        contexts: list[list[str]],
        include_expected_output: bool = True,
        max_goldens_per_context: int = 2,
        synthesizer: Any = None,
        *,
        multi_turn: bool | None = None,
    ) -> None:
        """Add goldens about each list of facts."""
        generate = self._generator("contexts", synthesizer, multi_turn)
        self._add_goldens(generate(contexts, include_expected_output, max_goldens_per_context))

    def generate_goldens_from_scratch(
        self, num_goldens: int, synthesizer: Any = None, *, multi_turn: bool | None = None
    ) -> None:
        """Add goldens that follow the synthesizer's styling."""
        generate = self._generator("scratch", synthesizer, multi_turn)
        self._add_goldens(generate(num_goldens))

    def generate_goldens_from_goldens(
        self,
        goldens: Iterable[Any] | None = None,
        max_goldens_per_golden: int = 2,
        include_expected_output: bool = True,
        synthesizer: Any = None,
    ) -> None:
        """Add goldens like the given ones, or like the dataset's own."""
        seeds = _of_one_kind(self.goldens if goldens is None else goldens, None, test_cases=False)
        if not seeds:
            raise ValueError("there are no goldens to generate from")
        generate = self._generator("goldens", synthesizer, _kind_of_first(seeds) is MULTI_TURN)
        generated = generate(
            self._to_deepeval(self._to_our_goldens(seeds)),
            max_goldens_per_golden,
            include_expected_output,
        )
        self._add_goldens(generated)

    def _generator(self, source: str, synthesizer: Any, multi_turn: bool | None) -> Any:
        """The synthesizer's method for this source and kind.

        Use what the method returns: the synthesizer's `synthetic_goldens` may hold a golden twice.
        """
        if multi_turn is None:
            multi_turn = self._kind is MULTI_TURN
        _check_kind(MULTI_TURN if multi_turn else SINGLE_TURN, self._kind)  # before any model call
        if synthesizer is None:
            synthesizer = deepeval_module("synthesizer").Synthesizer()
        kind = "conversational_goldens" if multi_turn else "goldens"
        method = getattr(synthesizer, f"generate_{kind}_from_{source}")
        return method if source == "goldens" else partial(method, **SYNTHESIZER_NO_UPLOAD)

    # Confident AI, which is called the service here.

    def pull(
        self,
        alias: str,
        finalized: bool = True,
        auto_convert_goldens_to_test_cases: bool = False,
        public: bool = False,
        version: str | None = None,
    ) -> None:
        """Replace the goldens and test cases with the service's. A failure changes nothing."""
        with self._client() as client:
            pulled = client.pull(
                alias, finalized=finalized, public=public, version=version, kind=self._model
            )
        as_test_cases = auto_convert_goldens_to_test_cases
        held: list[Any]
        if as_test_cases:
            held = self._to_deepeval(pulled.goldens, test_case=True)
        else:
            held = self._to_held_goldens(pulled.goldens)
        self._alias, self._id, self._version = alias, pulled.id, pulled.version
        self.test_cases = []  # first, because they may be of the other kind
        self.goldens = [] if as_test_cases else held
        self.test_cases = held if as_test_cases else []
        self._multi_turn, self._pulled_alias = pulled.multi_turn, alias
        service_ids = map(pulled.service_id, pulled.goldens)
        self._service_ids = list(zip(held, service_ids, strict=True))

    def push(
        self,
        alias: str,
        finalized: bool = True,
        version: str | None = None,
        *,
        attachments: bool = False,
    ) -> None:
        """Add the goldens to the service's dataset, which is made if need be.

        The files that they name are sent only with `attachments`.
        """
        goldens = self._to_our_goldens(self.goldens)
        if attachments:
            goldens = images.for_deepeval(goldens, self._trusts_attachments)
        folder = Folder(trusted=True) if attachments else None
        with self._client() as client:
            client.push(alias, goldens, finalized=finalized, version=version, attachments=folder)

    def queue(self, alias: str, goldens: Iterable[Any], print_response: bool = True) -> None:
        """Add goldens for review. Nothing is printed, whatever `print_response` says."""
        with self._client() as client:
            client.queue(alias, self._to_our_goldens(goldens))

    def create_version(self, alias: str, _verbose: bool | None = True) -> str:
        """Take a snapshot of the service's dataset, and return its version."""
        with self._client() as client:
            created = client.create_version(alias)
        self._alias, self._id, self._version = alias, created.id, created.version
        return created.version

    def get_versions(self, alias: str) -> "list[DatasetVersion]":
        """List the snapshots of the service's dataset."""
        with self._client() as client:
            return client.get_versions(alias)

    def delete(self, alias: str) -> None:
        """Delete the service's dataset. This one is left as it is."""
        with self._client() as client:
            client.delete(alias)

    def update_golden(self, golden: Any, finalized: bool = True, alias: str | None = None) -> None:
        """Replace the service's copy of a golden. `alias` defaults to the last one pulled."""
        alias, service_id = self._alias_and_service_id(golden, alias)
        with self._client() as client:
            client.update_golden(
                alias, self._to_our_goldens([golden])[0], finalized=finalized, service_id=service_id
            )

    def delete_golden(self, golden: Any, alias: str | None = None) -> None:
        """Delete the service's copy of a golden, given itself or its id."""
        alias, service_id = self._alias_and_service_id(golden, alias)
        target = golden if isinstance(golden, str) else self._to_our_goldens([golden])[0]
        with self._client() as client:
            client.delete_golden(alias, target, service_id=service_id)

    def _alias_and_service_id(self, golden: Any, alias: str | None) -> tuple[str, str | None]:
        alias = self._alias if alias is None else alias
        if alias is None:
            raise ValueError("no dataset is named; pull one first, or pass alias=")
        known = self._service_ids if alias == self._pulled_alias else ()
        for held, service_id in known:
            if held is golden:
                return alias, service_id
        return alias, None

    def _client(self) -> "Client":
        from goldenspec.cloud import Client

        return Client(self.confident_api_key)

    # Evaluation.

    def evals_iterator(
        self, *args: Any, **kwargs: Any
    ) -> "Generator[Golden | ConversationalGolden, None, object]":
        """Run DeepEval's `evals_iterator`, with its arguments, over these goldens."""
        goldens = self._to_deepeval(self._held_goldens)
        link_to_dataset(goldens, self)
        theirs = deepeval_module("dataset").EvaluationDataset(goldens)
        return (yield from theirs.evals_iterator(*args, **kwargs))

    def evaluate(self, task: Any) -> None:
        """Schedule a task inside `evals_iterator`."""
        deepeval_module("dataset").EvaluationDataset().evaluate(task)

    # The drop-in class, which holds DeepEval's goldens, overrides the five methods below.

    def _take_loaded(self, loaded: LoadedFile) -> list[Any]:
        """Called with goldens that were just read, and so need not be copied."""
        return loaded.goldens

    def _to_held_goldens(self, goldens: list[Any]) -> list[Any]:
        """Goldens of the library that this class holds stay as they are. Others are converted."""
        theirs = [golden for golden in goldens if not isinstance(golden, Model)]
        converted = iter(FromDeepEval().run(theirs))
        ours: list[Any] = [g if isinstance(g, Model) else next(converted) for g in goldens]
        return as_kind(ours, self._model)

    def _to_our_goldens(self, objects: Iterable[Any]) -> list[AnyGolden]:
        """Goldens or test cases as goldenspec's goldens, ready to be saved or pushed."""
        return self._to_held_goldens(list(objects))

    def _fill_lists(self, objects: list[Any], fields: Collection[str]) -> None:
        """Called after a load, with the list fields in which DeepEval would not leave None."""

    def _mark_goldens(self, *, linked: bool) -> None:
        """Called when the dataset has a whole new list of goldens."""


def _check_kind(kind: Object, expected: Object | None, noun: str = "golden") -> None:
    if expected not in (None, kind):
        other = SINGLE_TURN if kind is MULTI_TURN else MULTI_TURN
        raise TypeError(f"cannot add a {KIND_NAMES[kind]} {noun} to a {KIND_NAMES[other]} dataset")


def _kind_of_first(objects: Iterable[Any]) -> Object | None:
    return kind_of(next(iter(objects), None))


def _of_one_kind(objects: Iterable[Any], kind: Object | None, *, test_cases: bool) -> list[Any]:
    """The objects as a list. Raises TypeError unless all are of one kind, and of `kind`."""
    noun = "test case" if test_cases else "golden"
    checked = list(objects)
    one_of_each_class = {type(each): each for each in checked}
    for cls, example in one_of_each_class.items():
        shape = kind_of(example)
        if shape is None or is_test_case(cls) != test_cases:
            raise TypeError(f"expected a {noun}, found {show(example)}")
        _check_kind(shape, kind, noun)
        kind = shape
    return checked
