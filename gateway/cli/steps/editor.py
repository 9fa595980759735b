"""Installing the editor's extension."""

import shutil
from pathlib import Path

from gateway.cli.install import run
from gateway.cli.steps.workspace import expanded
from gateway.config.loading import settings_path
from gateway.contracts.cli import Config
from gateway.contracts.errors import Refused
from gateway.toolkit import prompting

EDITORS = ("code", "code-insiders", "codium", "code-server")
EXTENSION = "patchbay.patchbay"
CHECKOUT = Path(__file__).parents[3]


def install(config: Config, yes: bool) -> None:
    if not (editors := [name for name in EDITORS if shutil.which(name)]):
        prompting.say("VS Code's `code` command is not on PATH. Once it is, run `patchbay setup editor`.")
        return
    prompting.say("The extension brings your sessions, requests and diffs into VS Code.")
    package = None
    for editor in editors:
        if is_there := EXTENSION in run([editor, "--list-extensions"]).lower().split():
            prompting.tell("ok", f"`{editor}` has it.")
        question = "Install it afresh?" if is_there else f"Install it in `{editor}`?"
        if yes or prompting.confirm(question, default=not is_there):
            package = package or _package(yes)
            run([editor, "--install-extension", str(package), "--force"])
            prompting.tell("ok", f"Installed in `{editor}`. Reload its window, and run Patchbay: Get Started.")
    if package and config.path != settings_path(None):
        prompting.say(
            f"It does not read this settings file, so set `patchbay.stateDir` to `{config.settings.state_dir}`."
        )


def _package(yes: bool) -> Path:
    if (CHECKOUT / "Makefile").exists():
        if not (shutil.which("make") and shutil.which("npm")):
            raise Refused("Building it takes make and Node.js 20. Install them, then run `patchbay setup editor`.")
        prompting.say("Building it, which can take a minute…")
        run(["make", "-C", str(CHECKOUT), "extension"])
        return CHECKOUT / "dist" / "patchbay.vsix"
    advice = "It is built in a checkout of Patchbay, by `make extension`, as `dist/patchbay.vsix`."
    if yes:
        raise Refused(f"{advice} Install that with `code --install-extension`.")
    prompting.say(advice)
    return prompting.ask("Where is that file?", "", _existing)


def _existing(typed: str) -> Path:
    path = expanded(typed)
    if not (path.suffix == ".vsix" and path.is_file()):
        raise Refused(f"`{path}` is not a .vsix file. Give the whole path.")
    return path
