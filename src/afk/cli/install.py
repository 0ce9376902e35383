"""afk install and uninstall."""

import json
import re
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from afk import paths
from afk.cli import link
from afk.config import read_file
from afk.errors import AfkError, ConfigError
from afk.store import files

MARK = "Written by `afk install`"


def _templates() -> Path:
    packaged = paths.PACKAGE / "commands"
    return packaged if packaged.is_dir() else paths.PACKAGE.parents[1] / "commands"  # a checkout


def _loader(module: str) -> str:
    """Imports the client from where afk is installed, so that an upgrade reaches it."""
    source = json.dumps(str(paths.PACKAGE / "client" / module))
    return (
        f"// {MARK}; `afk uninstall` removes it.\n"
        f"import {{ plugin }} from {source}\n\n"
        f"export default plugin({json.dumps([*link.DAEMON, '--detach'])})\n"
    )


def wanted_files() -> dict[Path, str]:
    folder = paths.opencode_config_dir()
    commands = sorted(_templates().glob("*.md"))
    return {
        folder / "plugins/afk.js": _loader("index.js"),
        **{folder / "commands" / file.name: file.read_text("utf-8") for file in commands},
    }


def _is_ours(path: Path) -> bool:
    return MARK.encode() in path.read_bytes()


def leftovers_of_the_original() -> Iterator[str]:
    """How to remove each trace that would make opencode load the Node plugin too."""
    folder = paths.opencode_config_dir()
    for name in ("opencode.json", "opencode.jsonc", "config.json"):
        with suppress(ConfigError):
            for entry in read_file(folder / name).get("plugin") or ():
                spec = str(entry[0] if isinstance(entry, list) and entry else entry)
                if re.search(r"^opencode-afk(@|$)|(^|/)afk(/|/index\.js)?$", spec):
                    yield f'remove "{spec}" from the "plugin" list in {folder / name}'
    if (copy := folder / "plugins/afk").joinpath("daemon.js").exists():
        yield f"move {copy}/config.json, if it is there, to {folder}/afk.json, then delete {copy}"


def put_in_place() -> None:
    for path, content in wanted_files().items():
        if path.exists() and not _is_ours(path):
            if path.suffix == ".js":
                raise AfkError(f"{path} is not afk's; move it away and try again")
            print(f"Kept your own {path}")
        elif not path.exists() or path.read_text("utf-8") != content:
            files.write(path, content.encode(), 0o644)
    print(f"The plugin, /afk and /back are in {paths.opencode_config_dir()}")
    if steps := list(leftovers_of_the_original()):
        print("The original afk plugin is still registered, and the two cannot run together.")
        for step in (*steps, "quit opencode, and end its daemon (the `node …/daemon.js` process)"):
            print(f"  - {step}")


def install(_: Namespace) -> int:
    put_in_place()
    if not paths.config_file().exists():
        print(f"There is no {paths.config_file()} yet: run `afk setup`.")
    print("Restart opencode to load the plugin.")
    return 0


def uninstall(_: Namespace) -> int:
    for path in wanted_files():
        if path.exists() and _is_ours(path):
            path.unlink()
    print(f"The plugin is out of {paths.opencode_config_dir()}. Your config and state stay.")
    print("Restart opencode to unload it, and run `afk stop` to end the daemon.")
    return 0
