import gc
from contextlib import closing

import pytest

from afk.errors import StorageError
from afk.store.state import State


def test_a_start_that_fails_does_not_keep_the_ledger_locked(tmp_path, monkeypatch, request):
    def fail(*_, **__):
        raise StorageError("the disk is full")

    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    with closing(State()) as first:
        secret = first.secret
    gc.disable()
    request.addfinalizer(gc.enable)
    with monkeypatch.context() as patch, pytest.raises(StorageError, match="disk is full"):
        patch.setattr("afk.store.secret.ensure", fail)
        State()
    with closing(State()) as state:
        assert state.secret == secret
