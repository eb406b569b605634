"""Seeded datasets in four shapes, whose texts have quotes and colons.

One text in five has a word beyond ASCII, and one in ten is Chinese throughout.
"""

import random
from collections.abc import Callable, Iterator

import goldenspec as gs
from goldenspec.model import AnyGolden

SEED = 2027
WORDS = (  # noqa: SIM905
    "the a of to and in is for your our order account refund parcel invoice policy within days "
    "please contact support team delivery address payment card bank transfer, customer's plan "
    "monthly upgrade cancel request number 2024 12% details: available. shipping return item "
    '"express" 9:30'
).split()
FOREIGN = ("café", "Größe", "“quoted”", "don’t", "10 €", "配送", "возврат", "—")
CHINESE = (
    "订单",
    "退款",
    "我们的",
    "发票",
    "请联系",
    "客服，",
    "配送",
    "地址",
    "三天内",
    "可以。",
    "说明：",
)


class Author:
    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)

    def text(self, words: int) -> str:
        count, language = self.rng.randint(words * 2 // 3, words * 4 // 3), self.rng.random()
        if language < 0.1:
            return "".join(self.rng.choices(CHINESE, k=count))
        chosen = self.rng.choices(WORDS, k=count)
        if language < 0.3:
            chosen.insert(self.rng.randrange(len(chosen)), self.rng.choice(FOREIGN))
        return " ".join(chosen)

    def qa(self) -> gs.Golden:
        return gs.Golden(self.text(10), expected_output=self.text(14))

    def rag(self) -> gs.Golden:
        golden = self.qa()
        golden.actual_output = self.text(20)
        golden.context = [self.text(45)]
        golden.source_file = f"docs/{self.rng.randrange(500)}.md"
        sourced = gs.RetrievedContextData(self.text(45), golden.source_file)
        golden.retrieval_context = [*(self.text(45) for _ in range(4)), sourced]
        return golden

    def tool(self) -> gs.ToolCall:
        return gs.ToolCall(
            self.rng.choice(("search", "get_order", "refund", "send_email")),
            type="FUNCTION",
            input_parameters={"query": self.text(4), "limit": self.rng.randrange(1, 50)},
            output={"ok": True, "score": round(self.rng.random(), 3)},
        )

    def agent(self) -> gs.Golden:
        golden = self.qa()
        golden.tools_called = [self.tool() for _ in range(3)]
        golden.expected_tools = [self.tool() for _ in range(2)]
        golden.additional_metadata = {"split": "test", "difficulty": self.rng.randrange(5)}
        return golden

    def chat(self) -> gs.ConversationalGolden:
        turns = [gs.Turn("assistant" if n % 2 else "user", self.text(22)) for n in range(8)]
        return gs.ConversationalGolden(
            self.text(14), self.text(10), turns, gs.Persona(self.text(10))
        )


SHAPES = ("qa", "rag", "agent", "chat")


def generate(shape: str, count: int) -> Iterator[AnyGolden]:
    """Beyond 20,000, the records repeat with a number in front: inventing them is slow."""
    make: Callable[[], AnyGolden] = getattr(Author(SEED), shape)
    stock = [make() for _ in range(min(count, 20_000))]
    yield from stock
    key = "scenario" if shape == "chat" else "input"
    for number in range(len(stock), count):
        golden = stock[number % len(stock)].__copy__()
        setattr(golden, key, f"{number} {getattr(golden, key)}")
        yield golden


class Ticket(gs.Golden):
    """A subclass with one field of its own."""

    priority: int | None = None
