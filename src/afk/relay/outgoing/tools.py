"""The agent's three tools. Each returns text that the model can act on."""

import asyncio
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from afk.config import Settings
from afk.letter import Enclosure
from afk.mail.errors import Misconfigured
from afk.protocol import Mode, ToolCall
from afk.relay.core import Asks, Away, Outbox, Sessions
from afk.relay.letters import agent as letters
from afk.relay.letters.privacy import Privacy
from afk.relay.outgoing import files
from afk.relay.outgoing.sending import Sending
from afk.store.ledger import Transaction
from afk.store.records import Decision, Sent
from afk.text import one_line

MAX_TEXT = 200_000
Text = Annotated[str, Field(max_length=MAX_TEXT)]
Needed = Annotated[Text, Field(min_length=1)]
Files = Annotated[list[Annotated[str, Field(min_length=1, max_length=4096)]], Field(max_length=50)]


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
    files: Files = []


class NotifyUser(Arguments):
    subject: Needed
    message: Needed
    files: Files = []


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


@dataclass
class Tools:
    transaction: Transaction
    settings: Settings
    away: Away
    asks: Asks
    sessions: Sessions
    outbox: Outbox
    sending: Sending

    async def call(self, call: ToolCall) -> str:
        settings = self.settings
        if call.name not in ARGUMENTS:
            return f"[ERROR] afk has no tool {call.name!r}"
        if not call.session or call.session.parent_id:
            return settings.text("tool.mainSessionOnly")
        try:
            arguments = ARGUMENTS[call.name].model_validate(call.arguments)
        except ValidationError as error:
            return _explain(call.name, error)
        with self.transaction():
            self.sessions.take_report(call.instance_id, call.session)
        try:
            result = await self._run(call.session.id, arguments)
        except files.BadFile as error:
            return f"[ERROR] Nothing was mailed: the file {error}"
        problem = settings.problem and f"[ERROR] afk's config is wrong: {settings.problem}"
        return "\n".join(filter(None, (result, problem) if settings.config else (problem, result)))

    async def _run(self, session_id: str, arguments: Arguments) -> str:
        if isinstance(arguments, RequestDecision):
            return await self._request_decision(session_id, arguments)
        if isinstance(arguments, NotifyUser):
            return await self._notify_user(session_id, arguments)
        assert isinstance(arguments, SetEmailMode)
        return self._set_email_mode(session_id, arguments.mode)

    async def _request_decision(self, session_id: str, given: RequestDecision) -> str:
        say = self.settings.text
        if not self.away.covers(session_id):
            return say("tool.modeOff")
        if not self.settings.config:
            return ""
        enclosures = await self._enclosures(session_id, given.files)
        if self.asks.awaits_decision(session_id):
            return say("tool.alreadyPending")
        with self.transaction():
            letter = letters.decision(say, **given.model_dump(exclude={"files"}))
            letter.enclosures = enclosures
            mail = self.outbox.ask(letter, Decision(session_id=session_id, options=given.options))
        return (await self._outcome(mail, "tool.requested", "tool.decisionQueued"))[0]

    async def _notify_user(self, session_id: str, given: NotifyUser) -> str:
        say, will_arrive = self.settings.text, False
        is_away = self.away.covers(session_id)
        result = "" if is_away else say("tool.notifyModeOff")
        if is_away and self.settings.config:
            letter = letters.update(say, given.subject, given.message)
            letter.enclosures = await self._enclosures(session_id, given.files)
            with self.transaction():
                mail = self.outbox.update(session_id, letter)
            result, will_arrive = await self._outcome(mail, "tool.notified", "tool.notifyQueued")
        session = self.sessions.get(session_id)
        if session.notified != will_arrive:
            session.notified = will_arrive
            self.sessions.save(session)
        return result

    async def _enclosures(self, session_id: str, names: list[str]) -> list[Enclosure]:
        if not names:
            return []
        directory = self.sessions.get(session_id).report.directory
        if not directory:
            raise files.BadFile("cannot be checked, as the session has no directory.")
        privacy = Privacy(directory, self.settings.config)
        return await asyncio.to_thread(files.enclose, names, directory, privacy)

    async def _outcome(self, mail: Sent, sent: str, queued: str) -> tuple[str, bool]:
        """The tool's result, and whether the mail has gone or still will."""
        error = await self.sending.first_try(mail)
        if isinstance(error, Misconfigured):
            return f"[ERROR] The email was not sent: {error}", False
        return self.settings.text(queued if error else sent, reason=error), True

    def _set_email_mode(self, session_id: str, mode: Mode) -> str:
        with self.transaction():
            if mode == "off" and self.away.covers(session_id):
                self.outbox.tell(session_id, "modeOff")
            self.away.switch(mode)
        return self.settings.text("tool.modeOn" if mode == "on" else "tool.modeDisabled")
