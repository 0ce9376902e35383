"""What the ledger holds. A field may be added, with a default; none may change its meaning."""

from typing import Literal

from afk.letter import Letter
from afk.protocol import Delivery, Question, SessionReport, Wire
from afk.store.ledger import Record


class Facts(Record):
    """The one row of things that there is only one of."""

    key: str = "facts"
    secret: str = ""
    uid_validity: str = ""
    account: str = ""
    forgotten_through: int = 0  # the arrival time of the newest reply that was pruned
    away_since: int = 0  # 0 while the user is at the screen


class Pending(Record):
    """A delivery, by its uid."""

    delivery: Delivery
    decides: bool = False  # it ended a decision
    named_claimant: bool = False
    told: list[str] = []  # the reasons for waiting that the user has been mailed


class Heard(Record):
    """A reply, by its key, at its arrival time."""

    state: Literal["open", "done"] = "open"
    uid: str = ""
    delivered: bool = False


class Uid(Record):
    """A reply by its UID in the current mailbox. Done and flagged ones make up the journal."""

    state: Literal["open", "done", "flagged"] = "open"
    reply: str = ""


Survey = Literal["branch", "files", "patch"]


class Sent(Record):
    """One of afk's mails, by the `n` of its token. The queued ones are the outbox."""

    state: Literal["queued", "deferred", "sent", "dropped"] = "queued"
    ask: str | None = None  # the one ask that a reply to it answers
    by_agent: bool = False
    is_stand_in: bool = False  # for a mail that the server refused
    letter: Letter
    subject: str
    follows: str | None = None
    sent_at: int | None = None
    # What is still to be looked up in the work tree, just before sending.
    survey: Survey | None = "branch"


class Reply(Wire):
    """A mail from the owner, read."""

    delivery: Delivery
    own_words: str
    mail: str | None = None  # the `n` of the mail that it answers
    ask: str | None = None
    doubted: bool = False  # it was let in only to settle a hold
    ambiguous: bool = False  # its subject and its thread name different mails


AskState = Literal["open", "answered", "withdrawn", "expired"]


class Ask(Record):
    """Something that waits for the user, by the `n` of the first mail that carries it."""

    state: AskState = "open"
    kind: Literal["decision", "permission", "question", "held", "probe"]
    subject: str = ""
    options: list[str] = []
    questions: list[Question] = []
    prompt_id: str = ""
    prompt_session: str = ""  # a subagent's id, where one asks
    client: str = ""
    held: Reply | None = None
    hinted: bool = False
    outcome: str = ""
    answered_by: str = ""


class Session(Record):
    """A session as last reported. Its `session_id` is its main session's."""

    state: Literal["watched", "settled"] = "settled"
    report: SessionReport
    owner: str = ""  # the client that last ran it
    storage: str = ""
    gone_at: int = 0  # when its owner vanished in mid-work
    told: str = ""  # the last stop that was mailed
    mailed_prompts: list[str] = []
    last_mail: str | None = None
    notified: bool = False  # the agent's last notify_user was mailed
    echo: str = ""  # a digest of the last quick reply, and how often it came in a row
    echoes: int = 0

    @property
    def stop(self) -> str:
        """Names what the session is doing now, for `told`."""
        return f"{'gone' if self.gone_at else self.report.activity} {self.report.since}"
