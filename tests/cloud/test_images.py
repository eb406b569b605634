"""Images travel in imagesMapping, and no file that a dataset names is read."""

import base64
import json

import pytest

import goldenspec as gs
from cloud.loopback import holding
from goldenspec import dropin
from support import assert_same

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
    client.push("set", [golden])
    image_class.parse_multimodal_string(text.rpartition(" ")[0])  # as an evaluation does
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
