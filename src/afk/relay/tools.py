"""The agent's three tools. Each returns text that the model can act on."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from afk.mail.errors import Misconfigured, Rejected
from afk.protocol import Mode, ToolCall
from afk.relay import letters
from afk.relay.away import Away
from afk.relay.context import Context
from afk.store.records import Ask, Sent
from afk.text import one_line

MAX_TEXT = 200_000
Text = Annotated[str, Field(max_length=MAX_TEXT)]
Needed = Annotated[Text, Field(min_length=1)]


class Arguments(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True, extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        """Models write null for an optional argument that they do not use."""
        return (
            {k: v for k, v in given.items() if v is not None} if isinstance(given, dict) else given
        )


class RequestDecision(Arguments):
    subject: Needed
    question: Needed
    context: Text = ""
    options: list[Annotated[str, Field(min_length=1, max_length=2000)]] = Field([], max_length=50)
    recommendation: Text = ""


class NotifyUser(Arguments):
    subject: Needed
    message: Needed


class SetEmailMode(Arguments):
    mode: Mode


ARGUMENTS: dict[str, type[Arguments]] = {
    "request_decision": RequestDecision,
    "notify_user": NotifyUser,
    "set_email_mode": SetEmailMode,
}


def _explain(name: str, error: ValidationError) -> str:
    wrong = [f"{'.'.join(map(str, e['loc'])) or 'arguments'}: {e['msg']}" for e in error.errors()]
    return (
        f"[ERROR] Bad arguments for {name}. {one_line('; '.join(wrong), 1000)}. "
        f"It takes: {', '.join(ARGUMENTS[name].model_fields)}. Correct them and call it again."
    )


class Tools:
    def __init__(self, context: Context, away: Away) -> None:
        self._cx, self._away = context, away

    async def call(self, call: ToolCall) -> str:
        cx = self._cx
        if call.name not in ARGUMENTS:
            return f"[ERROR] afk has no tool {call.name!r}"
        if not call.session or call.session.parent_id:
            return cx.text("tool.mainSessionOnly")
        try:
            arguments = ARGUMENTS[call.name].model_validate(call.arguments)
        except ValidationError as error:
            return _explain(call.name, error)
        with cx.state.transaction():
            cx.take_report(call.instance_id, call.session)
        result = await self._run(call.session.id, arguments)
        problem = cx.settings.problem and f"[ERROR] afk's config is wrong: {cx.settings.problem}"
        return "\n".join(
            filter(None, (result, problem) if cx.settings.config else (problem, result))
        )

    async def _run(self, session_id: str, arguments: Arguments) -> str:
        if isinstance(arguments, RequestDecision):
            return await self._request_decision(session_id, arguments)
        if isinstance(arguments, NotifyUser):
            return await self._notify_user(session_id, arguments)
        assert isinstance(arguments, SetEmailMode)
        return self._set_email_mode(session_id, arguments.mode)

    async def _request_decision(self, session_id: str, given: RequestDecision) -> str:
        cx = self._cx
        if not cx.away:
            return cx.text("tool.modeOff")
        if not cx.settings.config:
            return ""
        if cx.asks.awaits_decision(session_id):
            return cx.text("tool.alreadyPending")
        ask = Ask(key="", session_id=session_id, kind="decision", options=given.options)
        with cx.state.transaction():
            mail = cx.outbox.ask(letters.decision(cx.text, **given.model_dump()), ask)
        return await self._outcome(mail, "tool.requested", "tool.decisionQueued")

    async def _notify_user(self, session_id: str, given: NotifyUser) -> str:
        cx = self._cx
        result = "" if cx.away else cx.text("tool.notifyModeOff")
        if cx.away and cx.settings.config:
            with cx.state.transaction():
                letter = letters.update(cx.text, given.subject, given.message)
                mail = cx.outbox.notice(session_id, letter, by_agent=True)
            result = await self._outcome(mail, "tool.notified", "tool.notifyQueued")
            mailed = not result.startswith("[ERROR]")
        else:
            mailed = False
        session = cx.sessions.get(session_id)
        if session.notified != mailed:
            session.notified = mailed
            cx.sessions.save(session)
        return result

    async def _outcome(self, mail: Sent, sent: str, queued: str) -> str:
        error = await self._cx.outbox.first_try(mail)
        if isinstance(error, Rejected | Misconfigured):
            return f"[ERROR] The email was not sent: {error}"
        return self._cx.text(queued, reason=error) if error else self._cx.text(sent)

    def _set_email_mode(self, session_id: str, mode: Mode) -> str:
        cx = self._cx
        if mode == "off" and cx.away:
            with cx.state.transaction():
                cx.notice(session_id, "modeOff")
        self._away.switch(mode)
        return cx.text("tool.modeOn" if mode == "on" else "tool.modeDisabled")
