"""The rule of reading: a file's plan comes from its names and their JSON types, and nothing else.

So the order of the records cannot change it, and neither can what a text says.
"""

import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase, translate
from functools import lru_cache
from typing import Any, NamedTuple

from goldenspec.core import Doubt, Frame
from goldenspec.core.columns import Column, of_type
from goldenspec.core.shapes import KINDS, MULTI_TURN, SINGLE_TURN, field_named
from goldenspec.layouts import names
from goldenspec.layouts.messages import is_chat
from goldenspec.layouts.names import is_among, normalize
from goldenspec.layouts.patches import Patch
from goldenspec.layouts.renaming import has_name
from goldenspec.layouts.tables import CHAT, PLAIN, TABLES, Prepare, Table
from goldenspec.layouts.values import TEXT_FIELDS
from goldenspec.problems import show, show_all

_TYPES = {str: "text", int: "number", float: "number", bool: "flag", dict: "object"}
_FOR_CHATS = {"input": "turns", "expected_output": "expected_outcome"}


class Plan(NamedTuple):
    """How to read records. Of a field's `sources`, the first that a record has gives its value."""

    layout: str
    sources: Mapping[str, tuple[str, ...]]
    is_chat: bool = False
    prepare: Prepare | None = None

    @property
    def only_renames(self) -> bool:
        """Whether a value that has its field's type is taken as it is."""
        table = TABLES[self.layout]
        return not (self.is_chat or self.prepare or table.expand or table.escapes)

    def everyday_names(self) -> dict[str, str]:
        """The sources that neither the tool's table nor a field's own name accounts for."""
        table = TABLES[self.layout]
        own = {normalize(path) for paths in table.fields.values() for path in paths}
        return {
            field: paths[0]
            for field, paths in self.sources.items()
            if normalize(paths[0]) not in (*own, normalize(field))
        }


class Names(NamedTuple):
    """All that a plan may depend on."""

    types: Mapping[str, frozenset[str]] = {}  # by each known key or `key.member`
    layouts: frozenset[str] = frozenset()  # the layouts that the records' patches name
    is_single_turn: bool = False  # whether a patch says that the records are single-turn

    def including(self, other: "Names") -> "Names":
        types = {
            name: self.types.get(name, frozenset()) | other.types.get(name, frozenset())
            for name in (*self.types, *other.types)
        }
        return Names(
            types, self.layouts | other.layouts, self.is_single_turn or other.is_single_turn
        )


def names_in(frame: Frame, patches: list[Patch | None], mapped: Iterable[str]) -> Names:
    """The known names in a batch, with their types. A key counts even if it is always blank."""
    types = {}
    for key in filter(_is_known, frame.keys()):
        types[key] = _types(values := frame.peek(key))
        if "object" in types[key]:
            members = {f"{key}.{name}" for name in set[str]().union(*of_type(dict, values))}
            types |= dict.fromkeys(sorted(filter(_is_known, members)), frozenset())
    types |= {name: types.get(name, frozenset()) for name in mapped if has_name(frame, name)}
    stored = list(filter(None, patches))
    if stored:  # `take_patches` removes a metadata that held only the patch
        types.setdefault("metadata", frozenset())
    layouts = frozenset(patch.layout for patch in stored if patch.layout)
    return Names(types, layouts, any(patch.single_turn for patch in stored))


def choose(found: Names, layout: str | None, columns: Mapping[str, str]) -> Plan:
    """The plan, which has no input if no name gives one. Raises Doubt if two plans fit."""
    return _choose(tuple(found.types.items()), *found[1:], layout, tuple(columns.items()))


@lru_cache(maxsize=256)
def _choose(
    types: tuple[tuple[str, frozenset[str]], ...],
    layouts: frozenset[str],
    is_single_turn: bool,
    layout: str | None,
    mapped: tuple[tuple[str, str], ...],
) -> Plan:
    found, columns = Names(dict(types), layouts, is_single_turn), dict(mapped)
    tables = [TABLES[layout]] if layout else _fitting_tables(found)
    first, *others = (_plan(table, found, columns) for table in tables)
    if any(other._replace(layout=first.layout) != first for other in others):
        message = f"the records fit the layouts {show_all(table.name for table in tables)}"
        raise Doubt("ambiguous", message, [{"layout": table.name} for table in tables])
    return first


def require_same_reading(earlier: Plan, before: Names, plan: Plan) -> None:
    """Raise Doubt if the new plan would have read the earlier records differently.

    A name that first appears late in the file may only fill a field that had no source.
    """
    changed = [
        field
        for field in {**earlier.sources, **plan.sources}
        if (old := earlier.sources.get(field, ()))
        != tuple(path for path in plan.sources.get(field, ()) if path in (*before.types, *old))
    ]
    if changed:
        each = ({f: p.sources[f][0] for f in changed if f in p.sources} for p in (plan, earlier))
        message = f"a name that first appears here would change which gives {changed[0]}"
        raise Doubt("ambiguous", message, [{"columns": columns} for columns in each if columns])
    # Layouts differ in what they make of an input or an answer that is not text.
    paths = (path for field in TEXT_FIELDS for path in earlier.sources.get(field, ()))
    are_texts = all(before.types.get(path, frozenset()) <= {"text", "chat"} for path in paths)
    is_same = (earlier.is_chat, earlier.prepare) == (plan.is_chat, plan.prepare)
    if not (is_same and (are_texts or earlier.layout == plan.layout)):
        message = f"the records so far were read as {earlier.layout}, and this one does not fit"
        raise Doubt("ambiguous", message, [{"layout": plan.layout}])


def _types(values: Column) -> frozenset[str]:
    classes = set(map(type, values))
    found = {_TYPES[each] for each in classes if each in _TYPES}
    if list in classes:
        found |= {_kind_of_list(value) for value in values if type(value) is list and value}
    return frozenset(found)


def _kind_of_list(value: list[Any]) -> str:
    if is_chat(value):
        return "chat"
    return "texts" if type(value[0]) is str else "objects" if type(value[0]) is dict else "list"


_PATHS = {path for table in TABLES.values() for paths in table.fields.values() for path in paths}
_MARKS = {mark for table in TABLES.values() for marks in table.marks for mark in marks.split()}
_TOOL_KEY = re.compile(
    "|".join(translate(normalize(name.removesuffix(".*"))) for name in _PATHS | _MARKS)
)


@lru_cache(maxsize=4096)
def _is_known(key: str) -> bool:
    return (
        names.may_be_input_key(key)
        or names.may_answer(key)
        or is_among(key, ("b", *names.CHOICE_MARKS))
        or any(is_among(key, others) for others in names.OTHER_FIELDS.values())
        or any(field_named(kind, key) for kind in KINDS)
        or _TOOL_KEY.fullmatch(normalize(key)) is not None
    )


def _fitting_tables(found: Names) -> list[Table]:
    if named := [table for name, table in TABLES.items() if name in found.layouts]:
        return named
    if found.is_single_turn:
        return [CHAT]
    objects = (f"{key}.*" for key, types in found.types.items() if "object" in types)
    return _by_marks((*found.types, *objects))


def _by_marks(keys: tuple[str, ...]) -> list[Table]:
    """The tables with the longest mark that fits, or else the plain one."""
    normal = list(map(normalize, keys))

    def has(pattern: str) -> bool:
        if pattern.startswith(("__", "expectedOutput")):  # only this exact spelling is a mark
            return any(fnmatchcase(key, pattern) for key in keys)
        return any(fnmatchcase(key, normalize(pattern)) for key in normal)

    scores = {
        name: max((len(m.split()) for m in table.marks if all(map(has, m.split()))), default=0)
        for name, table in TABLES.items()
    }
    most = max(scores.values())
    return [TABLES[name] for name, score in scores.items() if score == most > 0] or [PLAIN]


def _plan(table: Table, found: Names, columns: Mapping[str, str]) -> Plan:
    """Choose the sources of each field.

    The user's map comes first, then the tool's names, the field's own name, and everyday names.
    """
    types, by_spelling = (
        found.types,
        {normalize(name): name for name in sorted(found.types, key=lambda n: bool(found.types[n]))},
    )
    # One map may serve several files, so it is ignored where this file lacks the name.
    columns = {field: name for field, name in columns.items() if name in types or table.variables}
    taken = set(map(normalize, columns.values()))
    sources = {field: table.paths_for(name) for field, name in columns.items()}
    given = {*sources, *(field for field, same in _FOR_CHATS.items() if same in sources)}
    for field, paths in table.fields.items():
        seen = paths if table.prepare else (by_spelling.get(normalize(path)) for path in paths)
        if field not in given and (own := [p for p in seen if p and normalize(p) not in taken]):
            sources[field] = tuple(own)
    given |= sources.keys()
    taken |= {normalize(path.partition(".")[0]) for paths in sources.values() for path in paths}
    taken |= set(map(normalize, columns))
    free = {k: types[k] for k in sorted(types) if normalize(k) not in taken and "." not in k}

    if "input" not in given and (table is PLAIN or "scenario" in given):
        questions = _questions(free, only_chats="scenario" in given)
        if not (questions or "scenario" in given):  # a name may be mapped and be the input too
            questions = _questions({k: types[k] for k in types if "." not in k}, only_chats=False)
        sources |= _only("input", questions)
        free = {key: each for key, each in free.items() if key not in questions}
    question = sources.get("input", ("",))[0]
    if normalize(question) != "q" or "b" in by_spelling:
        # "A" is the answer only beside "Q". Otherwise it is the first of several choices.
        free = {key: each for key, each in free.items() if normalize(key) != "a"}
    chosen = normalize(sources.get("expected_output", ("",))[0])
    sources |= _answers(free, given, by_spelling.get(chosen, ""), columns.values())
    for field, others in names.OTHER_FIELDS.items():
        keys = _named(free, (field,)) or _named(free, others)
        if field not in given and len(keys) == 1:
            sources[field] = (keys[0],)

    answer = sources.get("expected_output", ("",))[0]
    # A list beside turns has an answer for each of them.
    has_one_answer = answer and not (is_among(question, ("turns",)) and _is_list(answer, types))
    has_turns = "chat" in types.get(by_spelling.get(normalize(question), ""), ())
    is_conversation = bool(sources.keys() & {"scenario", "turns"}) or (
        (has_turns or is_among(question, ("turns",)) or table.has_only_chats)
        and (table.keeps_chats or not has_one_answer)
        and not found.is_single_turn
    )
    is_conversation |= not question and bool(_named(free, ("scenario",)))
    if found.is_single_turn and question:
        sources["expected_output"] = (question,)
    kind = MULTI_TURN if is_conversation else SINGLE_TURN
    if is_conversation:
        sources = {_FOR_CHATS.get(field, field): paths for field, paths in sources.items()}
    sources = {f: paths for f, paths in sources.items() if f in kind.fields or f in columns}
    for key in free:
        if (own_field := field_named(kind, key)) and own_field.name not in given:
            sources.setdefault(own_field.name, (key,))
    layout = CHAT.name if table is PLAIN and "turns" in sources else table.name
    return Plan(layout, sources, is_conversation, table.prepare)


def _named(types: Mapping[str, frozenset[str]], wanted: tuple[str, ...]) -> list[str]:
    return [key for key in types if is_among(key, wanted)]


def _is_list(key: str, types: Mapping[str, frozenset[str]]) -> bool:
    return "texts" in types.get(key, ()) and not names.lists_alternatives(key)


def _questions(types: Mapping[str, frozenset[str]], *, only_chats: bool) -> list[str]:
    """The keys that may be the input.

    A number under a name such as "question" is a count or an id, and a list is several questions.
    """
    chats = [key for key in _named(types, names.CHATS) if "chat" in types[key]]
    turns = _named(types, ("turns",))  # MT-Bench has only the user's side, as a list of texts
    if only_chats:
        return turns or chats
    may_be = {
        key: each
        for key, each in types.items()
        if each != {"number"}
        and each.isdisjoint(("texts", "objects", "list"))
        and not ("object" in each and is_among(key, names.PLURALS))
    }
    own = [key for key in _named(types, ("input",)) if types[key]]
    others = [key for key in may_be if names.is_other_question(key)]
    texts = sorted(_named(may_be, names.QUESTIONS), key=names.is_sure_question, reverse=True)
    return own or texts + chats or turns or others


def _answers(
    types: Mapping[str, frozenset[str]], given: set[str], chosen: str, mapped: Iterable[str]
) -> dict[str, tuple[str, ...]]:
    """The sources of the expected and the actual output.

    An "answer" is the expected output. Beside a name such as "ground_truth", it is the actual one.
    """
    answers = _named(types, names.ANSWERS)
    lists = [key for key in answers if types[key] & {"texts", "objects", "list"}]
    truths = _named(types, ("expected_output",)) or [
        key
        for key in _named(types, names.TRUTHS)
        if not (_is_reference(key) and types[key] & {"objects"})  # these are citations
    ]
    # A "reference" is often the document that the answer comes from, and an object is often a check
    # on the answer. So neither shows that an "answer" beside it is the actual output.
    may_cite = all(_is_reference(key) or "object" in types[key] for key in truths)
    has_truth = not may_cite or any(
        is_among(name, names.TRUTHS) and (name == chosen or not _is_reference(name))
        for name in (chosen, *mapped)
    )
    sources = {}
    if "expected_output" not in given:
        marks = _named(types, names.CHOICE_MARKS) if lists else []
        sources = _only("expected_output", truths if has_truth else marks + answers + truths)
    if has_truth and len(answers) == 1 and not lists and "actual_output" not in given:
        sources["actual_output"] = (answers[0],)
    return sources


def _is_reference(key: str) -> bool:
    return is_among(key, ("reference", "references"))


def _only(field: str, keys: list[str]) -> dict[str, tuple[str, ...]]:
    if len(keys) > 1:
        message = f"{field} may be {' or '.join(map(show, keys))}"
        raise Doubt("ambiguous", message, [{"columns": {field: key}} for key in keys])
    return {field: (keys[0],)} if keys else {}
