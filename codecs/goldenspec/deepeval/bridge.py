"""Converts between goldenspec's goldens and DeepEval's goldens and test cases.

In this folder `ours` is an object of goldenspec's and `theirs` is an object of DeepEval's.
"""

import os
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, overload

from goldenspec.attachments import Folder, origins, with_placeholders
from goldenspec.core import gc_paused
from goldenspec.deepeval.converter import is_many
from goldenspec.deepeval.from_theirs import FromDeepEval
from goldenspec.deepeval.images import (
    as_made,
    for_deepeval,
    from_one_folder,
    with_paths,
)
from goldenspec.deepeval.results import (
    as_in_a_file,
    goldens_of,
    is_result,
    joined,
    results_in,
    warn_of_lost_chunks,
)
from goldenspec.deepeval.to_theirs import ToDeepEval
from goldenspec.io import as_kind, from_dicts
from goldenspec.layouts.runs import RUN_LAYOUT
from goldenspec.model import AnyGolden, ConversationalGolden, Golden, Kind

if TYPE_CHECKING:
    from deepeval.dataset import ConversationalGolden as TheirConversation
    from deepeval.dataset import Golden as TheirGolden
    from deepeval.evaluate.types import EvaluationResult, TestResult
    from deepeval.test_case import ConversationalTestCase, LLMTestCase

    Theirs = TheirGolden | TheirConversation | LLMTestCase | ConversationalTestCase
    Results = EvaluationResult | Iterable[TestResult] | Iterable[AnyGolden]

Evaluated = Any  # the goldens that were evaluated, of either library, or their dataset


@overload
def to_deepeval(
    goldens: Golden, *, test_case: Literal[False] = False, trust_attachments: bool = False
) -> "TheirGolden": ...
@overload
def to_deepeval(
    goldens: Golden, *, test_case: Literal[True], trust_attachments: bool = False
) -> "LLMTestCase": ...
@overload
def to_deepeval(
    goldens: Iterable[Golden], *, test_case: Literal[False] = False, trust_attachments: bool = False
) -> "list[TheirGolden]": ...
@overload
def to_deepeval(
    goldens: Iterable[Golden], *, test_case: Literal[True], trust_attachments: bool = False
) -> "list[LLMTestCase]": ...
@overload
def to_deepeval(
    goldens: ConversationalGolden,
    *,
    test_case: Literal[False] = False,
    trust_attachments: bool = False,
) -> "TheirConversation": ...
@overload
def to_deepeval(
    goldens: ConversationalGolden, *, test_case: Literal[True], trust_attachments: bool = False
) -> "ConversationalTestCase": ...
@overload
def to_deepeval(
    goldens: Iterable[ConversationalGolden],
    *,
    test_case: Literal[False] = False,
    trust_attachments: bool = False,
) -> "list[TheirConversation]": ...
@overload
def to_deepeval(
    goldens: Iterable[ConversationalGolden],
    *,
    test_case: Literal[True],
    trust_attachments: bool = False,
) -> "list[ConversationalTestCase]": ...
@overload
def to_deepeval(
    goldens: AnyGolden, *, test_case: Literal[False] = False, trust_attachments: bool = False
) -> "TheirGolden | TheirConversation": ...
@overload
def to_deepeval(
    goldens: AnyGolden, *, test_case: Literal[True], trust_attachments: bool = False
) -> "LLMTestCase | ConversationalTestCase": ...
@overload
def to_deepeval(
    goldens: Iterable[AnyGolden],
    *,
    test_case: Literal[False] = False,
    trust_attachments: bool = False,
) -> "list[TheirGolden] | list[TheirConversation]": ...
@overload
def to_deepeval(
    goldens: Iterable[AnyGolden], *, test_case: Literal[True], trust_attachments: bool = False
) -> "list[LLMTestCase] | list[ConversationalTestCase]": ...
@overload
def to_deepeval(
    goldens: object, *, test_case: bool = False, trust_attachments: bool = False
) -> object: ...
def to_deepeval(goldens: Any, *, test_case: bool = False, trust_attachments: bool = False) -> Any:
    """Convert one golden, or many, to DeepEval's goldens, or with `test_case` to its test cases.

    Unknown keys are in its attribute `extra`. What else DeepEval has no field for stays in the
    attribute `_goldenspec` of the object that it belongs to, where `from_deepeval` finds it.
    The result shares nothing with the argument. Its attachments can be opened from any working
    directory, and one that is out of bounds raises DatasetError, unless `trust_attachments`.
    """
    given = list(goldens) if (many := is_many(goldens)) else [goldens]
    theirs = ToDeepEval(test_case=test_case).run(for_deepeval(given, trust_attachments))
    return theirs if many else theirs[0]


@overload
def from_deepeval(
    objects: "Results", *, kind: type[Kind], goldens: Evaluated = None
) -> list[Kind]: ...
@overload
def from_deepeval(objects: "Results", *, goldens: Evaluated = None) -> list[AnyGolden]: ...
@overload
def from_deepeval(objects: "TestResult", *, goldens: Evaluated = None) -> AnyGolden: ...
@overload
def from_deepeval(objects: "Theirs", *, kind: type[Kind]) -> Kind: ...
@overload
def from_deepeval(objects: "Iterable[Theirs]", *, kind: type[Kind]) -> list[Kind]: ...
@overload
def from_deepeval(objects: "TheirGolden | LLMTestCase") -> Golden: ...
@overload
def from_deepeval(
    objects: "TheirConversation | ConversationalTestCase",
) -> ConversationalGolden: ...
@overload
def from_deepeval(objects: "Iterable[TheirGolden | LLMTestCase]") -> list[Golden]: ...
@overload
def from_deepeval(
    objects: "Iterable[TheirConversation | ConversationalTestCase]",
) -> list[ConversationalGolden]: ...
@overload
def from_deepeval(objects: "Iterable[Theirs]") -> list[AnyGolden]: ...
def from_deepeval(objects: Any, *, kind: Any = None, goldens: Evaluated = None) -> Any:
    """Convert one or many of DeepEval's goldens, test cases or results to goldenspec's goldens.

    A field that only DeepEval has, such as a test case's `tags`, becomes an unknown key, unless
    the subclass `kind` has such a field. With `goldens`, each result is joined to the golden that
    it came from, and so gets your own columns. What is returned shares nothing with the arguments.
    """
    objects = results_in(objects)
    given = list(objects) if (many := is_many(objects)) else [objects]
    with gc_paused():
        are_results = given and all(map(is_result, given))
        converted: list[Any] = as_in_a_file(given) if are_results else FromDeepEval().run(given)
        converted, folders = from_one_folder(converted)
        if are_results:
            converted = from_dicts(converted, layout=RUN_LAYOUT)
        sources = converted if are_results else given
        if goldens is not None:
            held: Any = getattr(goldens, "goldens", goldens)
            sources = goldens_of(as_made(converted), from_deepeval(list(held)))
            warn_of_lost_chunks(given, sources)
        named = cache(Folder)

        def folder_of(row: int) -> Folder:
            return named(folders.get(row) or origins.get(sources[row]) or os.curdir)

        converted = with_paths(converted, folder_of)
        if goldens is not None:
            converted = list(map(joined, sources, converted))
        converted = as_kind(converted, kind)
        for row, golden in with_placeholders(converted):
            # DeepEval's paths are from the working directory, but one of ours may have no folder.
            if row in folders or origins.get(sources[row]) or not isinstance(given[row], AnyGolden):
                origins.add(golden, folder_of(row).path)
    return converted if many else converted[0]


def loaded_to_deepeval(goldens: list[AnyGolden], *, test_case: bool = False) -> list[Any]:
    """`to_deepeval` for goldens that were just read, and that nothing else refers to."""
    theirs: list[Any] = ToDeepEval(test_case=test_case, copies=False).run(goldens)
    return theirs
