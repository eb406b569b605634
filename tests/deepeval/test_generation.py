"""Generation with DeepEval's Synthesizer and a scripted model."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from deepeval.cli.generate import command
from deepeval.cli.main import app
from deepeval.models import DeepEvalBaseEmbeddingModel
from deepeval.synthesizer import Synthesizer, config
from typer.testing import CliRunner

import goldenspec as gs
from goldenspec import dropin

CONTEXT = ["Day tickets cost 9 euros.", "Dogs travel free."]
STYLE = {"scenario": "Rail", "task": "Answer", "input_format": "Questions"}
TALK_STYLE = {"scenario_context": "Rail", "conversational_task": "Help", "participant_roles": "Two"}

both_kinds = pytest.mark.parametrize("multi_turn", [False, True], ids=["single", "multi"])


@pytest.fixture
def model(scripted_model):
    return scripted_model(
        data=[{"input": "Fare?", "scenario": "Fare"}, {"input": "Dogs?", "scenario": "Dogs"}],
        input="Styled",
        response="Generated",
        score=1.0,
        feedback="Clear",
        **STYLE,
        **TALK_STYLE,
    )


@pytest.fixture(params=[False, True], ids=["sync", "async"])
def synthesizer(request, model):
    return Synthesizer(
        model,
        async_mode=request.param,
        styling_config=config.StylingConfig(**STYLE),
        conversational_styling_config=config.ConversationalStylingConfig(**TALK_STYLE),
    )


def saved(dataset, multi_turn):
    goldens = gs.load(dataset.save_as("csv", ".", ".dataset"))
    kind = gs.ConversationalGolden if multi_turn else gs.Golden
    assert {type(golden) for golden in goldens} == {kind}
    return goldens


@both_kinds
def test_from_scratch_gives_each_golden_once(synthesizer, multi_turn):
    dataset = dropin.EvaluationDataset()
    dataset.generate_goldens_from_scratch(2, synthesizer, multi_turn=multi_turn)
    assert [len(g.additional_metadata["evolutions"]) for g in saved(dataset, multi_turn)] == [1, 1]
    dataset.generate_goldens_from_scratch(2, synthesizer)
    assert len(saved(dataset, multi_turn)) == 4


@both_kinds
def test_from_contexts_keeps_the_metadata(synthesizer, multi_turn):
    dataset = dropin.EvaluationDataset()
    dataset.generate_goldens_from_contexts([CONTEXT], True, 2, synthesizer, multi_turn=multi_turn)
    goldens = saved(dataset, multi_turn)
    quality = "synthetic_scenario_quality" if multi_turn else "synthetic_input_quality"
    assert [(g.context, g.additional_metadata[quality]) for g in goldens] == [(CONTEXT, 1.0)] * 2
    assert (
        goldens[0].expected_outcome if multi_turn else goldens[0].expected_output
    ) == "Generated"


@both_kinds
def test_from_goldens_adds_to_the_datasets_own(synthesizer, multi_turn):
    seed = (gs.ConversationalGolden if multi_turn else gs.Golden)("Seed", context=CONTEXT)
    dataset = gs.EvaluationDataset([seed])
    dataset.generate_goldens_from_goldens(synthesizer=synthesizer)
    first, *generated = saved(dataset, multi_turn)
    assert first == seed
    assert [golden.context for golden in generated] == [CONTEXT] * 2


class Embedder(DeepEvalBaseEmbeddingModel):
    load_model = get_model_name = lambda self: "unused"
    embed_text = embed_texts = a_embed_text = a_embed_texts = None


@both_kinds
def test_from_docs_keeps_the_source(synthesizer, model, multi_turn, monkeypatch):
    def context_generator(document_paths, **_):
        """DeepEval's own needs a vector store, and downloads a tokenizer."""
        found = [[Path(path).read_text()] for path in document_paths], document_paths, [1.0]

        def generate(progress, **_):
            for step in ("generate_contexts", "chunk_docs", "load_docs"):
                setattr(generator, f"pbar_{step}_id", progress.add_task(step))
            return found

        async def a_generate(**arguments):
            return generate(**arguments)

        generator = SimpleNamespace(
            generate_contexts=generate, a_generate_contexts=a_generate, total_chunks=1
        )
        return generator

    monkeypatch.setattr("deepeval.synthesizer.synthesizer.ContextGenerator", context_generator)
    Path("fares.txt").write_text(CONTEXT[0])
    construction = config.ContextConstructionConfig(embedder=Embedder(), critic_model=model)
    dataset = dropin.EvaluationDataset()
    dataset.generate_goldens_from_docs(
        ["fares.txt"], False, 2, construction, synthesizer, multi_turn=multi_turn
    )
    golden, _ = saved(dataset, multi_turn)
    assert golden.context == CONTEXT[:1]
    assert golden.additional_metadata["context_source_files"] == ["fares.txt"]


def test_a_mistake_is_refused_before_any_model_call(synthesizer, model):
    with pytest.raises(TypeError, match="single-turn dataset"):
        dropin.EvaluationDataset([gs.Golden("Hi")]).generate_goldens_from_scratch(
            2, synthesizer, multi_turn=True
        )
    with pytest.raises(ValueError, match="no goldens"):
        dropin.EvaluationDataset().generate_goldens_from_goldens(synthesizer=synthesizer)
    assert model.prompts == []


@both_kinds
@pytest.mark.parametrize("format", ["json", "jsonl", "csv"])
def test_what_deepeval_generate_writes_loads_with_no_warning(
    format, multi_turn, model, monkeypatch
):
    monkeypatch.setattr(
        command, "Synthesizer", lambda **options: Synthesizer(**options | {"model": model})
    )
    Path("contexts.json").write_text(json.dumps([CONTEXT]))
    variation = "multi-turn" if multi_turn else "single-turn"
    arguments = f"""generate --method contexts --contexts-file contexts.json --variation {variation}
        --file-type {format} --output-dir . --file-name made"""
    result = CliRunner().invoke(app, arguments.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    assert gs.validate(f"made.{format}") == []
    goldens = gs.load(f"made.{format}")
    assert [(hasattr(g, "scenario"), g.context) for g in goldens] == [(multi_turn, CONTEXT)] * 2
