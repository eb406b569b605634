"""Finds rows that have one golden's id and another's question, as after a partial sort."""

from collections.abc import Sequence

from goldenspec.core import embedded
from goldenspec.datasets.fields import ROLES
from goldenspec.datasets.identity import ASKING_FIELDS, NONE, asked
from goldenspec.datasets.index import Index
from goldenspec.ops.update.changes import Changes, Row
from goldenspec.ops.update.respelling import is_respelled
from goldenspec.ops.update.values import Patcher
from goldenspec.problems import show


def list_misplaced(
    patcher: Patcher,
    index: Index,
    in_dataset: Sequence[int],
    sent: Changes | None,
    sent_rows: dict[int, Row],
    *,
    add: bool,
) -> set[int]:
    """Warn of the misplaced rows, and return their numbers.

    Only the fields that the file of changes has are compared.
    """
    given = patcher.changes
    fields = (ROLES[given.kind.kind].question, *ASKING_FIELDS)
    columns = {value.column.keys for row in given.rows for value in row.values + row.unread}
    places = [place for place, field in enumerate(fields) if (field,) in columns]
    if given.is_exact or 0 not in places:
        return set()
    names = [fields[place] for place in places]
    rows = {
        number: (row, asks)
        for number, row in zip(in_dataset, given.rows, strict=True)
        if number != NONE and row.id and (asks := _asks(row, names))[0]
        if row.record not in sent_rows or _asks(sent_rows[row.record], names) != asks
    }
    wanted = {asks for _, asks in rows.values()}
    taken = wanted.intersection(_asks(row, names) for row in (sent.rows if sent else ()))
    differing = []
    for number, golden, _ in index.find(range(len(index)) if rows else ()):
        whole = asked(golden)
        taken |= wanted & {own := tuple(whole[place] for place in places)}
        if number in rows and not is_respelled(list(own), list(rows[number][1])):
            differing.append((*rows[number], own[0]))
    misplaced = set()
    for row, asks, question in differing:
        # A reviewer who numbers a new row may hit the id of a golden that was not sent.
        may_be_new = row.record not in sent_rows if sent else add and not patcher.replaces
        if may_be_new and not is_respelled(question, asks[0]):
            option = "leave out --base" if sent else "take it with --overwrite"
            message = f"is that of {show(question)}; clear it if the row is new, or else {option}"
        elif asks in taken and not patcher.overwrite:
            message = (
                f"is that of {show(question)}, but the row asks what another golden does, as if "
                "the sheet was sorted without its ids; take it with --overwrite"
            )
        else:
            continue
        given.pass_over(row, "id", message)
        misplaced.add(row.record)
    return misplaced


def _asks(row: Row, fields: list[str]) -> tuple[str | None, ...]:
    """What a row asks in these fields, in the form that `asked` gives for a golden."""
    values = {value.column.keys: value.value for value in row.values + row.unread}
    texts = []
    for field in fields:
        value = values.get((field,))
        if field == "context" and type(items := embedded.unpacked(value)) is list:
            value = "|".join(map(str, items))
        texts.append(value if type(value) is str and value.strip() else None)
    return tuple(texts)
