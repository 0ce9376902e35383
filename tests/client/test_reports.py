import json
import subprocess
from pathlib import Path

from afk.daemon.guard import MAX_REPORT


def printed_by(script):
    command = ["node", Path(__file__).with_name(script)]
    return json.loads(subprocess.check_output(command, timeout=60))


def test_every_report_fits_and_one_sessions_failure_holds_up_no_other():
    seen = printed_by("reports.mjs")
    assert all(request["bytes"] < MAX_REPORT for request in seen["sent"])
    reported = {session for request in seen["sent"] for session in request["ids"]}
    assert reported == {"huge 1", "huge 2", "huge 3", "undescribed", "plain"}
    assert seen["length"] == 6_000_000 and seen["file"] == ".env"


def test_each_change_is_reported_once_and_typing_goes_with_the_start_of_its_turn():
    assert printed_by("changes.mjs") == [
        ["while described", "working", None],
        ["later", "idle", None],
        ["later", "working", 1],
        ["later", "working", 2],
    ]
