"""The wire between the daemon and its clients, in afk's words and never opencode's."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
)
from pydantic.alias_generators import to_camel

Mode = Literal["on", "off"]
Verdict = Literal["once", "always", "reject"]
Activity = Literal["working", "retrying", "idle", "failed", "aborted", "deleted"]
Moment = Annotated[int, Field(ge=0, le=10**14)]
Name = Annotated[str, Field(min_length=1, max_length=500)]


def _wire_name(field: str) -> str:
    """The original writes sessionID but instanceId."""
    return {"session_id": "sessionID", "parent_id": "parentID"}.get(field, to_camel(field))


class Wire(BaseModel):
    model_config = ConfigDict(
        alias_generator=_wire_name,
        populate_by_name=True,
        coerce_numbers_to_str=True,
    )

    def wire(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)

    @classmethod
    def salvage(cls, given: dict[str, Any]) -> Self:
        """With the default for each field that is mistyped."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            wrong = {problem["loc"][0] for problem in error.errors()}
            return cls.model_validate({k: v for k, v in given.items() if k not in wrong})


class Change(Wire):
    path: str
    diff: str = ""
    left_out: int = 0  # characters that the client cut from the diff's end


class Permission(Wire):
    kind: Literal["permission"] = "permission"
    id: str
    action: str
    command: str = ""
    description: str = ""  # what the agent says that the call is for
    said: str = ""  # the end of what the agent wrote just before the call
    targets: list[str] = []
    changes: list[Change] = []
    details: dict[str, Any] = {}
    always: list[str] = []
    left_out: int = 0  # characters that the client cut from anything but a diff


class Option(Wire):
    label: str
    description: str = ""


class Question(Wire):
    text: str
    options: list[Option] = []
    multiple: bool = False

    @property
    def labels(self) -> list[str]:
        return [option.label for option in self.options]


class Questions(Wire):
    kind: Literal["question"] = "question"
    id: str
    questions: list[Question]
    needs_keyboard: bool = False  # the client has no way to answer it


Prompt = Annotated[Permission | Questions, Field(discriminator="kind")]


class Todo(Wire):
    text: str
    status: str


class Running(Wire):
    tool: str
    what: str = ""  # its command, file or description
    since: Moment = 0


class SessionReport(Wire):
    """All that a client knows of one session. Each report replaces the last."""

    id: str
    directory: str = ""
    title: str = ""
    parent_id: str | None = None
    agent: str = ""
    model: str = ""  # as in `Report.models`
    activity: Activity = "idle"
    since: Moment = 0  # when the activity began; 0 if this client has not run the session
    problem: str = ""
    next_try: Moment | None = None
    prompts: list[Prompt] = []
    last_text: str = ""
    last_tool: str = ""
    todos: list[Todo] = []
    typed_at: int = 0  # the last message from the keyboard
    output_at: int = 0  # the last sign of progress, reported at most each `output_report_ms`
    edited: list[str] | None = None  # files that its tools wrote, and its subagents'
    shell_spans: list[tuple[Moment, Moment]] = []  # when their shell commands ran
    running: list[Running] = []  # tool calls under way

    @field_validator("prompts", mode="wrap")
    @classmethod
    def _keep_every_prompt(cls, given: Any, parse: ValidatorFunctionWrapHandler) -> Any:
        """One that makes no sense still blocks its session, so the user must hear of it."""
        try:
            return parse(given)
        except ValidationError as error:
            wrong = {problem["loc"][:1] for problem in error.errors()}
        prompts = []
        for place, one in enumerate(given if isinstance(given, list) else ()):
            name = str(one.get("id") if isinstance(one, dict) else place)
            form = Questions(id=name, questions=[Question(text=name)], needs_keyboard=True)
            prompts.append(form if (place,) in wrong else one)
        return parse(prompts)

    @property
    def busy(self) -> bool:
        return self.activity in ("working", "retrying")


class Hello(Wire):
    """The query of a named client's GET /events."""

    instance_id: Name
    directory: str
    # Clients with the same storage see the same sessions. The daemon only compares it.
    storage: str = ""


class Report(Wire):
    instance_id: Name
    version: str = ""
    sessions: list[SessionReport]
    # What the user may switch to. Sent after each connect and when it changes; else None.
    agents: list[str] | None = None
    models: list[str] | None = None  # provider/model

    @field_validator("sessions", mode="before")
    @classmethod
    def _each_on_its_own(cls, given: Any) -> Any:
        """A wrong field costs only itself, and no other session anything."""
        if not isinstance(given, list):
            return given
        reports = [dict(one) for one in given if isinstance(one, dict | SessionReport)]
        return [SessionReport.salvage(one) for one in reports if isinstance(one.get("id"), str)]


class ModeRequest(Wire):
    mode: Mode


class Registration(Wire):
    session_id: Name


class Release(Wire):
    session_id: str = ""


class Claim(Wire):
    uid: Name
    session_id: Name
    instance_id: Name


class Ack(Claim):
    created: SessionReport | None = None
    unread: list[str] = []  # after a stop: replies that were stored, but that no turn had read

    @property
    def reached(self) -> str:
        """The session that got the delivery."""
        return self.created.id if self.created else self.session_id


class Decline(Claim):
    """A claimant hands a delivery back."""

    reason: Literal["elsewhere", "missing", "stale", "failed"]
    directory: str = ""
    detail: str = ""


class ToolCall(Wire):
    instance_id: Name
    name: str
    session: SessionReport | None = None
    arguments: Any = None


class File(Wire):
    """An attachment, saved on disk."""

    path: str
    kind: Literal["image", "text", "other"]
    mime: str
    charset: str | None = None


class Answer(Wire):
    """What to tell one prompt of one client."""

    ask: str
    client: str
    session_id: str
    prompt_id: str
    decision: Verdict | None = None
    answers: list[list[str]] | None = None


class Steer(Wire):
    """What to change in a session, before any text of the same delivery."""

    agent: str | None = None
    model: str | None = None
    compact: bool | None = None


Command = Literal["new", "answer", "stop", "steer"]


class PlainDelivery(Wire):
    """A `delivery` event as the original has it."""

    uid: str
    session_id: str = ""
    body: str = ""
    sender: Annotated[str, Field(alias="from")] = ""
    command: Command | None = None
    files: list[File] | None = None


class Delivery(PlainDelivery):
    """A `delivery` event for a named client."""

    key: str  # names the mail for good, so that a client can tell that it is done already
    texts: list[str] = []
    shown: str | None = None  # what the transcript shows in place of `texts`
    images: list[File] | None = None
    interrupt: bool | None = None
    title: str | None = None
    directory: str | None = None
    answer: Answer | None = None
    steer: Steer | None = None
    may_inject: bool | None = None  # False where a message would harm the session


class ModeEvent(Wire):
    mode: Mode
    notice: str
    badge: str
    reconnect_base_ms: int
    reconnect_max_ms: int
    output_report_ms: int
