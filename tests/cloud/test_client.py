"""Each call, when the service works."""

import asyncio
import copy

import pytest

import goldenspec as gs
from cloud.loopback import holding, replying
from goldenspec import ConversationalGolden, Golden
from goldenspec.cloud import Client, CloudError


def inputs(pulled):
    return [golden.input for golden in pulled.goldens]


def test_push_adds_and_returns_the_link(service, client):
    assert client.push("set", iter([Golden("a")])) == f"{service.url}/datasets/dataset-1"
    client.push("set", [Golden("b")])
    pulled = client.pull("set")
    assert (inputs(pulled), pulled.id, pulled.multi_turn) == (["a", "b"], "dataset-1", False)


def test_a_link_alone_is_a_success(service, client):
    service.faults = [replying(201, {"link": "there"})]
    assert client.push("set", [Golden("a")]) == "there"


def test_queued_goldens_are_unfinalized(client):
    client.queue("set", [ConversationalGolden("Chat", name="kept")])
    assert (client.pull("set").goldens, client.pull("set").multi_turn) == ([], True)
    assert client.pull("set", finalized=False).goldens[0].name == "kept"


def test_versions(service, client):
    client.push("set", [Golden("a")])
    version = client.create_version("set").version
    client.push("set", [Golden("latest")])
    client.push("set", [Golden("b")], version=version)
    [listed] = client.get_versions("set")
    assert (listed.version, listed.created_at) == (version, "2026-01-01T00:00:00Z")
    pulled = client.pull("set", version=version, public=True)
    assert (inputs(pulled), pulled.version) == (["a", "b"], version)
    assert service.requests[-1].target.endswith(f"?finalized=true&public=true&version={version}")


def test_delete(client):
    client.push("set", [Golden("a")])
    client.delete("set")
    with pytest.raises(CloudError, match='pull "set": HTTP 404: Dataset not found') as raised:
        client.pull("set")
    assert raised.value.status == 404


def test_a_golden_has_its_own_id_or_else_the_services(service, client):
    client.push("set", [Golden("a", id="mine"), Golden("b")])
    pulled = client.pull("set")
    service_ids = [golden["id"] for golden in service.goldens("set")]
    assert [golden.id for golden in pulled.goldens] == ["mine", service_ids[1]]
    assert list(map(pulled.service_id, pulled.goldens)) == service_ids


@pytest.mark.parametrize("own_id", [None, "twice"])
@pytest.mark.parametrize("fill_ids", [True, False])
def test_a_pulled_golden_is_updated_and_deleted_in_one_request(service, client, own_id, fill_ids):
    client.push("set", [Golden(text, id=own_id, name=text) for text in "abc"])
    _, second, third = client.pull("set", fill_ids=fill_ids).goldens
    second.input = "edited"
    before = copy.deepcopy(second)
    client.update_golden("set", second)
    client.delete_golden("set", third)
    assert [request.method for request in service.requests[2:]] == ["PUT", "DELETE"]
    assert second == before
    assert client.pull("set", fill_ids=False).goldens == [
        Golden("a", id=own_id, name="a"),
        Golden("edited", id=own_id, name="b"),
    ]


def test_ids_still_work_from_a_file_and_another_client(client, tmp_path):
    client.push("set", [Golden("a", id="mine"), Golden("b"), Golden("c", id="gone"), Golden("d")])
    gs.save(client.pull("set").goldens, tmp_path / "set.csv")
    *kept, gone, also_gone = gs.load(tmp_path / "set.csv")
    other = Client()
    for golden in kept:
        golden.comments = "seen"
        other.update_golden("set", golden, finalized=False)
    other.delete_golden("set", gone)
    other.delete_golden("set", also_gone.id)
    assert (client.pull("set").goldens, client.pull("set", finalized=False).goldens) == ([], kept)
    other.delete_golden("set", "mine")
    assert inputs(client.pull("set", finalized=False)) == ["b"]


def test_an_id_that_two_goldens_have_changes_neither(service, client):
    client.push("set", [Golden("a")])
    [golden] = Client().pull("set").goldens
    client.push("set", [golden])
    with pytest.raises(CloudError, match="2 goldens have the id"):
        client.delete_golden("set", golden.id)
    assert len(service.goldens("set")) == 2


@pytest.mark.parametrize("text", [".", "..", "a/../b", "a b?c#d", "%2F", "é\n", ":goldenId"])
def test_aliases_and_ids_are_escaped(service, client, text):
    client.push(text, [Golden("a"), Golden("b")])
    service.goldens(text)[0]["id"] = text
    client.delete_golden(text, text)
    assert inputs(client.pull(text)) == ["b"]
    for request in service.requests:
        assert {".", ".."}.isdisjoint(request.target.partition("?")[0].split("/"))


def test_dots_that_are_no_goldens_id_are_never_sent(service, client):
    client.push("set", [Golden("a")])
    with pytest.raises(CloudError, match="no golden has the id"):
        client.delete_golden("set", "..")
    assert "DELETE" not in [request.method for request in service.requests]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda client: client.delete(""), "not empty"),
        (lambda client: client.delete(None), "not empty"),
        (lambda client: client.pull("\ud800"), "not empty"),
        (lambda client: client.push("set", []), "no goldens"),
        (lambda client: client.delete_golden("set", ""), "without its id"),
        (lambda client: client.update_golden("set", Golden("a")), "without its id"),
        (lambda client: client.push("set", [Golden("a"), Golden(7)]), r"goldens\[1\].*wrong-type"),
        (lambda client: client.queue("set", [Golden("a"), ConversationalGolden("b")]), "mixed"),
        (lambda client: client.push("set", [{"input": "a"}]), "wrong-type"),
        (lambda client: Client(timeout=float("inf")), "timeout"),
    ],
)
def test_bad_arguments_send_nothing(service, client, call, message):
    with pytest.raises(ValueError, match=message):
        call(client)
    assert service.requests == []


def test_a_deprecated_endpoint_warns(service, client):
    service.faults = [replying(200, {"success": True, "deprecated": True})]
    with pytest.warns(FutureWarning, match="deprecated"):
        client.delete("set")


def test_the_client_works_inside_an_event_loop(service):
    async def pull():
        return Client().pull("set")

    service.faults = [holding(goldens=[{"input": "a"}])]
    assert inputs(asyncio.run(pull())) == ["a"]


def test_an_update_clears_the_fields_that_the_golden_no_longer_has(client):
    client.push("set", [Golden("a", id="q", source_file="a", custom_column_key_values={"a": "b"})])
    client.update_golden("set", Golden("a", id="q"))
    assert client.pull("set").goldens == [Golden("a", id="q")]
