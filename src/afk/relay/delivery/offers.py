"""A waiting delivery as a client is given it."""

from pathlib import Path

from afk.protocol import Delivery
from afk.relay.core import Asks, Sessions, attachments
from afk.relay.delivery.frame import frame, frame_answers, frame_file
from afk.store.records import Pending, QuestionAsk
from afk.text import one_line

TITLE_LENGTH = 60


def offer(pending: Pending, sessions: Sessions, asks: Asks) -> Delivery:
    message, answer = pending.message, pending.answer
    delivery = Delivery(**pending.fields(), texts=[frame(pending)])
    if message.remark != "unsent":  # that one is not the user's words
        names = (Path(file.path).name for file in message.files)
        delivery.shown = "\n".join(filter(None, (message.body, *names))) or None
    if pending.adds_a_message and message.files:
        texts = ((file.path, attachments.text_of(file)) for file in message.files)
        delivery.texts += [frame_file(path, text) for path, text in texts if text]
        delivery.images = [file for file in message.files if file.kind == "image"]
    if pending.action == "new":
        delivery.title = one_line(message.body.partition("\n")[0], TITLE_LENGTH)
        delivery.directory = sessions.get(pending.session_id).report.directory
    elif pending.goes_into_the_session:
        delivery.texts = [] if message.is_empty else delivery.texts
        # The next try may be hours off, and the text would wait for it.
        family = sessions.family(pending.session_id)
        delivery.interrupt = any(s.phase.kind == "retrying" and s.phase in s.told for s in family)
    elif answer and answer.answers and isinstance(ask := asks.get(answer.ask), QuestionAsk):
        delivery.texts = [frame_answers([q.text for q in ask.questions], answer.answers)]
    elif answer and answer.decision != "reject":
        delivery.texts = []
    return delivery
