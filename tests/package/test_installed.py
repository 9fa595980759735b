import tomllib
from zipfile import ZipFile

import pytest

from tests.adapters.terminal.terminal import Terminal
from tests.package.installing import PACKAGES, ROOT, run, sources
from tests.support.model import bash, script

pytestmark = pytest.mark.timeout(600)  # the first test to need an installation waits for its downloads

IMPORT_ALL = """
import importlib, sys
for name in sys.argv[1:]:
    assert importlib.import_module(name).__file__.startswith(sys.prefix), name
"""


def shipped():
    return {path for path in sources() if path.startswith(PACKAGES) and not path.startswith("adapters/vscode/")}


def test_the_wheel_holds_every_file_of_the_product_and_nothing_else(wheel):
    of_the_editor = {path for path in sources() if path.startswith("adapters/vscode/") and "/dashboard/" not in path}
    with ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert held == shipped() | of_the_editor | {"adapters/vscode/patchbay.vsix"}


@pytest.mark.parametrize("way", ["from_wheel", "from_git"])
async def test_an_installation_runs_a_turn(way, request, serve, workspace, tmp_path):
    installation = request.getfixturevalue(way)
    gateway = await serve(installation)

    prompt = script({"tools": [bash("echo ran > proof.txt")]}, {"text": "Wrote the proof."})
    chat = run(
        installation.patchbay, "chat", "--config", gateway.config, "-m", prompt, env=gateway.environment, cwd=tmp_path
    )

    assert "Wrote the proof." in chat.stdout
    assert (workspace / "proof.txt").read_text() == "ran\n"


def test_every_module_imports_with_no_extras(from_wheel, tmp_path):
    files = (path for path in shipped() if path.endswith(".py") and not path.endswith("__main__.py"))
    modules = [path.removesuffix(".py").removesuffix("/__init__").replace("/", ".") for path in files]
    whisper = (f"gateway.intake.whisper.{name}" for name in ("child", "conversion", "decoding", "fetching"))
    of_extras = ("adapters.whatsapp.linked.", *whisper)
    modules = [name for name in modules if not name.startswith(of_extras)]
    run(from_wheel.python, "-c", IMPORT_ALL, *modules, cwd=tmp_path)


def test_it_knows_its_version(from_wheel, tmp_path):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert run(from_wheel.patchbay, "--version", cwd=tmp_path).stdout == f"patchbay, version {version}\n"


def test_tab_completes_in_bash_whatever_the_settings(from_wheel, tmp_path):
    (tmp_path / ".config" / "patchbay").mkdir(parents=True)
    (tmp_path / ".config" / "patchbay" / "patchbay.toml").write_text("[broken")
    (tmp_path / ".bashrc").write_text("PS1='ready> '\neval \"$(_PATCHBAY_COMPLETE=bash_source patchbay)\"")
    environment = {"HOME": str(tmp_path), "PATH": f"{from_wheel.patchbay.parent}:/usr/bin:/bin", "TERM": "dumb"}
    shell = Terminal(["bash", "-i"], environment, cwd=tmp_path)
    try:
        shell.expect("ready> ")
        shell.type("patchbay outb\tret\t--con\t")
        shell.expect("patchbay outbox retry --config ")
    finally:
        shell.hang_up()
