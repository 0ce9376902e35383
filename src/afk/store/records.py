"""What the ledger holds. A field may be added, with a default; other changes need a migration."""

from pathlib import PurePath
from typing import Annotated, Any, Literal

from pydantic import Field

from afk.letter import Letter
from afk.protocol import (
    Activity,
    Answer,
    File,
    Prompt,
    Question,
    SessionReport,
    Steer,
    Verdict,
    Wire,
)
from afk.store.ledger import Record

MACHINE = "ses_afksetup"  # stands for the session in mail that is about none


class Position(Wire):
    uid_validity: str
    last_uid: int


class Baseline(Position):
    """Mail from before this point is never a reply, however often the mailbox is read again."""

    uid_validity: str = ""
    last_uid: int = 0
    at: int = 0

    def precedes(self, uid_validity: str, uid: int, arrived: int) -> bool:
        if uid_validity == self.uid_validity:
            return uid > self.last_uid
        return arrived >= self.at // 1000 * 1000  # arrival times are whole seconds


class Facts(Record):
    """The one row of things that there is only one of."""

    key: str = "facts"
    secret: str = ""
    uid_validity: str = ""
    account: str = ""
    # With neither this is a first run. With only a baseline, recent mail is read again.
    baseline: Baseline | None = None
    cursor: Position | None = None
    other_cursors: dict[str, Position] = {}  # in Junk and Archive, by the folder's name
    forgotten_through: int = 0  # the arrival time of the newest reply that was pruned
    trimmings: dict[str, list[str]] = {}  # what each address's app and server add to a mail
    first_run_at: int = 0
    stranger_told_at: int = 0  # the last notice of mail from an address that is not allowed
    outage_mail: str | None = None  # said that afk cannot hear, and nothing has said otherwise
    summoned_at: list[int] = []  # the last mails with the subject "afk" that were answered
    away_sessions: dict[str, int] = {}  # when the owner last wrote to each by mail
    back_at: int = 0
    away_since: int = 0  # 0 while the user is at the screen


Remark = Literal["late", "picked", "unplaced", "unsent", "asks", "belowYes", "approvesNothing"]


class Message(Wire):
    """What a mail holds for a session."""

    key: str  # the same for the same mail, under any UID
    uid: str
    session_id: str
    sender: str = ""  # empty for afk's own word to the agent
    body: str = ""
    files: list[File] = []
    subject: str | None = None  # of the mail that was answered
    remark: Remark | None = None

    @property
    def is_empty(self) -> bool:
        return not (self.body or self.files)


class Reply(Wire):
    """A mail from the owner, read."""

    message: Message
    own_words: str
    mail: str | None = None  # the `n` of the mail that it answers
    ask: str | None = None
    doubted: bool = False  # it was let in only to settle a hold
    ambiguous: bool = False  # its subject and its thread name different mails


Action = Literal["write", "new", "stop"] | Answer | Steer
Delay = Literal["blocked", "waits", "waitsAfterError", "waitsFrozen", "upgrade", "cannotWake"]


class Lease(Wire):
    """A claim that was granted."""

    instance: str
    client: str | None = None  # None if the claimant can be told gone only by the time
    at: int


class Pending(Record):
    """A delivery, by its uid, at the time that it was queued."""

    message: Message
    action: Annotated[Action, Field(union_mode="left_to_right")] = "write"
    lease: Lease | None = None
    decides: bool = False  # it ended a decision
    cancelled: list[str] = []  # for a stop: the texts of the replies that it keeps from running
    told: list[Delay] = []  # the reasons for waiting that the user has been mailed

    @classmethod
    def of(cls, message: Message, action: Action = "write", decides: bool = False) -> Pending:
        uid, session_id = message.uid, message.session_id
        return cls(key=uid, session_id=session_id, message=message, action=action, decides=decides)

    @property
    def answer(self) -> Answer | None:
        return self.action if isinstance(self.action, Answer) else None

    @property
    def returned(self) -> str:
        """The owner's text, for a notice."""
        return "\n\n".join(self.cancelled) or self.message.body

    @property
    def steer(self) -> Steer | None:
        return self.action if isinstance(self.action, Steer) else None

    @property
    def goes_into_the_session(self) -> bool:
        return self.action == "write" or bool(self.steer)

    @property
    def adds_a_message(self) -> bool:
        return self.action == "new" or self.goes_into_the_session

    def fields(self) -> dict[str, Any]:
        """Those that the wire and pending.json share."""
        name = "answer" if self.answer else "steer" if self.steer else self.action
        command = None if name == "write" else name
        more: dict[str, Any] = {"command": command, "answer": self.answer, "steer": self.steer}
        more |= {"files": self.message.files or None}
        return dict(self.message) | more | {"uid": self.key}


class Heard(Record):
    """A reply, by its key, at its arrival time."""

    state: Literal["open", "done"] = "open"
    uid: str = ""
    delivered: bool = False


class Uid(Record):
    """A reply by its UID in the current mailbox. Done and flagged ones make up the journal."""

    state: Literal["open", "done", "flagged"] = "open"
    reply: str = ""


GitSummary = Literal["branch", "files", "patch"]


Form = Literal["full", "short", "bare"]


class Phase(Wire):
    """What a session is doing, and since when. Each is mailed at most once."""

    kind: Activity | Literal["gone", "silent"]
    since: int


class Stop(Wire):
    session_id: str  # a subagent's, where one has stopped
    phase: Phase


class Sent(Record):
    """One of afk's mails, by the `n` of its token. The queued and refused ones are the outbox."""

    # A deferred one waits for a digest, and a withheld one for the end of a suspected loop.
    state: Literal["queued", "refused", "deferred", "withheld", "sent", "dropped"] = "queued"
    letter: Letter
    subject: str
    follows: str | None = None
    sent_at: int | None = None
    git_summary: GitSummary | None = None  # what is still to be added, just before sending
    by_agent: bool = False
    notice: str = ""  # its name, for one of afk's own notices
    returned: str = ""  # a reply that did not answer its ask, which must come back in any case

    # It is true only as long as the one of these that it has.
    ask: str | None = None  # the one ask that a reply to it answers
    group: list[str] = []  # all its asks, in their numbered order, where it has several
    stop: Stop | None = None
    waiting_reply: str | None = None

    form: Form = "full"
    is_last_try: bool = False  # at the whole, after the bare form has gone
    refusals: int = 0
    refusal: str = ""
    refused_at: int = 0

    @property
    def asks(self) -> list[str]:
        return self.group or ([self.ask] if self.ask else [])


AskState = Literal["open", "answered", "withdrawn", "lost", "expired"]


class _Ask(Record):
    """Something that waits for the user, by the `n` of the first mail that carries it."""

    key: str = ""
    state: AskState = "open"
    subject: str = ""
    closed_at: int = 0
    mail: str = ""  # the last that carried it


class Decision(_Ask):
    kind: Literal["decision"] = "decision"
    options: list[str] = []
    registered: bool = False  # through POST /register, so afk has not mailed it
    ended_by_other_text: bool = False  # then the first reply to its own mail is not late


class PromptAsk(_Ask):
    prompt_id: str
    prompt_session: str  # a subagent's id, where one asks
    client: str

    def answer(
        self, decision: Verdict | None = None, answers: list[list[str]] | None = None
    ) -> Answer:
        return Answer(
            ask=self.key,
            client=self.client,
            session_id=self.prompt_session,
            prompt_id=self.prompt_id,
            decision=decision,
            answers=answers,
        )


class PermissionAsk(PromptAsk):
    kind: Literal["permission"] = "permission"
    verdict: Verdict | None = None


class QuestionAsk(PromptAsk):
    kind: Literal["question"] = "question"
    questions: list[Question]
    so_far: dict[int, list[str]] = {}  # what buttons have answered, by the question's place

    @property
    def options(self) -> list[str]:
        return self.questions[0].labels if len(self.questions) == 1 else []


class FormAsk(PromptAsk):
    """A prompt that only the keyboard can answer."""

    kind: Literal["form"] = "form"


class Hold(_Ask):
    kind: Literal["held"] = "held"
    held: Reply
    why: str = "vouchedFor"  # a key under "held" in the messages


class Probe(_Ask):
    kind: Literal["probe"] = "probe"
    session_id: str = MACHINE
    bounce: str = ""
    answered_by: str = ""
    doubt: str = ""  # why a real reply like that answer would be held


Ask = Annotated[
    Decision | PermissionAsk | QuestionAsk | FormAsk | Hold | Probe, Field(discriminator="kind")
]


class Exchange(Wire):
    """One of afk's mails, and the first reply to it."""

    mail: str
    at: int
    is_choice: bool


class Project(Record):
    """A directory that a client has had open. Its key stands for a session in tokens."""

    directory: str
    storage: str
    agents: list[str] | None = None  # None if its plugin cannot steer
    models: list[str] | None = None


class OpenPrompt(Record):
    """Kept apart from its session, which every rule reads, as it can hold megabytes of diffs."""

    prompt: Prompt


class Session(Record):
    """A session as last reported. Its `session_id` is its main session's."""

    state: Literal["watched", "settled"] = "settled"
    report: SessionReport  # without its prompts
    owner: str = ""  # the client that last ran it
    storage: str = ""
    gone_at: int = 0  # when its owner vanished in mid-work
    seen_at: int = 0  # its last report
    output_at: int = 0  # the last report that showed a change, a subagent's too
    told: list[Phase] = []  # of `phase` and `silence`
    written_at: int = 0  # when it took a mail, until the end of that turn has been told
    maybe_unread: list[str] = []  # the texts that it has taken since a turn last ran to its end
    prompts_since: dict[str, int] = {}  # when each open prompt was first reported, by its id
    prompt_asks: dict[str, str] = {}  # the ask for each open prompt, by the prompt's id
    last_mail: str | None = None
    notified: bool = False  # the agent's last notify_user was mailed
    quick_reply: str = ""  # a digest of the last one, and how often it came in a row
    quick_replies: int = 0
    exchanges: list[Exchange] = []  # of the last hour
    loop_confirms: int = 0  # how many replies have been held since a loop was suspected

    @property
    def project(self) -> str:
        return PurePath(self.report.directory).name

    @property
    def has_prompts(self) -> bool:
        return bool(self.prompts_since)

    def prompt_key(self, prompt_id: str) -> str:
        return f"{self.key} {prompt_id}"

    def open_prompt(self, prompt: Prompt) -> OpenPrompt:
        key, since = self.prompt_key(prompt.id), self.prompts_since[prompt.id]
        return OpenPrompt(key=key, session_id=self.session_id, at=since, prompt=prompt)

    @property
    def phase(self) -> Phase:
        return Phase(kind="gone" if self.gone_at else self.report.activity, since=self.report.since)

    @property
    def silence(self) -> Phase | None:
        return None if self.gone_at else Phase(kind="silent", since=self.output_at)
