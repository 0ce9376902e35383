"""The test mail of `afk setup` and `afk doctor`, which belongs to no session."""

from afk.letter import Block, Choice, Letter, text
from afk.relay.context import Context
from afk.store.records import Ask, Sent

SESSION = "ses_afksetup"


def withdraw(cx: Context) -> None:
    for ask in cx.asks.open(SESSION):
        cx.asks.close(ask.key, "withdraw")


def send(cx: Context) -> Sent:
    button = Choice(label=cx.text("probe.button"), answer="ok", primary=True)
    blocks = [text(cx.text("probe.intro")), Block(kind="buttons", choices=[button])]
    letter = Letter(want=cx.text("want.probe"), topic=cx.text("probe.subject"), blocks=blocks)
    with cx.state.transaction():
        withdraw(cx)
        return cx.outbox.ask(letter, Ask(key="", session_id=SESSION, kind="probe"))


def answered(cx: Context, ask: Ask, sender: str, doubt: str) -> None:
    if ask.state == "open":
        ask.answered_by = sender
        cx.asks.save(ask)
        cx.asks.close(ask.key, "answer", doubt)
