"""The editor's extension as a file to install. `make extension` runs this module, with a built package and a target."""

import json
import shutil
import sys
from collections import defaultdict
from collections.abc import Mapping
from importlib.metadata import distribution
from pathlib import Path
from zipfile import ZipFile

from gateway.cli.install import run
from gateway.contracts.errors import Refused
from gateway.toolkit import prompting

ROOT = Path(__file__).parents[2]
READY = ROOT / "adapters/vscode/patchbay.vsix"
"""Only a wheel has it. `adapters/vscode/build_step.py` says when."""
_MANIFEST = "extension/package.json"


def make(folder: Path, config: Path | None) -> Path:
    """One that starts this very Patchbay, with those settings, whatever the editor's PATH."""
    installed_by = {"program": str(_this_program())} | ({"config": str(config)} if config else {})
    _complete(READY if READY.exists() else _build(folder), package := folder / "patchbay.vsix", installed_by)
    return package


def _this_program() -> Path:
    """Links are not followed, since pipx's and uv's stay where they are through an upgrade."""
    called = Path(sys.argv[0]).absolute()
    return called if called.name == "patchbay" else Path(sys.executable).with_name("patchbay")


def _build(folder: Path) -> Path:
    again = "then run `patchbay setup editor`"
    if not (shutil.which("node") and shutil.which("npm")):
        raise Refused(f"The extension has yet to be built. Install Node.js 20 or newer, with npm, {again}.")
    prompting.say("Building it with tools from npm, which can take a minute…")
    package, licence = folder / "built.vsix", folder / "LICENSE"
    licence.write_text(distribution("patchbay").read_text("licenses/LICENSE") or (ROOT / "LICENSE").read_text())
    try:
        run(["node", str(ROOT / "adapters/vscode/extension/build-apart.mjs"), str(package), str(licence)])
    except Refused as error:
        advice = f"It takes Node.js 20 or newer, and npm's registry. Mend that, {again}."
        raise Refused(f"The extension could not be built. {error}\n{advice}") from None
    return package


def _complete(built: Path, target: Path, installed_by: Mapping[str, str]) -> None:
    """Adds what only an installed Patchbay knows: a wheel is built without the packages that its commands import."""
    with ZipFile(built) as source, ZipFile(target, "w") as package:
        manifest = json.loads(source.read(_MANIFEST)) | {"installedBy": installed_by}
        manifest["contributes"]["chatParticipants"][0]["commands"] = _slash_commands()
        for entry in source.infolist():
            package.writestr(entry, json.dumps(manifest) if entry.filename == _MANIFEST else source.read(entry))


def _slash_commands() -> list[dict[str, str]]:
    """The editor completes one word, so a family of commands is described by the rest of their names."""
    from gateway.app.describe import describe  # all of a gateway

    families: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for command in describe()["commands"]:
        first, _, rest = command["name"].partition(" ")
        families[first][rest] = command["summary"]
    return [{"name": name, "description": family.get("") or ", ".join(family)} for name, family in families.items()]


if __name__ == "__main__":
    _complete(Path(sys.argv[1]), Path(sys.argv[2]), {})
