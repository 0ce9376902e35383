"""Where rules put the mail that they write."""

from afk.clock import DAY, HOUR, MINUTE, NEVER, Clock, after
from afk.config import Settings
from afk.letter import Letter
from afk.mail import token
from afk.relay.core.asks import Asks
from afk.relay.core.sessions import Sessions
from afk.relay.letters import notices
from afk.store.records import Ask, GitSummary, Hold, Sent
from afk.store.state import State
from afk.text import one_line

UPDATES_PER_HOUR = 20  # from one agent; the rest follow as a digest


class Outbox:
    def __init__(
        self, state: State, settings: Settings, asks: Asks, sessions: Sessions, now: Clock
    ) -> None:
        self._sent, self.get, self.save = state.sent, state.sent.get, state.sent.put
        self._settings, self._asks, self._sessions, self._now = settings, asks, sessions, now
        self._last_issued = 0

    def queued(self) -> list[str]:
        return self._sent.keys(state="queued") + self._sent.keys(state="refused")

    def tell(self, session_id: str, name: str, returned: str = "", **values: object) -> Sent:
        """One of afk's own notices, by its name among the messages."""
        letter = notices.notice(self._settings.text, name, returned, **values)
        if not self._sessions.is_real(session_id):
            letter.hint = self._settings.text("command.machineHint")
        mail = self.draft(session_id, letter)
        mail.notice = name
        return self.queue(mail)

    def notice(self, session_id: str, letter: Letter, git: GitSummary = "branch") -> Sent:
        return self.queue(self.draft(session_id, letter, git))

    def update(self, session_id: str, letter: Letter) -> Sent:
        """The agent's own news. No other mail is ever deferred."""
        mail = self.draft(session_id, letter)
        mail.by_agent = True
        others_wait = self._sent.keys(1, state="deferred", session=session_id)
        if others_wait or self._room_from(session_id) > self._now():
            mail.state = "deferred"
        return self.queue(mail)

    def ask(self, letter: Letter, *asks: Ask, returned: str = "") -> Sent:
        """Opens the asks, or repeats them. Only a reply to such a mail answers one.

        `returned` comes back in a notice if they end before this mail has gone.
        """
        mail = self.draft(asks[0].session_id, letter)
        for place, ask in enumerate(asks):
            ask.key = ask.key or (f"{mail.key}-{place}" if place else mail.key)
            ask.subject, ask.mail = ask.subject or mail.letter.topic, mail.key
            self._asks.save(ask)
        mail.ask, mail.returned = asks[0].key, returned
        mail.group = [ask.key for ask in asks] if len(asks) > 1 else []
        return self.queue(mail, threads=not isinstance(asks[0], Hold))

    def draft(self, session_id: str, letter: Letter, git: GitSummary = "branch") -> Sent:
        issued = self._now()
        if issued <= self._last_issued < issued + MINUTE:
            issued = self._last_issued + 1
        while self._sent.get(token.base36(issued)):  # the clock has been set back
            issued += 1
        self._last_issued = issued
        key = token.base36(issued)
        mail = Sent(key=key, session_id=session_id, at=issued, letter=letter, subject="")
        mail.git_summary = git
        self.rewrite(mail, letter)
        return mail

    def rewrite(self, mail: Sent, letter: Letter) -> None:
        session = self._sessions.get(mail.session_id)
        letter.title = one_line(session.report.title, 60)
        letter.topic = token.defuse(one_line(letter.topic))
        name = token.defuse(one_line(session.project, 40))
        subject = f"{letter.want} {f'[{name}] ' if name else ''}{letter.topic}"
        mail.letter, mail.subject = letter, one_line(subject, 300)

    def queue(self, mail: Sent, threads: bool = True) -> Sent:
        session = self._sessions.get(mail.session_id)
        mail.follows = session.last_mail
        # A later mail's headers would give a hold's token away.
        if threads and mail.state == "queued":
            session.last_mail = mail.key
            self._sessions.save(session)
        self._sent.put(mail)
        return mail

    def _room_from(self, session_id: str) -> int:
        """When the agent may send its next update."""
        now = self._now()
        last_hour = self._sent.find(session=session_id, since=now - HOUR, before=now + MINUTE)
        recent = sorted(mail.at for mail in last_hour if mail.by_agent and mail.state != "deferred")
        return recent[-UPDATES_PER_HOUR] + HOUR if len(recent) >= UPDATES_PER_HOUR else 0

    def review(self) -> int:
        deferred, withheld = (self._sent.sessions(state=s) for s in ("deferred", "withheld"))
        deadlines = [*map(self._send_digest, deferred), *map(self._send_withheld, withheld)]
        return min(deadlines, default=NEVER)

    def _send_digest(self, session_id: str) -> int:
        if (room_from := self._room_from(session_id)) > self._now():
            return room_from
        mails = self._sent.find(state="deferred", session=session_id)
        self._sent.drop(state="deferred", session=session_id)
        self.notice(session_id, notices.digest(self._settings.text, mails, UPDATES_PER_HOUR))
        return NEVER

    def _send_withheld(self, session_id: str) -> int:
        """Once the loop is over, or after a day: a responder gets one mail a day for each."""
        is_looping, now = self._sessions.get(session_id).loop_confirms, self._now()
        for mail in self._sent.find(state="withheld", session=session_id):
            if is_looping and (due_at := after(mail.at, DAY, now)) > now:
                return due_at
            mail.state = "queued"
            self._sent.put(mail)
        return NEVER
