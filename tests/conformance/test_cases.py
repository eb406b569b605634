"""The cases are well formed, cover the SPEC, and are passed by our codecs."""

import hashlib
import json
import re

import msgspec
import pytest
from jsonschema import Draft202012Validator

import goldenspec as gs
from goldenspec.conformance import adapter
from goldenspec.conformance.cases import SUITE, VERSION, load_cases, load_suite, rule_texts
from goldenspec.conformance.protocol import Rejection
from goldenspec.conformance.recipes import Repeat, join
from goldenspec.conformance.reports import text_report
from goldenspec.conformance.runner import Run, ask_function, grade
from support import ROOT, load_schema

CASES = load_suite()
SPEC = (ROOT / "SPEC.md").read_text(encoding="utf-8")
METADATA = Draft202012Validator(json.loads((SUITE / "case.schema.json").read_bytes()))
# The cases of each version of the suite. An entry stays as it is once that version is released.
DIGESTS = {
    "2": "3bf066e2cb8d6553",
    "3": "ec3fec18ef6cf992",
    "4": "cf21a4e829f85995",
    "5": "4910c314e9a64228",
}
RULE_ID = re.compile(r"^- \*\*(\S+)\*\*", re.MULTILINE)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.id)
def test_our_codecs_pass(case):
    results = grade([case], ask_function(adapter.answer, [case]))
    assert results[0].status == "passed", text_report(Run(results, CASES, [case]))


@pytest.mark.filterwarnings("ignore::goldenspec.DatasetWarning")
def test_loading_refuses_what_validation_does():
    """The adapter takes its problems from `validate`."""
    for case in CASES:
        if case.operation == "read" and case.expect.error:
            with pytest.raises(gs.DatasetError) as refusal:
                gs.loads(case.input, format=case.format, layout="goldenspec")
            first = refusal.value.problems[0]
            assert Rejection(first.code, first.line) == case.expect.error, case.id


def test_every_rule_has_a_case_and_every_case_a_rule():
    assert set(RULE_ID.findall(SPEC)) == set(rule_texts())
    of_a_level = SPEC.partition("## 12. Attachments")[0]
    assert {case.rule for case in CASES} == set(RULE_ID.findall(of_a_level))


def test_a_case_is_at_the_level_of_its_rule():
    tolerated = set(RULE_ID.findall(SPEC.partition("## 8. The tolerated level")[2]))
    levels = {case.id: "tolerated" if case.rule in tolerated else "core" for case in CASES}
    assert {case.id: case.level for case in CASES} == levels


def test_no_core_input_needs_the_tolerated_level():
    advice = {case.warning for case in CASES if case.rule.startswith("warn.")}
    valid = [case for case in CASES if case.level == "core" and case.expect.records is not None]
    for case in valid:
        assert set(adapter.answer("read", case.format, case.input).warnings) <= advice, case.id


def test_the_cases_use_the_codes_of_the_spec():
    errors = set(re.findall(r"^\| `([a-z-]+)` \|", SPEC.partition("| Error |")[2], re.MULTILINE))
    beyond_the_protocol = {"unknown-format", "invalid-file", "invalid-yaml"}
    expected = {case.expect.error.code for case in CASES if case.expect.error}
    assert expected == errors - beyond_the_protocol
    warnings = set(re.findall(r"\(`([a-z-]+)`\)", SPEC)) - errors - {"question"}
    assert {case.warning for case in CASES if case.warning} == warnings


def test_the_suite_is_large_and_covers_every_combination():
    assert len(CASES) >= 300
    core = [case for case in CASES if case.level == "core"]
    assert len({(case.operation, case.format, case.expect.error is None) for case in core}) == 12


def test_every_file_belongs_to_one_case():
    names = {name for case in load_cases() for name in (f"{case.id}.case.json", case.input_name)}
    files = set(SUITE.glob("[!_]*/*/*")) - set(SUITE.glob("*/*/*.recipe.json"))
    assert files == {SUITE / name for name in names}
    assert len({case.id for case in CASES}) == len(CASES)


def test_the_version_changes_with_the_cases():
    digest = hashlib.sha256(msgspec.json.encode(CASES)).hexdigest()[:16]
    advice = f"Raise conformance/VERSION, and add it to DIGESTS with {digest}"
    assert DIGESTS.get(VERSION) == digest, advice


def test_a_recipe_repeats_its_parts_with_a_counter():
    assert join(["[", Repeat("<n>:<n>,", 3), Repeat("ab", 2), "<n>"]) == b"[1:1,2:2,3:3,abab<n>"


def test_no_two_cases_ask_the_same():
    asked = {}
    for case in CASES:
        assert asked.setdefault((case.operation, case.format, case.input), case.id) == case.id


def test_metadata_passes_its_schema():
    METADATA.check_schema(METADATA.schema)
    files = SUITE.glob("*/*/*.case.json")
    assert [path for path in files if not METADATA.is_valid(json.loads(path.read_bytes()))] == []


@pytest.mark.parametrize(
    "change",
    [
        {"expect": {}},
        {"expect": {"text": ""}},
        {"expect": {"error": {"code": "wrong-type"}}},
        {"expect": {"records": [], "error": {"code": "wrong-type", "line": 1}}},
        {"operation": "write"},
        {"format": "yaml"},
        {"note": "unknown"},
    ],
)
def test_the_schema_rejects_faulty_metadata(change):
    valid = {"rule": "json.array", "operation": "read", "format": "json", "expect": {"records": []}}
    assert METADATA.is_valid(valid)
    assert not METADATA.is_valid(valid | change)


def test_expected_records_pass_the_dataset_schema():
    dataset = Draft202012Validator(load_schema("dataset"))
    read = [case for case in load_cases() if case.expect.records is not None]
    assert [case.id for case in read if not dataset.is_valid(case.expect.records)] == []
