"""Mails the user, once, when a session has stopped while they are away."""

from typing import Literal

from afk import clock
from afk.relay import letters
from afk.relay.context import Context
from afk.relay.prompts import Prompts
from afk.store.records import Session

# The end of an opencode that was quit this long before /afk is no news.
STALE = clock.HOUR

Due = Literal["now", "later", "never"]


class Stops:
    def __init__(self, context: Context, prompts: Prompts) -> None:
        self._cx, self._prompts = context, prompts

    def review(self) -> None:
        with self._cx.state.transaction():
            for key in self._cx.state.sessions.keys(state="watched"):
                self._review(self._cx.sessions.get(key))
                self._prompts.mail_new(self._cx.sessions.get(key))
            self._prompts.withdraw_closed()

    def _review(self, session: Session) -> None:
        cx, before = self._cx, session.model_copy()
        is_active = session.report.busy or session.report.prompts or cx.asks.decisions(session.key)
        if (
            is_active
            and session.owner
            and not session.gone_at
            and cx.clients.is_gone(session.owner)
        ):
            session.gone_at, session.mailed_prompts = clock.now(), []
            session.report = session.report.model_copy(
                update={"activity": "aborted", "prompts": []}
            )
        kind = "gone" if session.gone_at else session.report.activity
        stop = session.stop
        due = "never" if session.told == stop or not session.owner else self._due(session, kind)
        if due == "now" or (due == "never" and kind == "idle"):
            session.told = stop  # or closing its decision would make this pause news
        if due != "later" and (session.gone_at or not is_active):
            session.state = "settled"
        if session != before:
            cx.sessions.save(session)
        if due == "now":
            letter = letters.stop(cx.text, kind, session.report)
            cx.outbox.notice(
                session.session_id, letter, survey="files" if kind == "idle" else "branch"
            )

    def _due(self, session: Session, kind: str) -> Due:
        cx, report = self._cx, session.report
        if kind == "retrying":
            return (
                "now"
                if cx.alarm.is_past(report.since + cx.tuning.retry_notify_ms) and cx.away
                else "later"
            )
        if report.parent_id or kind not in ("idle", "failed", "gone"):
            return "never"  # a subagent's end is its parent's business
        if kind == "idle":
            return self._pause_due(session)
        is_stale = cx.alarm.is_past((session.gone_at or report.since) + STALE)
        if cx.away:
            return "now"
        return "never" if is_stale and cx.clients.is_gone(session.owner) else "later"

    def _pause_due(self, session: Session) -> Due:
        cx, report = self._cx, session.report
        due_at = report.since + cx.tuning.pause_notify_cooldown_ms
        if not cx.alarm.is_past(due_at):
            return "later"
        if any(one.report.busy for one in cx.sessions.family(session.key)):
            return "later"
        has_told = cx.asks.decisions(session.key) or (
            session.notified and report.last_tool == "notify_user"
        )
        return "now" if cx.away and not has_told else "never"
