"""Where rules put the mail that they write."""

from afk.clock import HOUR, NEVER, Clock
from afk.config import Settings
from afk.letter import Letter
from afk.mail import token
from afk.relay.core.asks import Asks
from afk.relay.core.sessions import Sessions
from afk.relay.letters import blocks, notices
from afk.store.records import Ask, Decision, GitSummary, Hold, Sent
from afk.store.state import State
from afk.text import one_line

NOTICES_PER_HOUR = 20  # in a session, so that no loop can run on


class Outbox:
    def __init__(
        self, state: State, settings: Settings, asks: Asks, sessions: Sessions, now: Clock
    ) -> None:
        self._sent, self._transaction = state.sent, state.transaction
        self._settings, self._asks, self._sessions, self._now = settings, asks, sessions, now
        self.get, self.save = state.sent.get, state.sent.put
        self._last_issued = state.sent.latest()

    def queued(self) -> list[str]:
        return self._sent.keys(state="queued")

    def tell(self, session_id: str, name: str, returned: str = "", **values: object) -> None:
        """One of afk's own notices, by its name among the messages."""
        self.notice(session_id, notices.notice(self._settings.text, name, returned, **values))

    def notice(
        self, session_id: str, letter: Letter, git: GitSummary = "branch", by_agent: bool = False
    ) -> Sent:
        mail = self.draft(session_id, letter)
        mail.by_agent, mail.git_summary = by_agent, git
        others_wait = self._sent.keys(1, state="deferred", session=session_id)
        if others_wait or self._room_from(session_id) > self._now():
            mail.state = "deferred"
            self._sent.put(mail)
            return mail
        return self.queue(mail)

    def ask(self, letter: Letter, ask: Ask) -> Sent:
        """Opens the ask, or repeats it. Only a reply to such a mail answers it."""
        mail = self.draft(ask.session_id, letter)
        ask.key, ask.subject = ask.key or mail.key, ask.subject or mail.letter.topic
        mail.ask, mail.by_agent = ask.key, isinstance(ask, Decision)
        self._asks.save(ask)
        return self.queue(mail, threads=not isinstance(ask, Hold))

    def draft(self, session_id: str, letter: Letter) -> Sent:
        issued = self._last_issued = max(self._now(), self._last_issued + 1)
        blocks.attach_long_blocks(self._settings.text, letter)
        letter.topic = token.defuse(one_line(letter.topic))
        name = token.defuse(one_line(self._sessions.get(session_id).project, 40))
        subject = f"{letter.want} {f'[{name}] ' if name else ''}{letter.topic}"
        return Sent(
            key=token.base36(issued),
            session_id=session_id,
            at=issued,
            letter=letter,
            subject=one_line(subject, 300),
            git_summary="branch",
        )

    def queue(self, mail: Sent, threads: bool = True) -> Sent:
        session = self._sessions.get(mail.session_id)
        mail.follows = session.last_mail
        if threads:  # a later mail's headers would give a hold's token away
            session.last_mail = mail.key
            self._sessions.save(session)
        self._sent.put(mail)
        return mail

    def _room_from(self, session_id: str) -> int:
        """When the session may send its next notice."""
        recent = sorted(
            mail.at
            for state in ("queued", "sent")
            for mail in self._sent.find(state=state, session=session_id, since=self._now() - HOUR)
            if not mail.ask
        )
        return recent[-NOTICES_PER_HOUR] + HOUR if len(recent) >= NOTICES_PER_HOUR else 0

    def review(self) -> int:
        """Sends deferred notices as one digest, once there is room."""
        deadline = NEVER
        for session_id in self._sent.sessions(state="deferred"):
            if (room_from := self._room_from(session_id)) > self._now():
                deadline = min(deadline, room_from)
                continue
            mails = self._sent.find(state="deferred", session=session_id)
            wants_patch = any(mail.git_summary == "patch" for mail in mails)
            with self._transaction():
                self._sent.drop(state="deferred", session=session_id)
                letter = notices.digest(self._settings.text, mails, NOTICES_PER_HOUR)
                self.notice(session_id, letter, "patch" if wants_patch else "branch")
        return deadline
