"""afk install and uninstall."""

import json
import re
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from afk import endpoint, paths
from afk.cli import link, plugin_list
from afk.config import read_file
from afk.errors import AfkError, ConfigError
from afk.store import files

MARK = "Written by `afk install`"
TUI_ENTRY = "./plugins/afk-tui/tui.js"  # where opencode 2 finds it unlisted
NO_SETTINGS = "{\n}\n"


def _templates() -> Path:
    packaged = paths.PACKAGE / "commands"
    return packaged if packaged.is_dir() else paths.PACKAGE.parents[1] / "commands"  # a checkout


def _loader(module: str, **hosts_own: str) -> str:
    """Imports the client from where afk is installed, so that an upgrade reaches it."""
    source = json.dumps(str(paths.PACKAGE / "client" / module), ensure_ascii=False)
    arguments = ", ".join([json.dumps([*endpoint.DAEMON, "--detach"]), *hosts_own])
    return (
        f"// {MARK}; `afk uninstall` removes it.\n"
        + "".join(f'import * as {name} from "{package}"\n' for name, package in hosts_own.items())
        + f"import {{ plugin }} from {source}\n\nexport default plugin({arguments})\n"
    )


def _wanted_files() -> dict[Path, str]:
    folder = paths.opencode_config_dir()
    commands = sorted(_templates().glob("*.md"))
    return {
        paths.plugin_file(): _loader("index.js"),
        folder / TUI_ENTRY: _loader("tui.js", solid="solid-js", opentui="@opentui/solid"),
        **{folder / "commands" / file.name: file.read_text("utf-8") for file in commands},
    }


def is_current() -> bool:
    loaders = {path: text for path, text in _wanted_files().items() if path.suffix == ".js"}
    return all(path.exists() and path.read_text("utf-8") == text for path, text in loaders.items())


def _edit_list(path: Path, key: str, edit: Callable[[str, str, str], str]) -> None:
    try:
        text = (path.read_bytes().decode() if path.exists() else "") or NO_SETTINGS
        edited = edit(text, key, TUI_ENTRY)
        if edited == NO_SETTINGS != text:
            path.unlink()
        elif edited != text:
            files.write(
                path, edited.encode(), path.stat().st_mode & 0o777 if path.exists() else 0o644
            )
    except (ValueError, AfkError) as error:
        print(
            f'Left {path} as it is ({error}). Please {edit.__name__} "{TUI_ENTRY}" under "{key}".'
        )


def _replace_a_daemon_from_elsewhere() -> None:
    """One from this same place notices an upgrade by itself."""
    with suppress(AfkError):
        if link.call("GET", "/status")["daemon"]["package"] != str(paths.PACKAGE):
            link.stop()
            link.start()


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
    for path, content in _wanted_files().items():
        if path.exists() and not _is_ours(path):
            if path.suffix == ".js":
                raise AfkError(f"{path} is not afk's; move it away and try again")
            print(f"Kept your own {path}")
        elif not path.exists() or path.read_text("utf-8") != content:
            files.write(path, content.encode(), 0o644)
    commented = paths.opencode_config_dir() / "tui.jsonc"
    _edit_list(
        commented if commented.exists() else commented.with_suffix(".json"),
        "plugin",
        plugin_list.add,
    )
    _replace_a_daemon_from_elsewhere()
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
    for path in _wanted_files():
        if path.exists() and _is_ours(path):
            path.unlink()
    folder = paths.opencode_config_dir()
    with suppress(OSError):
        (folder / TUI_ENTRY).parent.rmdir()
    # opencode 2 copies the entry into its own file.
    for name, key in (("tui.json", "plugin"), ("tui.jsonc", "plugin"), ("cli.json", "plugins")):
        _edit_list(folder / name, key, plugin_list.remove)
    print(f"The plugin is out of {paths.opencode_config_dir()}. Your config and state stay.")
    print("Restart opencode to unload it, and run `afk stop` to end the daemon.")
    return 0
