"""The everyday names of fields, which make up the plain layout."""

import re
import unicodedata
from collections.abc import Container
from functools import cache, lru_cache

from goldenspec.core.shapes import normalize_key


@lru_cache(maxsize=4096)
def normalize(name: str) -> str:
    """What the spellings of a name have in common, in any script."""
    return normalize_key(unicodedata.normalize("NFKC", name).casefold()).rstrip(":")


def _names(*lines: str) -> tuple[str, ...]:
    return tuple(name for line in lines for name in line.split())


OWN_LAYOUT = "goldenspec"
PLAIN_LAYOUT = "plain"
DISPLACED_PREFIX = "unmapped_"  # for a key that has a field's name, and does not give that field

CHATS = _names("messages conversations conversation dialogue dialog chat contents turns")
QUESTIONS = _names(
    "question questions q query queries prompt prompts inputs instruction problem request",
    "user_input user_question user_query user_prompt user_message user_request utterance",
    "question_text query_text prompt_text input_text input_question input_query input_prompt",
    "test_question test_input test_query eval_question",
    "问题 题目 提问 用户问题 問題 題目 提問 質問 質問文 問い 設問 질문 문제 질의",
    "pregunta preguntas consulta pergunta perguntas questão frage fragen domanda domande",
    "entrada entrée eingabe 输入 輸入 入力 입력",
    "вопрос вопросы запрос سؤال السؤال प्रश्न सवाल pertanyaan soal",
)
PLURALS = _names("questions queries prompts contents")  # an object under these holds several
# Names that call a value the right answer, and so give the expected output.
TRUTHS = _names(
    "ground_truth ground_truths groundtruth_answer ground_truth_answer truth true_answer gt",
    "gt_answer reference references reference_answer reference_answers reference_response",
    "reference_output reference_outputs ref_answer expected expected_answer expected_answers",
    "expected_response expected_result expected_outputs ideal ideal_answer ideal_response",
    "ideal_output target targets target_answer gold gold_answer gold_answers golden_answer",
    "golden_answers gold_response correct_answer correct_answers best_answer standard_answer",
    "参考答案 标准答案 正确答案 期望答案 预期答案 期望回答 參考答案 標準答案 正確答案",
    "正解 模範解答 模範回答 期待される回答 想定回答 정답 모범답안 기대답변",
    "respuesta_esperada respuesta_correcta respuesta_de_referencia resposta_esperada",
    "resposta_correta resposta_de_referência gabarito réponse_attendue reponse_attendue",
    "réponse_de_référence bonne_réponse erwartete_antwort richtige_antwort referenzantwort",
    "musterantwort musterlösung risposta_attesa risposta_corretta risposta_di_riferimento",
    "эталонный_ответ правильный_ответ ожидаемый_ответ эталон الإجابة_الصحيحة الإجابة_المرجعية",
    "esperado esperada attendu attendue erwartet atteso attesa 期望 预期 期待",
    "सही_उत्तर jawaban_benar jawaban_referensi kunci_jawaban",
)
# Names for the expected output, unless the record also has one of TRUTHS.
ANSWERS = _names(
    "answer answers a answer_text output_answer completion output output_text",
    "答案 回答 解答 答え 답변 답 대답",
    "respuesta respuestas resposta respostas réponse reponse réponses",
    "antwort antworten risposta risposte ответ ответы إجابة الإجابة جواب الجواب उत्तर जवाब jawaban",
)
# Beside a list of `answers`, these say which of its choices is the right one.
CHOICE_MARKS = _names(
    "correct correct_index correct_idx correct_option correct_choice correct_answer_index",
    "answer_index answer_idx answer_key label",
)
# Names for the other fields. If a file has several names for one field, none is used.
OTHER_FIELDS = {
    "actual_output": _names(
        "response llm_answer llm_response llm_output actual_answer actual_response actual",
        "generated_answer generated_response generated_output model_response model_output",
        "prediction predicted_answer bot_response rag_answer 模型回答 实际回答",
    ),
    "context": _names(
        "reference_contexts reference_context ground_truth_context ground_truth_contexts",
        "expected_context expected_contexts gold_context",
    ),
    "retrieval_context": _names(
        "retrieved_contexts retrieved_context contexts retrieval_contexts retrieved_documents",
        "retrieved_chunks",
    ),
    "expected_tools": _names("reference_tool_calls expected_tool_calls expected_tool_use"),
    "additional_metadata": _names("metadata"),
}


# These give the input only where no key has a name from QUESTIONS or CHATS.
_OTHER_QUESTION = re.compile(
    r"[Mm]essage|(?!(?i:is|has|num|sub|next|related|rewritten)[_ Q])"
    r"(?:[A-Za-z]+_[Qq]|[A-Za-z]+ ?Q)uestion|\w{2}(?:问题|問題|提问|質問| ?질문)"
)
# Settings, manifests and translations use these words too.
_COMMON_WORDS = _names(
    "q query queries prompt prompts inputs instruction problem request questions",
    "user_prompt user_message prompt_text query_text input_text",
    "entrada entrée eingabe 输入 輸入 入力 입력",
    "a completion output target targets reference references gt gold",
)
_ANSWER_FIELDS = _names(
    "expected_output expected_outcome expected_tools turns",
    "actual_output retrieval_context retrieved_contexts user_description",
)


def is_among(key: str, names: tuple[str, ...]) -> bool:
    return normalize(key) in _normalized(names)


@cache
def _normalized(names: tuple[str, ...]) -> frozenset[str]:
    return frozenset(map(normalize, names))


def is_other_question(key: str) -> bool:
    """Whether a key is a less usual name for the input, such as `customer_question`."""
    return _OTHER_QUESTION.fullmatch(key) is not None


def may_be_input_key(key: str) -> bool:
    """Whether some layout takes a record's input from this key."""
    return is_among(key, ("input", "vars", "eval_id")) or (
        is_among(key, QUESTIONS) or is_among(key, CHATS) or is_other_question(key)
    )


def may_answer(key: str) -> bool:
    return is_among(key, TRUTHS) or is_among(key, ANSWERS) or is_among(key, _ANSWER_FIELDS)


def is_sure_question(key: str) -> bool:
    return is_among(key, QUESTIONS) and not is_among(key, _COMMON_WORDS)


def is_sure_answer(key: str) -> bool:
    return may_answer(key) and not is_among(key, _COMMON_WORDS)


def lists_alternatives(key: str) -> bool:
    """Whether a key says that each item of its list is a right answer."""
    return normalize(key).endswith(("answers", "truths", "targets", "references", "aliases"))


def free_name(key: str, taken: Container[str]) -> str:
    while key in taken:
        key = DISPLACED_PREFIX + key
    return key
