import os
import shutil
import subprocess
from pathlib import Path

from tests.support.opencode1 import Opencode
from tests.support.world import World, decision

CHECKOUT = Path(__file__).parents[2]


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_install_repeats_safely_and_uninstall_undoes_it(home):
    (home.config_dir / "opencode.jsonc").write_text(
        '{"plugin": ["x", "opencode-afk@latest"], // a\n}'
    )
    before = snapshot(home.config_dir)
    assert 'remove "opencode-afk@latest" from the "plugin" list' in home.afk("install").stdout
    installed = snapshot(home.config_dir)
    added = {str(path.relative_to(home.config_dir)) for path in installed.keys() - before}
    assert added >= {"plugins/afk.js", "commands/afk.md", "commands/back.md"}
    assert installed.items() >= before.items()
    assert home.afk("install").returncode == 0 and snapshot(home.config_dir) == installed
    for _ in range(2):
        assert home.afk("uninstall").returncode == 0 and snapshot(home.config_dir) == before


def test_a_users_own_command_is_kept(home):
    (own := home.config_dir / "commands/back.md").parent.mkdir()
    own.write_text("mine")
    assert "Kept your own" in home.afk("install").stdout
    home.afk("uninstall")
    assert own.read_text() == "mine"


def test_a_wheel_installed_elsewhere_gives_a_working_plugin(tmp_path):
    uv = shutil.which("uv")
    tools = {"UV_TOOL_DIR": str(tmp_path / "tools"), "UV_TOOL_BIN_DIR": str(tmp_path / "bin")}
    subprocess.run([uv, "build", "-q", "-o", tmp_path, CHECKOUT], check=True)
    [wheel] = tmp_path.glob("*.whl")
    subprocess.run([uv, "tool", "install", "-q", wheel], check=True, env=os.environ | tools)
    with World(tmp_path / "home", Opencode) as world:
        world.home.command = [str(tmp_path / "bin/afk")]
        demo = world.home.afk("demo")
        assert demo.returncode == 1 and "opencode-afk[demo]" in demo.stderr
        world.start().home.switch("on")
        assert f"{CHECKOUT}/" not in (world.home.config_dir / "plugins/afk.js").read_text()
        session = world.session(decision()).run()
        world.home.reply(session.mail("Which database?"), "SQLite, please")
        session.hears("SQLite, please")
