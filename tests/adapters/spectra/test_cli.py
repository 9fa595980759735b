"""`patchbay doctor` and `patchbay setup spectra`."""

import asyncio
import json

import pytest
import tomlkit
from click.testing import CliRunner

from adapters.spectra.checks import findings
from adapters.spectra.settings import SpectraSettings
from gateway.cli.main import main
from gateway.config.loading import load_config
from gateway.contracts.settings import Settings
from tests.adapters.spectra.conftest import runs
from tests.support.nowhere import NOWHERE
from tests.support.spectra_cli import KEY


@pytest.fixture
def patchbay(tmp_path):
    async def patchbay(*words, typed=(), **settings):
        apart = {"state_dir": str(tmp_path), "http": {"port": 0}, "opencode": {"url": NOWHERE}}
        (config := tmp_path / "patchbay.toml").write_text(tomlkit.dumps(apart | settings))
        keys = "".join(f"{line}\n" for line in typed)
        return await asyncio.to_thread(CliRunner().invoke, main, [*words, "--config", str(config)], keys)

    return patchbay


async def examined(**section):
    return {each.subject: (each.state, each.text) async for each in findings(SpectraSettings(**section), Settings())}


def changes(folder):
    return [run["words"][:-1] for run in runs(folder) if run["words"][:2] not in (["bridge"], ["identity", "show"])]


async def test_doctor_tries_each_read_route_and_changes_nothing(spectra, tmp_path):
    spectra.post("general", "hi")
    spectra.add_task("Add sums")
    found = await examined(path=spectra.install(tmp_path))

    assert {state for state, _ in found.values()} == {"ok"}
    assert "Nothing to try" not in found["Spectra routes"][1]
    assert len(set(spectra.calls)) == 16
    assert all(call.startswith("GET") for call in spectra.calls)


async def test_doctor_names_what_is_wrong(spectra, tmp_path):
    spectra.version = "0.3.0"
    spectra.reply_once("GET /agents", [{"name": "kimi"}])
    found = await examined(**spectra.settings)
    assert found["Spectra /agents"][0] == "fault"
    assert "`items.0.presence`" in found["Spectra /agents"][1]
    assert found["Spectra /schedules"][0] == found["Spectra permission prompts"][0] == "warning"

    spectra.version = "0.0.9"
    faults = {
        "needs Spectra 0.1": spectra.settings,
        "Spectra says: bad token": spectra.settings | {"token": "wrong-token"},
        "There is no program": {"path": str(tmp_path / "absent")},
        "ended: no identity yet": {"path": spectra.install(tmp_path, identity=None)},
    }
    for cause, section in faults.items():
        [(state, text)] = (await examined(**section)).values()
        assert (state, cause in text) == ("fault", True), text


async def test_doctor_prints_nothing_but_its_findings(patchbay, spectra):
    result = await patchbay("doctor", "--json", spectra=spectra.settings)
    assert {"subject": "Spectra events", "state": "ok", "text": "The stream opens."} in json.loads(result.stdout)


async def test_a_url_needs_its_token(patchbay, spectra):
    result = await patchbay("doctor", spectra={"url": spectra.settings["url"]})
    assert "url and token go together" in result.output


async def test_setup_walks_from_nothing_to_an_agent(patchbay, spectra, tmp_path):
    program, folder = spectra.install(tmp_path / "bin", identity=None, connected=False), tmp_path / "my app"
    folder.mkdir()
    typed = [program, "y", "-Sam; $(id)", "", " Local", "/nowhere", f"“{folder}”", "y", "An app"]
    typed += ["y", "Codex", "a b", "", "a week", "y"]
    result = await patchbay("setup", "spectra", typed=typed, spectra={"path": str(tmp_path / "absent")})

    assert result.exit_code == 0, result.output
    assert changes(tmp_path / "bin") == [
        ["identity", "create", "--name=-Sam; $(id)"],
        ["init"],
        ["project", "add", str(folder), "-d", "An app"],
        ["agent", "add", "codex-my-app", "--kind=codex", "--project=my app", "--expires=7d", "--yes"],
    ]
    assert "Let codex-my-app act for you for a week?" in result.output
    assert load_config(tmp_path / "patchbay.toml").adapters["spectra"][1].path == program


async def test_setup_again_skips_what_is_done_and_turns_spectra_on(patchbay, spectra, tmp_path, monkeypatch):
    spectra.install(tmp_path / "bin")
    spectra.projects["calc"]["path"] = str(tmp_path.resolve())
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    result = await patchbay("setup", "spectra", typed=["", ""], workspace=str(tmp_path))

    assert "It has claude-calc. Add another agent?" in result.output
    assert "GET /" not in result.output
    assert changes(tmp_path / "bin") == []
    assert "spectra" in load_config(tmp_path / "patchbay.toml").adapters


@pytest.mark.parametrize(
    ("owner", "answer", "said"),
    [("nobody", "y", "Connected"), ("nobody", "", "Not connected"), ("other", "y", "belongs to someone else")],
)
async def test_a_server_is_trusted_only_on_the_persons_word(patchbay, spectra, tmp_path, owner, answer, said):
    section, url = {"path": spectra.install(tmp_path / "bin", connected=False, owner=owner)}, spectra.settings["url"]
    result = await patchbay("setup", "spectra", typed=["server", url, answer, str(tmp_path), "n"], spectra=section)

    assert said in result.output
    assert "\x1b" not in result.output
    connected = [["connect", url, "--expect", KEY]] if said == "Connected" else []
    assert changes(tmp_path / "bin") == [["probe", url], *connected]
