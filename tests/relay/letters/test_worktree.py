import asyncio
import subprocess

from afk.protocol import SessionReport
from afk.relay.letters import worktree
from afk.relay.letters.privacy import Privacy


def test_changes_cover_the_tree_hide_secrets_and_touch_nothing(tmp_path):
    def git(*arguments):
        identity = (
            "-c",
            "user.name=t",
            "-c",
            "user.email=t@example.test",
            "-c",
            "commit.gpgsign=false",
        )
        return subprocess.check_output(["git", "-C", tmp_path, *identity, *arguments], text=True)

    def changes():
        return asyncio.run(worktree.changes(str(tmp_path / "sub"), Privacy(str(tmp_path), None)))

    (tmp_path / "sub").mkdir()
    assert changes() is None
    git("init", "-q")
    for name, text in {"a.py": "old\n", ".env": "HIDDEN=1\n" * 9, "link": "file\n"}.items():
        (tmp_path / name).write_text(text)
    assert "+old" in changes().patch
    git("add", ".")
    git("commit", "-qm", "first")
    (tmp_path / ".env").rename(tmp_path / "renamed")
    (tmp_path / "link").unlink()
    (tmp_path / "link").symlink_to("a.py")
    key = "-----BEGIN EC PRIVATE KEY-----\nHIDDEN\n"
    files = {
        "a.py": "diff --git a/x b/x\n",
        "renamed": "HIDDEN=1\n" * 10,
        "sub/新 file": "fresh\n",
        "k": key,
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    before = git("status", "--porcelain")

    found = changes()
    assert "HIDDEN" not in found.patch and "-old" in found.patch and "+fresh" in found.patch
    assert sorted(found.hidden) == ["k", "renamed"] and "sub/新 file  +1 -0" in found.files
    assert git("status", "--porcelain") == before
    assert "+fresh" in dict(found.sections)["sub/新 file"]


def test_only_a_sessions_own_files_are_listed(tmp_path):
    def listed(**report):
        by = SessionReport(id="s", **report)
        found = asyncio.run(worktree.changes(str(tmp_path), Privacy(str(tmp_path), None), by))
        assert [name for name, _ in found.sections] == [line.split()[0] for line in found.files]
        return [name for name, _ in found.sections]

    assert listed(edited=[]) == []  # git would fail here
    (tmp_path / "old").mkdir()
    (tmp_path / "old/gone").write_text("gone\n")
    commit = "git -c user.name=t -c user.email=t@example.test -c commit.gpgsign=false commit -qm a"
    script = f"git init -q && git add . && {commit} && echo a > a && echo b > b && rm -r old"
    subprocess.run(script, shell=True, cwd=tmp_path, check=True)
    now = tmp_path.stat().st_ctime_ns // 10**6
    assert listed(edited=[str(tmp_path / "a")], shell_spans=[(0, now - 60_000)]) == ["a"]
    assert listed(edited=[], shell_spans=[(0, now), (1, 2)]) == listed() == ["a", "b", "old/gone"]
