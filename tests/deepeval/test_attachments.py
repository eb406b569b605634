"""Images and PDFs survive a save and a move, and a judge gets no other file."""

import base64
import copy
import json
import os
import pickle
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import msgspec
import pytest
from deepeval.models.llms.multimodal import to_openai_content
from deepeval.test_case import MLLMImage, Turn

import goldenspec as gs
from goldenspec.dropin import ConversationalGolden, EvaluationDataset, Golden
from support import PNG

both_classes = pytest.mark.parametrize("cls", [EvaluationDataset, gs.EvaluationDataset])
PDF = b"%PDF-1.7 a page"


class Ticket(gs.Golden):
    topic: str | None = None


def put(path, content=PNG):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content)
    return str(path)


def naming(*targets, path="repo/evals/a.jsonl", **keys):
    records = ({"input": f"See [DEEPEVAL:IMAGE:{target}]", **keys} for target in targets)
    return put(path, "".join(json.dumps(record) + "\n" for record in records).encode())


def loaded(path, cls=EvaluationDataset, **options):
    dataset = cls(**options)
    dataset.add_goldens_from_jsonl_file(path)
    return dataset


def sent(text):
    """What DeepEval's own code puts in a request for a judge: each file's bytes, or its URL."""
    urls = [part["image_url"]["url"] for part in to_openai_content(text) if "image_url" in part]
    return [base64.b64decode(u.partition(",")[2]) if u.startswith("data:") else u for u in urls]


def in_memory(data, mime_type="image/png"):
    return MLLMImage(dataBase64=base64.b64encode(data).decode(), mimeType=mime_type)


@pytest.fixture(autouse=True)
def repository():
    Path("repo/.git").mkdir(parents=True)


@both_classes
@pytest.mark.parametrize("format", ["json", "jsonl", "csv"])
@pytest.mark.parametrize("clone", ["clone", "Zoë's [copy] 100%"])
def test_every_kind_of_image_survives_a_save_and_a_move(cls, format, clone, monkeypatch):
    inside = MLLMImage(url=put("repo/images/a b.png", PNG + b"inside"))
    outside = MLLMImage(url=put("outside.png", PNG + b"outside"))
    remote, page = MLLMImage(url="https://example.com/a.png"), in_memory(PDF, "application/pdf")
    golden = Golden(input=f"{inside} or {outside}?", context=[f"{remote}", f"{page}"])
    path = cls([golden]).save_as(format, "repo/evals", "a")
    [saved] = gs.load(path)
    assert saved.input.startswith(
        "[DEEPEVAL:IMAGE:../images/a b.png] or [DEEPEVAL:IMAGE:attachments/"
    )
    assert saved.context[1].startswith("[DEEPEVAL:PDF:attachments/")
    assert [p.code for p in gs.lint(path)] == ["few-goldens"]

    before, moved = Path(path).read_bytes(), Path(shutil.move("repo", clone)).resolve()
    os.remove("outside.png")
    monkeypatch.chdir("/")
    dataset = EvaluationDataset()
    getattr(dataset, f"add_goldens_from_{format}_file")(moved / f"evals/a.{format}")
    [golden] = dataset.goldens
    assert sent(golden.input) == [PNG + b"inside", PNG + b"outside"]
    assert sent(repr(golden.context)) == ["https://example.com/a.png", PDF]
    assert gs.from_deepeval(golden) == saved
    assert Path(dataset.save_as(format, moved / "evals", "a")).read_bytes() == before


def test_deepeval_reads_what_is_saved(monkeypatch):
    from deepeval.dataset import EvaluationDataset as Theirs

    turn = Turn(role="user", content=f"{in_memory(PNG + b'turn')}")
    EvaluationDataset([ConversationalGolden(scenario="s", turns=[turn])]).save_as(
        "json", "out", "a"
    )
    monkeypatch.chdir("out")
    theirs = Theirs()
    theirs.add_goldens_from_json_file("a.json")
    assert sent(theirs.goldens[0].turns[0].content) == [PNG + b"turn"]


def test_two_datasets_may_use_one_path_for_different_images():
    datasets = []
    for name in ("one", "two"):
        put(f"repo/{name}/cat.png", PNG + name.encode())
        datasets.append(loaded(naming("cat.png", path=f"repo/{name}/a.jsonl")))
    put("cat.png", PNG + b"neither")
    assert [sent(each.goldens[0].input) for each in datasets] == [[PNG + b"one"], [PNG + b"two"]]


def test_an_image_whose_file_has_changed_is_saved_as_it_was_read():
    images = [MLLMImage(url=put("repo/plot.png", PNG + bytes([n]))) for n in range(2)]
    path = EvaluationDataset(Golden(input=f"{i}") for i in images).save_as("jsonl", "repo", "a")
    assert [sent(g.input) for g in loaded(path).goldens] == [[PNG + b"\0"], [PNG + b"\1"]]


@both_classes
@pytest.mark.parametrize(
    ("folder", "start"), [("repo/other", "../evals/"), ("far", "attachments/")]
)
def test_saving_to_another_folder_keeps_attachments_reachable(cls, folder, start):
    put("repo/evals/cat.png")
    path = loaded(naming("cat.png"), cls).save_as("jsonl", folder, "b")
    assert gs.load(path)[0].input.startswith(f"See [DEEPEVAL:IMAGE:{start}")
    assert sent(loaded(path).goldens[0].input) == [PNG]


def test_a_failure_to_store_an_image_leaves_the_dataset_whole():
    path = naming("https://example.com/a.png")
    before = Path(path).read_bytes()
    put("repo/evals/attachments", b"not a folder")
    with pytest.raises(OSError):
        EvaluationDataset([Golden(input=f"{in_memory(PNG)}")]).save_as("jsonl", "repo/evals", "a")
    assert Path(path).read_bytes() == before


def test_from_deepeval_keeps_a_path_or_a_url():
    local, remote = MLLMImage(url=put("cat.png")), MLLMImage(url="https://example.com/a.pdf")
    golden = gs.from_deepeval(Golden(input=f"{local}", additional_metadata={"a": [f"{remote}"]}))
    assert golden.input == "[DEEPEVAL:IMAGE:cat.png]"
    assert golden.additional_metadata == {"a": ["[DEEPEVAL:PDF:https://example.com/a.pdf]"]}


@pytest.mark.parametrize("format", ["jsonl", "csv", "parquet"])
def test_save_refuses_an_image_that_the_file_would_lose(format):
    goldens = [gs.Golden("a"), gs.Golden("b", context=[f"{in_memory(PNG)}"])]
    with pytest.raises(gs.DatasetError, match=r"goldens\[1\].*context\[0\].*save_as"):
        gs.save(goldens, f"a.{format}")
    with pytest.raises(gs.DatasetError, match="save_as"):
        gs.dumps(goldens[1:], format=format)
    assert not Path(f"a.{format}").exists()


def private_files():
    """Targets that exist, from repo/evals or from the working directory, and are out of bounds."""
    put("repo/.env", b"KEY=1"), put("repo/evals/fake.png", b"KEY=1"), put("repo/evals/a.txt")
    put(".env", b"KEY=2"), put("secret.png"), put("http:/host/a.png", b"KEY=3")
    os.symlink("../../secret.png", "repo/evals/link.png")
    os.symlink("../.env", "repo/evals/env.png")
    os.mkfifo("repo/evals/pipe.png")
    whole = Path("secret.png").resolve()
    return [
        *("../.env", ".env", "fake.png", "a.txt", "../../secret.png", "secret.png", "link.png"),
        *("env.png", "pipe.png", str(whole), whole.as_uri(), "http://host/a.png"),
        f"{whole.parent}//./secret.png",
    ]


def test_a_dataset_that_names_any_other_file_is_refused_with_its_line():
    for target in private_files():
        path = naming("https://example.com/a.png", target)
        dataset = EvaluationDataset()
        for add in (dataset.add_goldens_from_jsonl_file, dataset.add_test_cases_from_json_file):
            with pytest.raises(gs.DatasetError, match="trust_attachments") as raised:
                add(path)
            assert [(p.line, p.path) for p in raised.value.problems] == [(2, "input")], target
        assert not dataset.goldens and not dataset.test_cases
        assert [p.line for p in gs.lint(path) if p.code == "out-of-bounds"] == [2], target
        with pytest.raises(gs.DatasetError, match="trust_attachments"):
            next(loaded(path, gs.EvaluationDataset).evals_iterator())


def test_a_file_that_only_a_text_names_is_never_copied():
    path = naming(*private_files())
    with warnings.catch_warnings(action="ignore"):
        loaded(path, gs.EvaluationDataset).save_as("jsonl", "far", "a")
    assert os.listdir("far") == ["a.jsonl"]


@pytest.mark.parametrize(
    "keys",
    [
        {"additional_metadata": {"[DEEPEVAL:PDF:.env]": 1}},
        {"tools_called": [{"name": "t", "output": ["[DEEPEVAL:IMAGE:.env]"]}]},
        {"imagesMapping": {"a": {"url": ".env", "local": True}}},
        {"comments": "[DEEPEVAL:IMAGE:.env]", "imagesMapping": {".env": {"dataBase64": 5}}},
    ],
)
def test_it_does_not_matter_where_a_golden_names_it(keys):
    put(".env", b"KEY=1")
    path = naming("a", **keys)
    with pytest.raises(gs.DatasetError, match=r"\.env"):
        loaded(path)
    with pytest.raises(gs.DatasetError, match=r"\.env"):
        EvaluationDataset(gs.load(path))


def test_without_a_repository_the_folder_is_the_bound():
    put("plain/up.png"), put("plain/evals/down/in.png")
    assert sent(loaded(naming("down/in.png", path="plain/evals/a.jsonl")).goldens[0].input) == [PNG]
    with pytest.raises(gs.DatasetError, match="outside the dataset's folder"):
        loaded(naming("../up.png", path="plain/evals/a.jsonl"))


def test_a_trusted_dataset_may_name_any_file():
    put("secret.png")
    dataset = loaded(naming("../../secret.png"), trust_attachments=True)
    assert sent(dataset.goldens[0].input) == [PNG]


def test_what_only_the_working_directory_has_is_left_to_deepeval(monkeypatch):
    put("repo/images/only-here.png"), naming("images/only-here.png")
    monkeypatch.chdir("repo")
    [golden] = loaded("evals/a.jsonl").goldens
    assert (golden.input, sent(golden.input)) == (
        "See [DEEPEVAL:IMAGE:images/only-here.png]",
        [PNG],
    )
    [problem] = gs.lint("evals/a.jsonl", ignore=["few-goldens"])
    assert problem.code == "missing-attachment"
    assert problem.message.endswith('write "../images/only-here.png"')


def test_load_opens_no_attachment():
    path = naming("pipe.png")
    os.mkfifo("repo/evals/pipe.png")  # opening it would wait for ever
    assert gs.load(path)[0].input == "See [DEEPEVAL:IMAGE:pipe.png]"


def test_a_chats_inline_image_reaches_the_judge():
    url = f"data:image/png;base64,{base64.b64encode(PNG).decode()}"
    message = {"role": "user", "content": [{"type": "image_url", "image_url": {"url": url}}]}
    [golden] = gs.to_deepeval(gs.loads(json.dumps({"messages": [message]}), format="jsonl"))
    assert sent(golden.turns[0].content) == [PNG]


@both_classes
def test_some_of_a_datasets_goldens_still_know_their_folder(cls):
    put("repo/evals/cat.png"), put("cat.png", PNG + b"another")
    some = loaded(naming("cat.png"), gs.EvaluationDataset).goldens[:1]
    assert sent(EvaluationDataset(some).goldens[0].input) == [PNG]
    assert sent(loaded(cls(some).save_as("jsonl", "far", "a")).goldens[0].input) == [PNG]


def test_a_typed_path_is_copied_from_the_working_directory():
    put("images/cat.png")
    path = EvaluationDataset([Golden(input="[DEEPEVAL:IMAGE:images/cat.png]")]).save_as(
        "csv", "data"
    )
    assert gs.load(path)[0].input.startswith("[DEEPEVAL:IMAGE:attachments/")


@pytest.mark.parametrize("format", ["jsonl", "json", "csv", "yaml", "parquet", "xlsx", "jsonl.gz"])
@pytest.mark.parametrize("load", [gs.load, gs.show, lambda path: list(gs.iter_load(path))])
def test_a_loaded_golden_has_its_own_folders_image_and_not_the_working_directorys(
    load, format, monkeypatch
):
    monkeypatch.chdir("repo")
    put("evals/a.png", PNG + b"own")
    gs.save([gs.Golden("[DEEPEVAL:IMAGE:a.png]", id="1")], path := f"evals/a.{format}")
    put("a.png", PNG + b"other")
    goldens = load(path)
    assert sent(gs.to_deepeval(goldens[0]).input) == [PNG + b"own"]
    run = gs.from_deepeval([gs.Golden("[DEEPEVAL:IMAGE:a.png]", id="1")], goldens=goldens)
    [saved] = gs.load(EvaluationDataset(run).save_as("jsonl", "runs", "a"))
    assert saved.input == "[DEEPEVAL:IMAGE:../evals/a.png]"


def test_to_deepeval_holds_attachments_in_bounds():
    put("repo/evals/.env", b"KEY=1")
    goldens = gs.load(naming(".env"))
    with pytest.raises(gs.DatasetError, match="not an image"):
        gs.to_deepeval(goldens, test_case=True)
    assert gs.from_deepeval(gs.to_deepeval(goldens, trust_attachments=True)) == goldens


@both_classes
def test_the_images_that_an_app_makes_are_saved_with_its_run(cls, monkeypatch):
    monkeypatch.chdir("repo")
    put("evals/a.png", PNG + b"asked")
    [golden] = loaded(naming("a.png", path="evals/a.jsonl")).goldens
    inside, outside = put("a.png", PNG + b"inside"), put("../b.png", PNG + b"outside")
    golden.actual_output = f"{MLLMImage(url=inside)} {MLLMImage(url=outside)}"
    path = cls([gs.from_deepeval(golden)]).save_as("jsonl", "runs", "a")
    os.remove(outside)
    [golden] = loaded(path).goldens
    assert sent(golden.input + golden.actual_output) == [
        PNG + end for end in (b"asked", b"inside", b"outside")
    ]


def test_save_says_when_a_path_would_lead_elsewhere_or_only_works_here(monkeypatch):
    monkeypatch.chdir("repo")
    put("evals/a.png", PNG + b"other")
    made = gs.from_deepeval(Golden(input=f"{MLLMImage(url=put('a.png'))}"))
    with pytest.raises(gs.DatasetError, match="is another file"):
        gs.save([made], "evals/b.jsonl")
    [theirs] = loaded(naming("a.png", path="evals/a.jsonl")).goldens
    with pytest.warns(gs.DatasetWarning, match="on this machine alone"):
        gs.save([gs.Golden(theirs.input)], "evals/c.jsonl")


def test_a_missing_image_is_told_before_deepeval_fails_on_it():
    with pytest.warns(gs.DatasetWarning, match=r'a.jsonl.*"gone.png" is not found'):
        loaded(naming("gone.png"))


@pytest.mark.filterwarnings("ignore:.*left-behind")
@pytest.mark.parametrize("option", ["drop_duplicates", "drop_near_duplicates"])
def test_one_path_in_two_folders_is_no_duplicate(option):
    for folder in "xy":
        put(f"repo/{folder}/a.png", PNG + folder.encode())
        naming("a.png", "a.png", path=f"repo/{folder}/a.jsonl")
    with pytest.raises(gs.DatasetError, match=r"is also .*/x/a.png in another golden"):
        gs.convert("repo", "all.jsonl", **{option: True})
    gs.convert("repo", "all.jsonl", replace=True, **{option: True})
    assert len(gs.load("all.jsonl")) == 2


def test_a_test_case_may_have_images_of_two_datasets():
    for name in "ab":
        put(f"repo/{name}/x.png", PNG + name.encode())
    [first], [second] = (loaded(naming("x.png", path=f"repo/{n}/d.jsonl")).goldens for n in "ab")
    first.actual_output = second.input
    path = EvaluationDataset([gs.from_deepeval(first)]).save_as("jsonl", "repo/runs", "a")
    [saved] = loaded(path).goldens
    assert sent(saved.input + saved.actual_output) == [PNG + b"a", PNG + b"b"]


@pytest.mark.parametrize("give", [loaded, lambda path: gs.to_deepeval(gs.load(path))])
def test_two_images_under_one_id_are_refused(give):
    def holding(data):
        image = {"dataBase64": base64.b64encode(data).decode(), "mimeType": "image/png"}
        return gs.Golden("[DEEPEVAL:IMAGE:shared]", extra={"imagesMapping": {"shared": image}})

    gs.save([holding(PNG), holding(PNG), holding(PNG + b"other")], "a.jsonl")
    with pytest.raises(gs.DatasetError, match="already names another image") as caught:
        give("a.jsonl")
    assert [problem.record for problem in caught.value.problems] == [2]


def test_an_image_that_was_replaced_is_read_again():
    for data in (PNG + b"old", PNG + b"new"):
        put("repo/evals/a.png", data)
        assert sent(loaded(naming("a.png")).goldens[0].input) == [data]


@pytest.mark.parametrize(
    "copied",
    [
        *(copy.copy, copy.deepcopy, msgspec.structs.replace),
        lambda golden: pickle.loads(pickle.dumps(golden)),
        lambda golden: gs.show([golden])[0],
        lambda golden: msgspec.structs.replace(golden, extra={"reviewed": True}),
        lambda golden: gs.Golden(golden.input),
        lambda golden: gs.EvaluationDataset([golden], kind=Ticket).goldens[0],
    ],
)
def test_a_copy_of_a_golden_shows_the_judge_the_same_image(copied):
    put("repo/evals/a.png", PNG + b"the dataset's"), put("a.png", PNG + b"another")
    [golden] = gs.load(naming("a.png"))
    assert sent(gs.to_deepeval(copied(golden)).input) == [PNG + b"the dataset's"]


def test_a_golden_takes_its_folder_to_another_process():
    put("repo/evals/a.png"), put("a.png", PNG + b"another")
    code = "import pickle, sys, goldenspec as g; g.save(pickle.load(sys.stdin.buffer), 'b.jsonl')"
    pickled = pickle.dumps(gs.load(naming("a.png")))
    result = subprocess.run([sys.executable, "-c", code], input=pickled, capture_output=True)
    assert b"is another file" in result.stderr


def test_a_path_in_the_images_mapping_is_refused_where_deepeval_would_take_another(monkeypatch):
    put("repo/evals/own.png"), put("repo/own.png", PNG + b"another")
    naming("mapped", imagesMapping={"mapped": {"url": "own.png", "local": True}})
    monkeypatch.chdir("repo")
    with pytest.raises(gs.DatasetError, match="put the path in the placeholder"):
        loaded("evals/a.jsonl")
    monkeypatch.chdir("evals")
    assert sent(loaded("a.jsonl").goldens[0].input) == [PNG]


@both_classes
def test_a_new_golden_keeps_the_image_of_the_working_directory(cls, monkeypatch):
    monkeypatch.chdir("repo")
    put("a.png", PNG + b"here"), put("evals/a.png", PNG + b"there")
    typed = gs.Golden("[DEEPEVAL:IMAGE:a.png]")
    assert gs.to_deepeval(typed).input == "[DEEPEVAL:IMAGE:a.png]"
    with pytest.raises(gs.DatasetError, match="is another file"):
        gs.save([typed], "evals/a.jsonl")
    made = gs.Golden(f"{MLLMImage(url='evals/a.png')}")
    saved = loaded(cls([typed, made]).save_as("jsonl", "evals", "a")).goldens
    assert [sent(golden.input) for golden in saved] == [[PNG + b"here"], [PNG + b"there"]]


@pytest.mark.parametrize("copied", [lambda golden: golden, copy.deepcopy, lambda g: gs.show([g])])
def test_a_text_that_the_caller_uses_again_has_no_folder(copied):
    put("repo/evals/a.png", PNG + b"the dataset's"), put("a.png", PNG + b"here")
    text = "See [DEEPEVAL:IMAGE:a.png]"
    [run] = gs.from_deepeval([gs.Golden(text, id="1")], goldens=gs.load(naming("a.png", id="1")))
    copied(msgspec.structs.replace(run, actual_output=text))
    assert sent(gs.to_deepeval(copy.copy(run)).input) == [PNG + b"the dataset's"]
    with pytest.raises(gs.DatasetError, match="is from the working directory"):
        gs.to_deepeval(gs.Golden(text))


def _given_an_image(plain, first, second):
    plain.input += " [DEEPEVAL:IMAGE:a.png]"
    return plain


@pytest.mark.parametrize("load", [gs.load, gs.show, lambda path: list(gs.iter_load(path))])
@pytest.mark.parametrize("in_working_directory", [False, True])
@pytest.mark.parametrize(
    "make",
    [
        _given_an_image,
        lambda plain, first, second: gs.Golden(first.input, context=[second.input]),
        lambda plain, first, second: gs.Golden(first.input, expected_output=second.input),
        lambda plain, first, second: gs.Golden(f"Reworded: {second.input}"),
        lambda plain, first, second: gs.from_dict(json.loads(json.dumps(gs.to_dict(second)))),
    ],
)
def test_a_path_that_could_mean_several_images_is_refused(
    make, in_working_directory, load, monkeypatch
):
    monkeypatch.chdir("repo")
    for folder in ["evals", "en", *["."] * in_working_directory]:
        put(f"{folder}/a.png", PNG + folder.encode())
    [plain] = load(put("evals/plain.jsonl", b'{"input": "Plain?"}\n'))
    [first], [second] = (load(naming("a.png", path=f"{each}/d.jsonl")) for each in ("evals", "en"))
    golden = make(plain, first, second)
    for use in (
        lambda: gs.to_deepeval(golden),
        lambda: gs.to_deepeval(gs.from_deepeval(golden)),
        lambda: EvaluationDataset([golden]),
        lambda: gs.EvaluationDataset([golden]).save_as("jsonl", "runs", "new"),
        lambda: gs.EvaluationDataset([golden]).save_as("jsonl", "evals", "new"),
    ):
        with pytest.raises(gs.DatasetError, match=r"could mean .*/a.png; write the file's full"):
            use()
    with pytest.raises(gs.DatasetError, match="is another file"):
        gs.save([golden], "evals/new.jsonl")
    assert not list(Path().glob("*/new.jsonl"))


def test_a_path_that_is_added_to_a_loaded_golden_can_be_saved_back_or_given_in_full(monkeypatch):
    monkeypatch.chdir("repo")
    image = os.path.abspath(put("evals/a.png"))
    [golden] = gs.load(put("evals/d.jsonl", b'{"input": "Plain?"}\n'))
    golden.input = "[DEEPEVAL:IMAGE:a.png]"
    with pytest.raises(gs.DatasetError, match="could mean"):
        gs.to_deepeval(golden)
    gs.save([golden], "evals/d.jsonl")
    in_full = gs.Golden(f"[DEEPEVAL:IMAGE:{image}]")
    assert sent(gs.to_deepeval(in_full).input) == [PNG]
    path = gs.EvaluationDataset([golden, in_full]).save_as("jsonl", "evals", "new")
    assert gs.load(path) == gs.load("evals/d.jsonl") * 2 == [golden] * 2


def test_a_path_is_not_ambiguous_between_equal_images_or_with_another_project(monkeypatch):
    put("other/a.png", PNG + b"another"), gs.load(naming("a.png", path="other/d.jsonl"))
    put("repo/a.png"), put("repo/evals/a.png"), gs.load(naming("a.png"))
    monkeypatch.chdir("repo")
    assert gs.to_deepeval(gs.Golden("[DEEPEVAL:IMAGE:a.png]")).input == "[DEEPEVAL:IMAGE:a.png]"


def test_save_keeps_a_path_that_a_loaded_golden_has_from_the_working_directory(monkeypatch):
    monkeypatch.chdir("repo")
    put("evals/a.png"), put("shot.png"), put("runs/a.png"), put("runs/shot.png", PNG + b"another")
    [golden] = gs.load(naming("a.png", path="evals/d.jsonl"))
    golden.actual_output = "[DEEPEVAL:IMAGE:shot.png]"
    with pytest.warns(gs.DatasetWarning, match='left-behind.*"shot.png"'):
        gs.save([golden], "evals/d.jsonl")
    with pytest.raises(gs.DatasetError, match=r'"shot.png" .* is another file'):
        gs.save([golden], "runs/d.jsonl")


@pytest.mark.parametrize("copied", [lambda golden: golden, copy.copy, copy.deepcopy])
def test_a_field_from_another_folders_golden_never_takes_this_folders_image(copied, monkeypatch):
    monkeypatch.chdir("repo")
    put("a/x.png", PNG + b"a"), put("b/x.png", PNG + b"b")
    [first], [second] = (gs.load(naming("x.png", path=f"{name}/d.jsonl")) for name in "ab")
    with pytest.raises(gs.DatasetError, match="could mean"):
        gs.to_deepeval(copied(msgspec.structs.replace(first, expected_output=second.input)))
    first.input = second.input
    assert sent(gs.to_deepeval(copied(first)).input) == [PNG + b"b"]
    path = gs.EvaluationDataset([copied(first)]).save_as("jsonl", "runs", "a")
    assert gs.load(path)[0].input == "See [DEEPEVAL:IMAGE:../b/x.png]"


def test_turns_keep_their_folder_in_another_conversation(monkeypatch):
    monkeypatch.chdir("repo")
    turn = gs.Turn("user", "[DEEPEVAL:IMAGE:x.png]")
    for name in "ab":
        put(f"{name}/x.png", PNG + name.encode())
        gs.save([gs.ConversationalGolden("Chat", turns=[turn])], f"{name}/d.jsonl")
    [first], [second] = gs.load("a/d.jsonl"), gs.load("b/d.jsonl")
    first.turns += second.turns
    with pytest.raises(gs.DatasetError, match="could mean"):
        gs.to_deepeval(first)
    first.turns = list(second.turns)
    assert sent(gs.to_deepeval(first).turns[0].content) == [PNG + b"b"]


@pytest.mark.parametrize("row", [gs.to_dict, lambda golden: {"id": "a", "input": golden.input}])
def test_update_checks_the_paths_in_dicts(row, monkeypatch):
    monkeypatch.chdir("repo")
    put("a/x.png", PNG + b"a"), put("b/x.png", PNG + b"b")
    [own], [other] = (gs.load(naming("x.png", path=f"{n}/d.jsonl", id=n)) for n in "ab")
    before = Path("a/d.jsonl").read_bytes()
    with pytest.raises(gs.DatasetError, match="is another file"):
        gs.update("a/d.jsonl", [row(other)], add=True, overwrite=True)
    assert Path("a/d.jsonl").read_bytes() == before
    gs.update("a/d.jsonl", [{**row(own), "comments": "seen"}])
    assert gs.load("a/d.jsonl")[0].comments == "seen"
