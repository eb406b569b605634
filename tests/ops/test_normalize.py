import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldenspec.datasets.normalize import normalized


@pytest.mark.parametrize(
    ("text", "form"),
    [
        (" What's the  FEE (abroad)?\n", "whatsthefeeabroad"),
        ("Is 2 - 2 != -0.5, or (1 + 2) * 3?", "is2-2!=-0.5or1+2)*3"),
        ("C++, C# & 50% of 1  5", "c++c#&50%of1 5"),
        ("¿Qué?", "que\u0301"),
        (": )", ":)"),
        (" \t", ""),
    ],
)
def test_the_form_that_splits_depend_on_never_changes(text, form):
    assert normalized([text]) == [form.encode()]


@pytest.mark.parametrize(
    "texts",
    [
        ("Reset my e-mail!", "reset my email", "RESET\u00a0MY E\u2011MAIL…"),
        ("it's “fine”", "It\u2019s fine\u200b."),
        ("Straße", "STRASSE"),
        ("caf\u00e9", "CAFE\u0301"),
        ("İstanbul ışık", "istanbul IŞIK"),
        ("«Привет», мир", "привет мир"),
        ("你好\uff0c世界。", "你好 世界"),
        ("ｶﾞｲﾄﾞ \uff21\uff11", "ガイド a1"),
        ("كيف حالك؟", "كيف حالك"),
        ("नमस्ते।", "नमस्ते"),
        ("2 + 2", "2+2?"),
        ("GPT-4", "gpt 4"),
        ("\u22125", "-5"),
        ("Wait...5 more", "wait 5 more"),
    ],
)
def test_case_spacing_and_punctuation_do_not_count(texts):
    assert len(set(normalized(texts))) == 1


@pytest.mark.parametrize(
    "texts",
    [
        ("2+2", "22", "2-2", "2*2", "2/2", "2 2", "2.2", "2²", "2:2"),
        ("1.5", "15", "-15", ".15", "15%", "$15"),
        ("\u0661\u066b\u0665", "\u0661\u0665"),
        ("C++", "C", "C#"),
        ("a != b", "a = b", "a < b"),
        ("(2+3)*4", "2+3*4"),
        ("का", "कि", "क"),
        ("si", "sí"),
        (":)", ":(", "👍", "👎", ""),
    ],
)
def test_what_changes_the_meaning_counts(texts):
    assert len(set(normalized(texts))) == len(texts)


@given(st.lists(st.text("aI1 .-()*!=\0\n\u0307é。")))
def test_a_form_does_not_depend_on_its_neighbours(texts):
    assert normalized(texts) == [normalized([text])[0] for text in texts]
