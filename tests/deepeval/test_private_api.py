"""Each private name in `private_api` still means the same to the installed DeepEval.

test_dropin.py also compares the private state of the two dataset classes, step by step.
"""

import dataclasses
import inspect
from types import SimpleNamespace

import pytest
from deepeval.synthesizer import Synthesizer

import goldenspec as gs
from deepeval import dataset, test_case
from goldenspec.deepeval import private_api

TURNS = [{"role": "user", "content": "Hi"}]


def dataset_marks(case):
    private = case.__pydantic_private__
    return {name: value for name, value in private.items() if name.startswith("_dataset")}


def test_the_dataset_has_the_private_attributes_that_we_provide():
    properties = [name for name in vars(private_api.DatasetState) if not name.startswith("__")]
    provided = {*vars(private_api.DatasetState()), *properties}
    declared = {field.name for field in dataclasses.fields(dataset.EvaluationDataset)}
    assert provided == {name for name in declared if name.startswith("_")}


@pytest.mark.parametrize(
    "make",
    [
        lambda: test_case.LLMTestCase(input="Hi"),
        lambda: test_case.ConversationalTestCase(turns=TURNS),
    ],
)
def test_test_cases_are_linked_and_ranked_as_in_deepeval(make):
    marks = []
    for each in (dataset.EvaluationDataset(), gs.EvaluationDataset()):
        each._alias, each._id, each._version = "trains", "d1", "00.00.01"
        each.add_test_case(make())
        each.add_test_case(make())
        marks.append([dataset_marks(case) for case in each.test_cases])
    assert marks[0] == marks[1]
    assert marks[1][1]["_dataset_rank"] == 1


@pytest.mark.parametrize("cls", [dataset.Golden, dataset.ConversationalGolden])
def test_goldens_declare_the_attributes_that_link_and_rank_them(cls):
    golden = SimpleNamespace()
    private_api.link_to_dataset([golden], private_api.DatasetState())
    private_api.rank_goldens([golden])
    assert vars(golden).keys() <= cls.__private_attributes__.keys()


@pytest.mark.parametrize("kind", ["goldens", "conversational_goldens"])
@pytest.mark.parametrize("source", ["docs", "contexts", "scratch"])
def test_the_synthesizer_can_be_told_not_to_upload(kind, source):
    method = getattr(Synthesizer, f"generate_{kind}_from_{source}")
    assert private_api.SYNTHESIZER_NO_UPLOAD.keys() <= inspect.signature(method).parameters.keys()


def test_an_image_takes_the_id_of_its_placeholder():
    keyword = private_api.image_id_keyword("i1")
    image = test_case.MLLMImage(dataBase64="AA==", mimeType="image/png", **keyword)
    assert str(image) == "[DEEPEVAL:IMAGE:i1]"


def test_audio_can_be_marked_as_remote():
    audio = test_case.Audio.from_bytes(b"RIFF", "audio/wav")
    assert audio.local is None
    private_api.mark_remote(audio)
    assert audio.local is False
