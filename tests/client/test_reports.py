import json
import subprocess
from pathlib import Path

from afk.daemon.guard import MAX_REPORT


def test_every_report_fits_and_one_sessions_failure_holds_up_no_other():
    script = Path(__file__).with_name("reports.mjs")
    seen = json.loads(subprocess.check_output(["node", script], timeout=60))
    assert all(request["bytes"] < MAX_REPORT for request in seen["sent"])
    reported = {session for request in seen["sent"] for session in request["ids"]}
    assert reported == {"huge 1", "huge 2", "huge 3", "undescribed", "plain"}
    assert seen["length"] == 6_000_000 and seen["file"] == ".env"
    assert seen["titles"] == ["while described", "later"]  # each change is sent once
