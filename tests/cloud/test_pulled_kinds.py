"""A subclass's own fields survive a push and a pull."""

import pytest

import goldenspec as gs
from goldenspec.cloud import CloudError


class Ticket(gs.Golden):
    priority: int | None = None


class Call(gs.ConversationalGolden):
    priority: int | None = None


@pytest.mark.parametrize("kind", [Ticket, Call])
def test_push_pull_and_update(client, kind):
    client.push("set", [kind("a", id="1", priority=2)])
    assert client.pull("set").goldens[0].extra == {"priority": 2}
    [golden] = client.pull("set", kind=kind).goldens
    assert golden == kind("a", id="1", priority=2)
    golden.priority = 3
    client.update_golden("set", golden)
    dataset = gs.EvaluationDataset(kind=kind)
    dataset.pull("set")
    assert dataset.goldens == [kind("a", id="1", priority=3)]


def test_the_other_kind_is_refused(client):
    client.push("set", [Call("a")])
    with pytest.raises(CloudError, match=r"goldens\[0\]: error\[mixed-kinds\]"):
        client.pull("set", kind=Ticket)
