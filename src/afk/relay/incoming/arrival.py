"""One incoming mail, and what afk knows about it. Each fact is worked out only when asked for."""

import re
from dataclasses import dataclass, field, fields
from functools import cached_property

from afk.config import Config
from afk.mail import automatic, buttons, reading, stamps
from afk.mail.imap_syntax import Fetched
from afk.mail.limits import START_BYTES
from afk.mail.token import Token, Verifier
from afk.providers import is_among, mailbox_of
from afk.relay.core import attachments
from afk.relay.incoming.findings import Answered, Findings, find
from afk.relay.incoming.words import trimmings
from afk.store.backlog import key_of
from afk.store.records import MACHINE, Ask, Baseline, Hold, Message, Reply, Sent, Session
from afk.store.state import State

_SUMMONS = re.compile(r"(\[[\w ]{1,20}\])?\s*[/／]?\s*afk[\s.!?。]*", re.IGNORECASE)
# Beyond these, reading a reply could keep the daemon from answering for 100 ms.
_LIGHT_PARTS = 30
_LIGHT_LINES_AND_TAGS = 4000
_LIGHT_LETTER = 20_000  # characters, as the quote is compared with it


@dataclass(frozen=True)
class Examined(Fetched):
    """A heavy mail that the helper has read. Its `data` is only the start."""

    findings: Findings = field(kw_only=True)

    @classmethod
    def of(cls, mail: Fetched, findings: Findings) -> Examined:
        return cls(*(getattr(mail, one.name) for one in fields(mail)), findings=findings)


class Arrival:
    def __init__(self, fetched: Fetched, state: State, config: Config, now: int) -> None:
        self.fetched, self._state, self.config = fetched, state, config
        self.now = now
        prefix = "" if fetched.folder == "watched" else f"{fetched.folder}-"
        self.uid = f"{prefix}{fetched.uid}"
        self.headers = fetched.headers
        self.verifier = Verifier(state.secret, state.sent.session_of)

    @cached_property
    def _in_subject(self) -> Token | None:
        return self.verifier.in_subject(self.headers.subject)

    @cached_property
    def _replied_to(self) -> Token | None:
        return self.verifier.in_ids(self.headers["In-Reply-To"])

    @cached_property
    def token(self) -> Token | None:
        return (
            self._in_subject or self._replied_to or self.verifier.in_ids(self.headers["References"])
        )

    @property
    def is_summons(self) -> bool:
        """A new mail that asks for afk's status. A server may have put a tag before it."""
        return not self.token and bool(_SUMMONS.fullmatch(self.headers.subject))

    @property
    def session_id(self) -> str:
        return self.token.session_id if self.token else MACHINE

    @cached_property
    def session(self) -> Session | None:
        return self._state.sessions.get(self.session_id)

    @property
    def is_ambiguous(self) -> bool:
        """Its subject names one of afk's mails, and its In-Reply-To another."""
        return bool(self._in_subject and self._replied_to) and self._in_subject != self._replied_to

    @property
    def is_threaded(self) -> bool:
        return bool(self.headers["In-Reply-To"] or self.headers["References"])

    @cached_property
    def sent(self) -> Sent | None:
        """The mail that it answers."""
        return self._state.sent.get(self.token.n) if self.token else None

    @cached_property
    def ask(self) -> Ask | None:
        """Of several, the first that is still open."""
        keys = self.sent.asks if self.sent else []
        asks = [ask for key in keys if (ask := self._state.asks.get(key))]
        return min(asks, key=lambda ask: ask.state != "open", default=None)

    @property
    def confirms_a_hold(self) -> bool:
        """That token went to the recipient alone, so it is proof where the provider gives none."""
        return isinstance(self.ask, Hold) and self.ask.state == "open"

    @cached_property
    def doubt(self) -> str | None:
        if self.fetched.folder == "junk" and "Authentication-Results" not in self.headers:
            return "it is in Junk, and the provider does not vouch for it"
        if self.fetched.folder != "junk" and is_among(self.headers.sender, self.config.token_only):
            return None
        return stamps.doubt(self.headers, self.config.provider)

    @cached_property
    def key(self) -> str:
        """The same for the same mail, under any UID."""
        message_id = self.headers["Message-ID"].strip("<> ")
        return key_of(message_id or self.fetched.data)

    @property
    def was_heard(self) -> bool:
        return self._state.backlog.was_heard(self.key, self.uid)

    @property
    def may_be_forgotten(self) -> bool:
        return self.fetched.arrived <= self._state.facts.forgotten_through

    @property
    def answered(self) -> Answered | None:
        sent = self.sent
        return Answered(sent.letter, self.config.sender, str(self.token)) if sent else None

    @property
    def is_heavy(self) -> bool:
        data = self.fetched.data
        return (
            not self.fetched.whole
            or data.lower().count(b"\ncontent-type:") > _LIGHT_PARTS
            or data.count(b"\n") + data.count(b"<") > _LIGHT_LINES_AND_TAGS
            or bool(self.sent and self.sent.letter.length > _LIGHT_LETTER)
        )

    @cached_property
    def findings(self) -> Findings:
        if isinstance(self.fetched, Examined):
            return self.fetched.findings
        return find(self.fetched.data, self.answered)

    @property
    def reading(self) -> reading.Reading:
        return self.findings.reading

    @property
    def unreadable(self) -> str | None:
        return self.findings.unreadable

    @cached_property
    def _learnt(self) -> list[str]:
        return self._state.facts.trimmings.get(mailbox_of(self.headers.sender), [])

    @cached_property
    def own_words(self) -> str:
        if self.unreadable:
            return ""
        said, signature = self.reading.own_words, self.reading.signature
        if trimmings.has_afterthought(trimmings.without_learnt(signature, self._learnt)):
            said += f"\n\n{signature}"
        said = trimmings.without_learnt(said, self._learnt)
        if f"{buttons.SUBJECT} [omo:" in self.headers.subject:
            said = trimmings.from_the_button(said)
        return trimmings.without_signature(said, self.headers.sender_name)

    @property
    def token_made_at(self) -> int:
        """The original's form has no time, so it is as fresh as the last sight of its session."""
        if self.token and self.token.issued:
            return self.token.issued
        return max(self._state.facts.first_run_at, self.session.seen_at if self.session else 0)

    @property
    def is_history(self) -> bool:
        """From before afk's first run."""
        facts, fetched = self._state.facts, self.fetched
        if fetched.folder != "watched":  # a start in the future is from a clock that ran fast
            return fetched.arrived < facts.first_run_at // 1000 * 1000 <= self.now
        baseline = facts.baseline or Baseline()
        is_later = baseline.precedes(facts.uid_validity, fetched.uid, fetched.arrived)
        return not (is_later or self.sent)

    @cached_property
    def bounced_mail(self) -> Token | None:
        """A bounce may name afk's mail only in its body."""
        if not automatic.bounce(self.headers):
            return None
        verifier = self.verifier
        return self.token or verifier.in_subject(self.start) or verifier.in_ids(self.start)

    @property
    def start(self) -> str:
        return self.fetched.data[:START_BYTES].decode(errors="replace")

    def reply(self) -> Reply:
        """Saves its attachments, and its text if that is too long to pass on."""
        text = trimmings.without_learnt(self.reading.text, self._learnt)
        n, files = self.token.n if self.token else None, self.findings.files
        message = Message(
            key=self.key,
            uid=self.uid,
            session_id=self.session_id,
            sender=self.headers.sender,
            body=attachments.within_limit(self.key, text),
            files=attachments.save(self.key, self.reading.attachments) if files is None else files,
            subject=self.sent.letter.topic if self.sent else None,
            remark="unplaced" if n and not self.sent else None,
        )
        is_cut = self.findings.is_cut or message.body != text
        return Reply(
            message=message,
            # A cut text ends with a note that says so. That keeps it from reading as a bare yes.
            own_words=message.body if is_cut else self.own_words,
            mail=n,
            ask=self.sent.ask if self.sent else None,
            doubted=self.confirms_a_hold and bool(self.doubt),
            ambiguous=self.is_ambiguous,
        )
