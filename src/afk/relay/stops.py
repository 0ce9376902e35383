"""Mails the user, once, when a session has stopped while they are away."""

from afk.letter import Letter, markdown, text
from afk.relay.context import Context
from afk.store.records import Session


class Stops:
    def __init__(self, context: Context) -> None:
        self._cx = context

    def review(self) -> None:
        for session in self._cx.sessions.watched():
            before = session.model_copy()
            with self._cx.state.transaction():
                letter = self._pause(session)
                if session != before:
                    self._cx.sessions.save(session)
                if letter:
                    self._cx.outbox.notice(session.key, letter)

    def _pause(self, session: Session) -> Letter | None:
        cx, report = self._cx, session.report
        if report.busy:
            return None
        due = report.since + cx.tuning.pause_notify_cooldown_ms
        stop = f"idle {report.since}"
        if (
            report.activity != "idle"
            or report.parent_id
            or not report.since
            or session.told == stop
        ):
            session.state = "settled"
            return None
        if not cx.alarm.is_past(due) or any(s.report.busy for s in cx.sessions.family(session.key)):
            return None
        session.state, session.told = "settled", stop
        has_told = session.notified and report.last_tool == "notify_user"
        if not cx.away or has_told or cx.asks.decisions(session.key):
            return None
        return Letter(
            want=cx.text("want.pause"),
            topic=cx.text("pauseNotifyBody.pauseSubject"),
            blocks=[
                markdown(report.last_text or cx.text("pauseNotifyBody.noText")),
                text(cx.text("pauseNotifyBody.intro")),
            ],
            hint=cx.text("pauseNotifyBody.replyHint"),
        )
