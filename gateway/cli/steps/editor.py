"""Installing the editor's extension."""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from gateway.cli import extension
from gateway.cli.install import run
from gateway.config.loading import settings_path
from gateway.contracts.cli import Config
from gateway.contracts.errors import Refused
from gateway.toolkit import prompting
from gateway.toolkit.markdown import code
from gateway.toolkit.programs import programs_folder

EDITORS = ("code", "code-insiders", "codium", "cursor", "code-server")
EXTENSION = "patchbay.patchbay"
_ON_MACOS = "/Applications/Visual Studio Code.app/Contents/Resources/app/bin/code"
"""There, `code` is on PATH only once its user has put it there."""


def install(config: Config, yes: bool, is_tour: bool) -> None:
    """Outside the tour, it is what was asked for, so only a choice of editors needs a question."""
    editors = [name for name in EDITORS if shutil.which(name)] or list(filter(shutil.which, [_ON_MACOS]))
    if is_tour and not editors:
        prompting.say("VS Code's `code` command is not on PATH. Once it is, run `patchbay setup editor`.")
        return
    prompting.say("The extension brings your sessions, requests and diffs into VS Code.")
    asks = not yes and (is_tour or (len(editors) > 1 and sys.stdin.isatty()))
    chosen = [editor for editor in editors if not asks or _is_wanted_in(editor, is_tour)]
    if editors and not chosen:
        return
    is_unusual = config.path != settings_path(None) and config.path.exists()
    with TemporaryDirectory(prefix="patchbay-") as folder:
        package = extension.make(Path(folder), config.path if is_unusual else None)
        if not editors:
            raise _by_hand(package)
        _install_in(chosen, package)


def _is_wanted_in(editor: str, is_tour: bool) -> bool:
    is_there = EXTENSION in run([editor, "--list-extensions"]).lower().split()
    question = f"`{editor}` has it. Install it afresh?" if is_there else f"Install it in `{editor}`?"
    return prompting.confirm(question, default=not (is_there and is_tour))


def _install_in(editors: list[str], package: Path) -> None:
    """One that is too old for it does not keep it from the others."""
    failures = []
    for editor in editors:
        try:
            run([editor, "--install-extension", str(package), "--force"])
        except Refused as error:
            failures.append(str(error))
        else:
            prompting.tell("ok", f"Installed in `{editor}`. Open a folder there, or reload its window, to get started.")
    if failures:
        raise Refused("\n".join(failures))


def _by_hand(package: Path) -> Refused:
    programs_folder().mkdir(parents=True, exist_ok=True)
    kept = shutil.copy(package, programs_folder())
    return Refused(
        "No editor's command, such as `code`, is on PATH. "
        f"In the editor, run “Extensions: Install from VSIX” and choose {code(str(kept), 400)}."
    )
