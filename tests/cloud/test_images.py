"""Images travel in imagesMapping, and no file that a dataset names is read."""

import base64
import json
import warnings
from functools import partial

import pytest
from click.testing import CliRunner

import goldenspec as gs
from cloud.loopback import holding
from goldenspec import dropin
from goldenspec.cli import goldenspec as cli
from goldenspec.cloud import Client
from support import PNG, assert_same

REMOTE = {"url": "https://example.com/a.png", "local": False}
INLINE = {"dataBase64": "AA==", "mimeType": "image/png"}


@pytest.fixture
def image_class():
    return pytest.importorskip("deepeval.test_case").MLLMImage


@pytest.mark.parametrize("key", ["imagesMapping", "images_mapping"])
@pytest.mark.parametrize("image", [REMOTE, INLINE])
def test_a_goldens_own_images_are_sent_and_come_back(service, client, key, image):
    goldens = [gs.Golden("[DEEPEVAL:IMAGE:a]", extra={key: {"a": image}})]
    client.push("set", goldens)
    assert service.goldens("set")[0]["imagesMapping"] == {"a": image | {"_id": "a"}}
    assert_same(client.pull("set", fill_ids=False).goldens, goldens)


@pytest.mark.parametrize("key", ["imagesMapping", "images_mapping"])
def test_an_image_changed_on_the_service_wins(service, client, key):
    client.push("set", [gs.Golden("[DEEPEVAL:IMAGE:a]", extra={key: {"a": INLINE}})])
    service.goldens("set")[0]["imagesMapping"] = {"a": REMOTE}
    assert client.pull("set").goldens[0].extra == {key: {"a": REMOTE}}


def test_push_queue_and_update_send_an_image_made_with_deepeval(service, image_class):
    image = image_class(**INLINE)
    dataset = dropin.EvaluationDataset([gs.Golden(f"What is {image}?")])
    dataset.push("set")
    dataset.queue("set", dataset.goldens)
    dataset.push("other")
    dataset.pull("other")
    second = image_class(**INLINE)
    dataset.goldens[0].expected_output = f"Like {second}"
    dataset.update_golden(dataset.goldens[0])
    first_sent, second_sent = ({each._id: INLINE | {"_id": each._id}} for each in (image, second))
    assert [golden["imagesMapping"] for golden in service.goldens("set")] == [first_sent] * 2
    assert service.goldens("other")[0]["imagesMapping"] == first_sent | second_sent


def test_a_file_that_a_dataset_names_is_never_sent(service, client, image_class, tmp_path):
    private = tmp_path / "private.png"
    private.write_bytes(b"not for the service")
    text = f"[DEEPEVAL:IMAGE:{private}] [DEEPEVAL:PDF:{private.as_uri()}] [DEEPEVAL:IMAGE:a]"
    golden = gs.Golden(text, extra={"imagesMapping": {"a": {"url": str(private), "local": True}}})
    with pytest.warns(gs.DatasetWarning, match="stays behind"):
        client.push("set", [golden])
    image_class.parse_multimodal_string(text.rpartition(" ")[0])  # as an evaluation does
    with pytest.warns(gs.DatasetWarning, match="stays behind"):
        client.push("set", [golden])
    assert [list(stored["imagesMapping"]) for stored in service.goldens("set")] == [["a"], ["a"]]
    assert base64.b64encode(private.read_bytes()).decode() not in json.dumps(service.goldens("set"))


@pytest.mark.parametrize("as_cases", [False, True])
def test_deepeval_resolves_a_pulled_image(service, image_class, as_cases):
    image_id = f"pulled-{as_cases}"
    record = {"input": f"[DEEPEVAL:IMAGE:{image_id}]", "imagesMapping": {image_id: REMOTE}}
    service.faults = [holding(goldens=[record])]
    dataset = dropin.EvaluationDataset()
    dataset.pull("set", auto_convert_goldens_to_test_cases=as_cases)
    [pulled] = dataset.test_cases if as_cases else dataset.goldens
    assert image_class.parse_multimodal_string(pulled.input)[0].url == REMOTE["url"]


@pytest.fixture
def attached(tmp_path):
    """A dataset with one image, in a folder that is not the working directory."""
    (tmp_path / "evals").mkdir()
    (tmp_path / "evals/cat.png").write_bytes(PNG)
    gs.save([gs.Golden("What is [DEEPEVAL:IMAGE:cat.png]?")], tmp_path / "evals/a.jsonl")
    return tmp_path / "evals/a.jsonl"


def push_by_command(path, send):
    result = CliRunner().invoke(cli, ["push", str(path), "set", *["--attachments"] * send])
    if result.exit_code:
        raise ValueError(result.stderr)
    if "stays behind" in result.stderr:
        warnings.warn(gs.DatasetWarning(result.stderr), stacklevel=1)


def push_by_client(path, send):
    Client().push("set", gs.load(path), attachments=path.parent if send else None)


def push_by(dataset_class, path, send):
    dataset = dataset_class()
    dataset.add_goldens_from_jsonl_file(path)
    dataset.push("set", attachments=send)


every_push = pytest.mark.parametrize(
    "push",
    [
        push_by_command,
        push_by_client,
        partial(push_by, gs.EvaluationDataset),
        partial(push_by, dropin.EvaluationDataset),
    ],
)


@every_push
def test_files_are_sent_only_when_asked_for(service, attached, push):
    with pytest.warns(gs.DatasetWarning, match="stays behind"):
        push(attached, False)
    push(attached, True)
    without, with_files = service.goldens("set")
    assert without["input"] == "What is [DEEPEVAL:IMAGE:cat.png]?"
    assert "imagesMapping" not in without
    [(image_id, image)] = with_files["imagesMapping"].items()
    assert with_files["input"] == f"What is [DEEPEVAL:IMAGE:{image_id}]?" != without["input"]
    assert (base64.b64decode(image["dataBase64"]), image["filename"]) == (PNG, "cat.png")
    assert str(attached.parent) not in json.dumps(service.goldens("set"))


@every_push
@pytest.mark.filterwarnings("ignore:.*missing-attachment")
@pytest.mark.parametrize("target", ["../secret.png", ".env", "gone.png"])
def test_nothing_is_sent_if_a_file_is_out_of_bounds_or_missing(service, attached, push, target):
    (attached.parent.parent / "secret.png").write_bytes(PNG)
    (attached.parent / ".env").write_text("KEY=1")
    attached.write_text(json.dumps({"input": f"[DEEPEVAL:IMAGE:{target}]"}))
    with pytest.raises(ValueError, match=target):
        push(attached, True)
    assert not service.requests


@pytest.mark.parametrize("as_cases", [False, True])
def test_a_pulled_golden_may_not_name_a_private_file(service, tmp_path, as_cases):
    (tmp_path / "private.txt").write_text("secret")
    service.faults = [holding(goldens=[{"input": f"[DEEPEVAL:IMAGE:{tmp_path}/private.txt]"}])]
    with pytest.raises(gs.DatasetError, match="would send it to a judge"):
        dropin.EvaluationDataset().pull("set", auto_convert_goldens_to_test_cases=as_cases)
