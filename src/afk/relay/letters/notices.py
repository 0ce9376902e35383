"""The letters in which afk speaks for itself."""

from afk import clock
from afk.letter import Choice, Letter, quote, text
from afk.messages import Messages
from afk.protocol import Steer
from afk.relay.letters.blocks import buttons, go_on, without_buttons
from afk.store.records import Message, Reply, Sent

TEST_BUTTON = "/arrived"  # a known body, so all round it is the owner's app and server


def notice(say: Messages, name: str, returned: str = "", **values: object) -> Letter:
    """Why something did not happen, with the user's text so that it is not lost."""
    blocks = [text(say(f"notice.{name}", **values))]
    if returned:
        blocks.append(quote(returned, say("notice.yourText")))
    return Letter(
        want=say("want.notice"),
        topic=say(f"notice.{name}Subject"),
        blocks=blocks,
        hint=say("notice.deletedHint" if name == "deleted" else "notice.replyHint"),
    )


def new_session(say: Messages, task: str) -> Letter:
    return Letter(
        want=say("want.newSession"),
        topic=say("newSessionBody.createdSubject"),
        lead=task[:1000],
        blocks=[text(say("newSessionBody.createdIntro")), text(task, say("newSessionBody.task"))],
        hint=say("newSessionBody.replyHint"),
    )


def steered(say: Messages, steer: Steer) -> Letter:
    name = "agent" if steer.agent else "model" if steer.model else "compact"
    done = say(f"steer.{name}", name=steer.agent or steer.model)
    blocks = [text(say("steer.waits")), buttons(go_on(say))]
    return Letter(want=say("want.notice"), topic=done, blocks=blocks, hint=say("notice.replyHint"))


def digest(say: Messages, mails: list[Sent], limit: int) -> Letter:
    blocks = [text(say("digest.intro", count=len(mails), limit=limit))]
    for mail in mails:
        blocks += [text(mail.letter.topic, clock.local(mail.at)), *without_buttons(mail.letter)]
    return Letter(
        want=say("want.digest"),
        topic=say("digest.subject", count=len(mails)),
        blocks=blocks,
        hint=say("notice.replyHint"),
        enclosures=[file for mail in mails for file in mail.letter.enclosures],
    )


def held(say: Messages, message: Message, why: str, answered: Sent | None) -> Letter:
    blocks = [
        text(say("held.intro", sender=message.sender, why=why)),
        quote(message.body, say("held.text")),
    ]
    if message.files:
        names = (file.path.rpartition("/")[2] for file in message.files)
        blocks.append(text("\n".join(names), say("held.files")))
    if answered:
        blocks.append(text(answered.subject, say("held.answers")))
        if answered.ask:
            blocks += without_buttons(answered.letter)
    choices = [
        Choice(label=say("held.release"), answer="/yes", primary=True),
        Choice(label=say("held.drop"), answer="/no"),
    ]
    blocks.append(buttons(*choices))
    lead = f"{message.sender}: {message.body[:1000]}"
    return Letter(
        lead=lead,
        want=say("want.held"),
        topic=say("held.subject"),
        blocks=blocks,
        hint=say("held.hint"),
    )


def unclear(say: Messages, asked: Letter, reply: Reply) -> Letter:
    """The same ask again, below what afk read."""
    read = reply.own_words or say("permission.nothingRead")
    again = say("permission.unclearSubject", what=asked.topic)
    opening = [text(say("permission.unclear")), quote(read, say("permission.read"))]
    return asked.model_copy(
        update={
            "topic": asked.topic if asked.preface else again,
            "lead": f"{say('permission.read')} {read}",
            "blocks": [*opening, *asked.blocks[asked.preface :]],
            "preface": len(opening),
        }
    )


def probe(say: Messages) -> Letter:
    button = Choice(label=say("probe.button"), answer=TEST_BUTTON, primary=True)
    blocks = [text(say("probe.intro")), buttons(button)]
    return Letter(want=say("want.probe"), topic=say("probe.subject"), blocks=blocks)
