"""A dataset that is written to another folder says if its attachments are not reachable."""

import json
import os
import shutil
import weakref
from functools import partial
from pathlib import Path

import pytest

import goldenspec as gs
from goldenspec.attachments import origins
from support import PNG

GIF = "R0lGODlhAQABAAAAACw="
GOLDENS = [
    gs.Golden("[DEEPEVAL:IMAGE:https://example.com/a.png]"),
    gs.Golden("[DEEPEVAL:IMAGE:a.png]"),
]
WRITES = {
    "save": lambda name: gs.save(GOLDENS, name),
    "convert": lambda name: gs.convert("old/a.jsonl", name),
    "split": lambda name: gs.split("old/a.jsonl", {name: 999, "old/rest.json": 1}),
}


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("old").mkdir(), Path("new").mkdir()
    Path("old/a.png").write_bytes(PNG)
    gs.save(GOLDENS, "old/a.jsonl")


@pytest.mark.parametrize("format", ["csv", "parquet"])
@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_it_warns_until_the_files_are_there(write, format):
    write(f"old/b.{format}")
    with pytest.warns(gs.DatasetWarning, match=r'goldens\[1\].*left-behind.*"a.png"'):
        write(f"new/b.{format}")
    shutil.copy("old/a.png", "new")
    write(f"new/c.{format}")
    assert gs.load(f"new/c.{format}") == GOLDENS


def test_another_image_of_the_same_name_does_not_count():
    Path("new/a.png").write_bytes(PNG + b"another")
    for write in (WRITES["convert"], WRITES["split"], partial(gs.save, gs.load("old/a.jsonl"))):
        with pytest.raises(gs.DatasetError, match=r"unwritable.*is another file"):
            write("new/a.jsonl")
    assert os.listdir("new") == ["a.png"]
    with pytest.warns(gs.DatasetWarning, match=r"left-behind.*is another file"):
        gs.convert("old/a.jsonl", "new/a.jsonl", replace=True)


def test_a_path_in_the_images_mapping_is_left_behind_too():
    extra = {"imagesMapping": {"cat": {"url": "a.png", "local": True}}}
    gs.save([gs.Golden("[DEEPEVAL:IMAGE:cat]", extra=extra)], "old/b.jsonl")
    with pytest.warns(gs.DatasetWarning, match='left-behind.*"a.png"'):
        gs.convert("old/b.jsonl", "new/b.jsonl")


def test_goldens_that_show_other_images_are_not_near_duplicates():
    def asking(target, data=None):
        extra = {"imagesMapping": {target: {"dataBase64": data}}} if data else {}
        return gs.Golden(f"What? [DEEPEVAL:IMAGE:{target}]", extra=extra)

    urls = [asking(f"https://example.com/{name}.png") for name in ("a-b", "ab", "AB")]
    different = [*urls, asking("x", "AA=="), asking("x", "BB==")]
    gs.save([*different, gs.Golden(urls[0].input.replace("What?", "what"))], "a.jsonl")
    gs.convert("a.jsonl", "b.jsonl", drop_near_duplicates=True)
    assert gs.load("b.jsonl") == different
    assert [p.line for p in gs.lint("a.jsonl") if p.code == "near-duplicate"] == [6]


def test_the_shortcut_for_large_files_sees_them_too():
    gs.save([gs.Golden(f"{n:0200}") for n in range(30_000)] + GOLDENS, "old/big.jsonl")
    with pytest.warns(gs.DatasetWarning, match=r"goldens\[30001\]"):
        gs.convert("old/big.jsonl", "new/big.parquet")


@pytest.mark.parametrize(
    ("part", "placeholder"),
    [
        ({"type": "image_url", "image_url": {"url": "https://a.b/[c]"}}, "IMAGE:https://a.b/[c%5D"),
        ({"type": "input_image", "image_url": "https://a.b/c"}, "IMAGE:https://a.b/c"),
        ({"type": "image", "image": "images/a.png"}, "IMAGE:images/a.png"),
        ({"type": "image", "image": GIF}, f"IMAGE:data:image/gif;base64,{GIF}"),
        ({"image": {"source": {"bytes": GIF}}}, f"IMAGE:data:image/gif;base64,{GIF}"),
        ({"type": "document", "document": "a.pdf"}, "PDF:a.pdf"),
        (
            {
                "type": "image",
                "source": {"type": "base64", "media_type": "image/png", "data": "AA"},
            },
            "IMAGE:data:image/png;base64,AA",
        ),
        (
            {"type": "file", "file": {"file_data": "data:application/pdf;base64,AA"}},
            "PDF:data:application/pdf;base64,AA",
        ),
        (
            {"fileData": {"mimeType": "image/png", "fileUri": "https://a.b/c"}},
            "IMAGE:https://a.b/c",
        ),
    ],
)
def test_an_image_part_becomes_a_placeholder(part, placeholder):
    messages = [{"role": "user", "content": [part, {"type": "text", "text": "What is it?"}]}]
    text = f"[DEEPEVAL:{placeholder}]\nWhat is it?"
    [chat] = gs.loads(json.dumps({"messages": messages}), format="jsonl")
    assert (chat.scenario, chat.turns[0].content) == ("What is it?", text)
    [sample] = gs.loads(json.dumps({"input": messages, "target": "A cat"}), format="jsonl")
    assert sample.input == text


@pytest.mark.parametrize("layout", ["openai-chat", "inspect"])
def test_a_tool_gets_its_image_parts_back_around_an_edited_text(layout):
    image = {"type": "image_url", "image_url": {"url": "https://a.b/c.png"}}
    messages = [{"role": "user", "content": [{"type": "text", "text": "This?"}, image]}]
    [golden] = gs.loads(json.dumps({"messages": messages}), format="jsonl")
    golden.turns[0].content += "\nOr not?"
    golden.scenario = "This?\nOr not?"
    data = gs.dumps([golden], format="jsonl", layout=layout)
    [message] = json.loads(data)["messages" if layout == "openai-chat" else "input"]
    assert message["content"] == [*messages[0]["content"], {"type": "text", "text": "Or not?"}]
    assert gs.loads(data, format="jsonl") == [golden]


def test_a_tool_does_not_see_an_image_in_a_placeholder():
    with pytest.warns(gs.DatasetWarning, match="not-held.*attachments"):
        gs.dumps(GOLDENS, format="jsonl", layout="ragas")


def test_a_parquet_file_is_read_without_its_image_column():
    import pyarrow as pa
    import pyarrow.parquet as pq

    table = pa.table({"question": ["What?"], "image": [{"bytes": PNG, "path": "a.png"}]})
    pq.write_table(table, "a.parquet")
    with pytest.raises(gs.DatasetError, match=r"--skip-columns image \(skip_columns=\['image'\]"):
        gs.load("a.parquet")
    assert gs.load("a.parquet", skip_columns=["image"]) == [gs.Golden("What?")]
    assert gs.from_arrow(table, skip_columns=["image"]) == [gs.Golden("What?")]
    with pytest.raises(gs.DatasetError, match="lossy-rewrite"):
        gs.convert("a.parquet", "a.parquet", skip_columns=["image"], overwrite=True)


def test_a_golden_knows_its_folder_for_as_long_as_it_lives():
    kept, freed = gs.Golden("[DEEPEVAL:IMAGE:kept.png]"), weakref.ref(value := set())
    here, there = "/here", "/there"
    origins.add(kept, here), origins.add(gs.Golden("gone", extra={"a": value}), there)
    del value
    for _ in range(10_000):
        origins.add(gs.Golden("more"), there)
    assert (origins.get(kept), freed()) == (here, None)


@pytest.mark.parametrize("read", [str, gs.load])
def test_update_does_not_add_a_golden_whose_path_would_lead_to_another_image(read):
    gs.save([gs.Golden("Any fees?")], "new/a.jsonl")
    with pytest.warns(gs.DatasetWarning, match="left-behind"):
        gs.update("new/a.jsonl", read("old/a.jsonl"), add=True, dry_run=True)
    Path("new/a.png").write_bytes(PNG + b"another")
    with pytest.raises(gs.DatasetError, match="is another file"):
        gs.update("new/a.jsonl", read("old/a.jsonl"), add=True)
    assert len(gs.load("new/a.jsonl")) == 1


@pytest.mark.parametrize("format", ["jsonl", "csv"])
@pytest.mark.parametrize("comments", [None, "[DEEPEVAL:IMAGE:own.png]"])
def test_update_does_not_give_a_golden_a_path_that_would_lead_to_another_image(format, comments):
    Path("new/a.png").write_bytes(PNG + b"another"), Path("new/own.png").write_bytes(PNG)
    gs.save([gs.Golden("Colour?", id="a", comments=comments)], "new/a.jsonl")
    gs.save([gs.Golden("Colour? [DEEPEVAL:IMAGE:a.png]", id="a")], f"old/b.{format}")
    with pytest.raises(gs.DatasetError, match=r"input.*is another file"):
        gs.update("new/a.jsonl", f"old/b.{format}", overwrite=True)
    assert gs.load("new/a.jsonl")[0].input == "Colour?"


def test_update_keeps_a_goldens_own_path_whatever_is_beside_the_sheet():
    Path("new/a.png").write_bytes(PNG + b"another")
    gs.save([gs.Golden("[DEEPEVAL:IMAGE:a.png]", id="a")], "old/a.jsonl", replace=True)
    Path("new/review.csv").write_text("id,input\na,Colour? [DEEPEVAL:IMAGE:a.png]\n")
    gs.update("old/a.jsonl", "new/review.csv", overwrite=True)
    assert gs.load("old/a.jsonl")[0].input == "Colour? [DEEPEVAL:IMAGE:a.png]"


def test_a_path_that_went_through_an_arrow_table_is_still_ambiguous():
    Path("new/b.png").write_bytes(PNG), Path("b.png").write_bytes(PNG + b"another")
    Path("new/b.jsonl").write_text('{"input": "[DEEPEVAL:IMAGE:b.png]"}')
    with pytest.raises(gs.DatasetError, match="is another file"):
        gs.save(gs.from_arrow(gs.load_arrow("new/b.jsonl")), "c.jsonl")


@pytest.mark.parametrize(("target", "count"), [("a.png", 0), ("https://example.com/a.png", 1)])
def test_one_path_in_two_folders_is_no_near_duplicate(target, count):
    for name in "xy":
        Path("set", name).mkdir(parents=True)
        Path("set", name, "a.png").write_bytes(PNG + name.encode())
        record = {"input": f"Colour? [DEEPEVAL:IMAGE:{target}]", "expected_output": name}
        Path("set", name, "a.jsonl").write_text(json.dumps(record))
    assert [problem.code for problem in gs.lint("set")].count("near-duplicate") == count


@pytest.mark.parametrize("seed", range(6))
def test_split_does_not_put_one_path_for_two_images_in_one_folder(seed):
    for name in "xy":
        Path("set", name).mkdir(parents=True)
        Path("set", name, "a.png").write_bytes(PNG + name.encode())
        gs.save([gs.Golden(f"{name} [DEEPEVAL:IMAGE:a.png]")], f"set/{name}/a.jsonl", replace=True)
    with pytest.raises(gs.DatasetError, match="in another golden"):
        gs.split("set", {"new/dev.jsonl": 1, "new/test.jsonl": 1}, seed=seed)
    assert os.listdir("new") == []


def test_images_of_one_size_and_time_are_told_apart_by_their_bytes():
    for folder in "old", "new":
        Path(folder, "a.png").write_bytes(PNG + folder.encode())
        os.utime(f"{folder}/a.png", (0, 0))  # as after unpacking one archive
    with pytest.raises(gs.DatasetError, match="is another file"):
        gs.convert("old/a.jsonl", "new/a.jsonl")
