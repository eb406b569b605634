"""promptfoo's tests. The expected output is in a grader, and each CSV column is a variable.

promptfoo acts on some text, which this module calls active. Variables and graders' values are
templates. A `$ref`, or any text that starts with file:// or package:, is loaded or run. So such
text in a golden is escaped, or put in a list, where promptfoo leaves it alone. Failing that, only
the patch holds it, and the patch is stored as escaped JSON.
"""

import re
from typing import Any

from goldenspec.core import Frame, fits, json_text
from goldenspec.core.columns import Column
from goldenspec.layouts import names, promptfoo_csv, values
from goldenspec.layouts.messages import Record

_ANSWER_GRADERS = ("equals", "similar", "factuality")  # their value is the right answer
_ONE_TEST = {"disableVarExpansion": True}  # or promptfoo would make a test of each item of a list
_VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")
# What promptfoo acts on as it loads a file, even in a list.
_ACTIVE_IN_LIST = re.compile(r"\Afile://|\{\{.*\benv\b", re.DOTALL)
_LOADERS = ("file://", "package:")
_TEMPLATE_MARK = re.compile(r"\{[{%#]|#\}")
_STARTS_MARK = re.compile(r"\{|#(?=\})")
_ESCAPE = re.compile(r'\{\{ "([{#]?)" \}\}')
_MARK_IN_JSON = re.compile(r"(?<=\{)[{%#]|#(?=\})")
_ACTIVE_KEYS = ("provider", "providers", "prompts", "options", "assertScoringFunction")


def escape(text: str) -> str:
    """A template that promptfoo renders as this text."""
    if ("{" in text or "#" in text) and _TEMPLATE_MARK.search(text):
        text = _STARTS_MARK.sub(r'{{ "\g<0>" }}', text)
    return '{{ "" }}' * text.startswith(_LOADERS) + text


def unescape(template: str) -> str:
    """The text that `escape` made this from, or else the template as it is."""
    if "{{" not in template:
        return template
    text = _ESCAPE.sub(r"\1", template)
    return text if escape(text) == template else template


def finish(record: Record, golden: Record) -> Record:
    """Put the answer among the graders, and leave out what promptfoo would act on."""
    is_new = type(golden.get("vars")) is not dict
    if is_new and not record.get("assert"):  # the golden is not from promptfoo
        record = {key: value for key, value in record.items() if key not in _ACTIVE_KEYS}
    metadata, answer = record.pop("metadata", {}), record.pop("expected_output", None)
    _write_variables(record, golden, is_new=is_new)
    if graders := _with_answer(record.get("assert", []), answer, record["vars"]):
        record["assert"] = graders
    elif record.get("assert"):
        del record["assert"]
    if "assert" not in golden and any(key.startswith("__") for key in golden):
        columns = promptfoo_csv.test_keys(golden)  # of a CSV file that was read as goldens
        graders = columns.pop("assert", [])
        if graders := graders if answer is None else _with_answer(graders, answer, record["vars"]):
            record["assert"] = graders
        record = columns | record
        metadata = record.pop("metadata", {}) | metadata
    output = golden.get("providerOutput")  # reading keeps this key if it was not plain text
    if output and values.fit_text("actual_output", output, False) == golden.get("actual_output"):
        record["providerOutput"] = output
    for key in ("description", "providerOutput"):
        if is_active(record.get(key)):
            del record[key]
    if metadata := {key: value for key, value in metadata.items() if not is_active({key: value})}:
        record["metadata"] = metadata
    return record


def caveats(record: Record, golden: Record) -> list[str]:
    is_escaped = record["vars"].get("question") == escape(golden["input"]) != golden["input"]
    is_blank = record.get("providerOutput") == ""  # promptfoo then calls the model
    return ["input, except in a text prompt"] * is_escaped + ["actual_output"] * is_blank


def guard(patch: Any) -> Any:
    if not is_active(patch):
        return patch
    return _MARK_IN_JSON.sub(
        lambda mark: f"\\u{ord(mark[0]):04x}", json_text.encode(patch).decode()
    )


def expand(records: list[Record]) -> list[tuple[int, Record]]:
    """The tests, each with its row. As in promptfoo, a list of inputs makes one test for each."""
    tests = []
    for row, record in enumerate(records):
        variables, options = record.get("vars"), record.get("options")
        has_list = type(variables) is dict and list in map(type, variables.values())
        key = _input_variable(record["vars"]) if has_list else None
        is_one = type(options) is dict and options.get("disableVarExpansion")
        inputs = None if is_one or key is None else record["vars"][key]
        if type(inputs) is list and len(inputs) > 1 and type(inputs[0]) is str:
            each = (record | {"vars": record["vars"] | {key: one}} for one in inputs)
            tests += [(row, json_text.decode(json_text.encode(test))) for test in each]
        else:
            tests.append((row, record))
    return tests


def prepare(frame: Frame) -> dict[str, Column]:
    """Give the records `vars` and an `expected_output`.

    Variables, graders and options are kept as unknown keys, unless writing would make them again.
    """
    _read_columns(frame)
    answers: Column = []
    kept: Column = []
    spare: dict[str, list[int]] = {"assert": [], "options": []}
    for number, row in enumerate(frame.rows()):
        variables, graders = row.get("vars"), row.get("assert")
        answers.append(row.get("expected_output", answer := _answer(graders, variables)))
        is_one_test = row.get("options") == _ONE_TEST
        has_settings = any(k in row for k in _ACTIVE_KEYS if not (k == "options" and is_one_test))
        text = _our_input(variables, is_one_test) if graders or not has_settings else None
        kept.append(variables if text is None else None)
        if text is not None:
            row["vars"]["question"] = escape(text)
            row["vars"].pop("query", None)
            spare["options"] += [number] * is_one_test
            if type(answer) is str and graders == [_equals(answer)] and not has_settings:
                spare["assert"].append(number)
    for key, numbers in spare.items():
        if numbers:
            frame.drop(key, numbers)
    frame.put("expected_output", answers)
    return {"vars": kept}


def _our_input(variables: Any, is_one_test: bool) -> str | None:
    """The input, if writing it and the context would give exactly these variables. Else None."""
    match variables:
        case {"question": str(escaped)} if len(variables) == 1 and not is_one_test:
            return text if escape(text := unescape(escaped)) == escaped else None
        case {"question": str(given) | [str(given)]}:
            text = unescape(given) if type(variables["question"]) is str else given
            golden = {"input": text, "context": values.fit_passages(variables.get("context"))}
            record: Record = {"vars": {"question": escape(text)}}
            if fits(golden["context"], list[str] | None):
                _write_variables(record, golden, is_new=True)
                return (
                    text
                    if (record["vars"], "options" in record) == (variables, is_one_test)
                    else None
                )
    return None


def _read_columns(frame: Frame) -> None:
    """Give the rows of a CSV file the keys of tests."""
    gathered = [_columns(row, is_table=bool(frame.header_line)) for row in frame.rows()]
    for key in set[str]().union(*gathered):
        frame.drop(key, [row for row, columns in enumerate(gathered) if key in columns])
    if any(gathered):
        given = frame.take("vars") if "vars" in frame.keys() else [None] * frame.size  # noqa: SIM118
        frame.put("vars", [columns or own for columns, own in zip(gathered, given, strict=True)])
    if columns := list(filter(promptfoo_csv.is_test_column, frame.keys())):
        tests = [promptfoo_csv.test_keys(row) | row for row in frame.rows()]
        for key in ("assert", "options", "metadata", "threshold"):
            frame.put(key, [test.get(key) for test in tests])
        for key in columns:
            frame.take(key)


def _equals(answer: str) -> Record:
    return {"type": "equals", "value": escape(answer)}


def _input_variable(variables: Record) -> str | None:
    return next(iter(variables)) if len(variables) == 1 else values.inner_key(variables, "input")


def _columns(record: Record, *, is_table: bool) -> Record:
    """A record with no `vars` has a variable under each key, as a row of promptfoo's CSV does."""
    if "vars" in record:
        return {}
    own = () if is_table else (*_ACTIVE_KEYS, "description", "assert", "metadata", "threshold")
    return {key: value for key, value in record.items() if not (key in own or key.startswith("__"))}


def _write_variables(record: Record, golden: Record, *, is_new: bool) -> None:
    """Write the input and the context as variables. The context graders also need `query`."""
    variables, text = dict(record["vars"]), golden["input"]
    context = golden.get("context")
    if not is_new and values.fit_passages(variables.get("context")) == context:
        return
    variables.pop("context", None)
    if is_new and is_active(text) and not _ACTIVE_IN_LIST.search(text):
        variables["question"] = [text]
    if context and not any(map(_ACTIVE_IN_LIST.search, context)):
        is_text = len(context) == 1 and not is_active(context[0]) and values.is_one_item(context[0])
        variables["context"] = context[0] if is_text else context
        variables.setdefault("query", escape(text))
    if any(type(variables.get(key)) is list for key in ("context", "question" * is_new)):
        record["options"] = record.get("options", {}) | _ONE_TEST
    record["vars"] = variables


def _answer(graders: Any, variables: Any) -> Any:
    """The expected output: a grader's value, or else the one variable named like an answer."""
    variables = variables if type(variables) is dict else {}
    if grader := _answer_grader(graders, variables):
        return _rendered(grader["value"], variables)
    named = [value for key, value in variables.items() if names.is_sure_answer(key)]
    return named[0] if len(named) == 1 and type(named[0]) in (str, int, float) else None


def _answer_grader(graders: Any, variables: Record) -> Record | None:
    objects = [g for g in graders if type(g) is dict] if type(graders) is list else []
    for kind in _ANSWER_GRADERS:
        for grader in objects:
            if grader.get("type") == kind and _rendered(grader.get("value"), variables) is not None:
                return grader
    return None


def _rendered(value: Any, variables: Record) -> Any:
    """A grader's value as promptfoo gives it, or None if that takes more than variables."""
    if type(value) is not str:
        return value if type(value) in (int, float) else None
    if escape(text := unescape(value)) == value:
        return text
    parts = _VARIABLE.split(value)
    filled = [variables.get(part) if index % 2 else part for index, part in enumerate(parts)]
    if any(type(part) not in (str, int, float) for part in filled) or is_active(parts[::2]):
        return None
    texts = list(map(str, filled))
    return None if any(text.startswith(_LOADERS) for text in texts) else "".join(texts)


def _with_answer(graders: list[Record], answer: str | None, variables: Record) -> list[Record]:
    holder, found = _answer_grader(graders, variables), _answer(graders, variables)
    if answer is None:
        return [grader for grader in graders if grader is not holder]
    if found is not None and str(found) == answer:
        return graders
    if holder is None:
        return [*graders, _equals(answer)]
    return [
        grader | {"value": escape(answer)} if grader is holder else grader for grader in graders
    ]


def is_active(value: Any) -> bool:
    if type(value) is dict:
        return "$ref" in value or any(map(is_active, value.values()))
    if type(value) is list:
        return any(map(is_active, value))
    return type(value) is str and escape(value) != value
