"""The keys that tell a dataset from a tool's settings, in a file whose job is not known."""

from functools import cache

from goldenspec.layouts import names
from goldenspec.layouts.names import normalize

# Settings, manifests and translations use these words too.
_COMMON_WORDS = (
    *("q", "query", "queries", "prompt", "prompts", "inputs", "instruction", "problem", "request"),
    *("a", "completion", "output", "target", "targets", "reference", "references", "gt", "gold"),
    *("user_prompt", "user_message", "prompt_text", "query_text", "input_text", "questions"),
)
_OTHER_SIGNS_OF_ANSWERS = (
    *("expected_output", "expected_outcome", "expected_tools", "expected_response", "turns"),
    *("actual_output", "retrieval_context", "retrieved_contexts", "user_description"),
)


@cache
def _sure(*groups: tuple[str, ...]) -> frozenset[str]:
    words = (word for group in groups for word in group)
    return frozenset(map(normalize, words)) - frozenset(map(normalize, _COMMON_WORDS))


def has_tests_or_messages(keys: set[str]) -> bool:
    """Whether the keys are those of promptfoo's tests, or of a chat."""
    if "hosts" in keys:  # an Ansible playbook has "vars" and "assert" too
        return False
    return keys >= {"role", "content"} or ("vars" in keys and bool(keys & {"assert", "tests"}))


def is_sure_question(key: str) -> bool:
    return normalize(key) in _sure(names.QUESTIONS, ("eval_cases", "eval_id"))


def is_sure_answer(key: str) -> bool:
    return normalize(key) in _sure(names.TRUTHS, names.ANSWERS, _OTHER_SIGNS_OF_ANSWERS)
