"""Generating goldens with DeepEval's Synthesizer."""

from collections.abc import Iterable
from typing import Any

from goldenspec.core.shapes import MULTI_TURN, SINGLE_TURN
from goldenspec.deepeval.bridge import to_deepeval
from goldenspec.deepeval.classes import deepeval_module
from goldenspec.deepeval.dataset.contents import Contents, check_kind, kind_of_first, of_one_kind


class Generation(Contents):
    """Each method adds goldens of the dataset's kind; `multi_turn` picks one if it is empty."""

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
        self._generator("docs", synthesizer, multi_turn)(
            document_paths,
            include_expected_output,
            max_goldens_per_context,
            context_construction_config,
        )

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
        generate(contexts, include_expected_output, max_goldens_per_context)

    def generate_goldens_from_scratch(
        self, num_goldens: int, synthesizer: Any = None, *, multi_turn: bool | None = None
    ) -> None:
        """Add goldens that follow the synthesizer's styling."""
        self._generator("scratch", synthesizer, multi_turn)(num_goldens)

    def generate_goldens_from_goldens(
        self,
        goldens: Iterable[Any] | None = None,
        max_goldens_per_golden: int = 2,
        include_expected_output: bool = True,
        synthesizer: Any = None,
    ) -> None:
        """Add goldens like the given ones, or like the dataset's own."""
        seeds = of_one_kind(self.goldens if goldens is None else goldens, None, test_cases=False)
        if not seeds:
            raise ValueError("there are no goldens to generate from")
        generate = self._generator("goldens", synthesizer, kind_of_first(seeds) is MULTI_TURN)
        generate(to_deepeval(seeds), max_goldens_per_golden, include_expected_output)

    def _generator(self, source: str, synthesizer: Any, multi_turn: bool | None) -> Any:
        """The synthesizer's method for this source, made to add its goldens to the dataset."""
        if multi_turn is None:
            multi_turn = self._kind is MULTI_TURN
        check_kind(MULTI_TURN if multi_turn else SINGLE_TURN, self._kind)  # before any model call
        if synthesizer is None:
            synthesizer = deepeval_module("synthesizer").Synthesizer()
        kind = "conversational_goldens" if multi_turn else "goldens"
        method = getattr(synthesizer, f"generate_{kind}_from_{source}")
        private = {} if source == "goldens" else {"_send_data": False}
        # What it returns has each golden once; its `synthetic_goldens` may have them twice.
        return lambda *arguments: self._add_goldens(method(*arguments, **private))
