"""The gateway's side of the Whisper child. A script stands in for the child, and runs each recording as its code."""

import json
import subprocess
import sys

import psutil
import pytest

from gateway.contracts.channel import Attachment
from gateway.intake.whisper import process
from tests.support.gateway import eventually
from tests.support.memory import thread
from tests.support.nowhere import NOWHERE

CHILD = "import json, os, signal, sys; exec(sys.stdin.read())"


@pytest.fixture
async def memory(start, monkeypatch):
    monkeypatch.setattr(process, "COMMAND", (sys.executable, "-c", CHILD))
    monkeypatch.setattr(process, "is_ready", lambda _: True)
    memory = await start(voice={"minutes": 1}, transcription={"url": NOWHERE})

    async def download(attachment, _):
        return attachment.ref.encode()

    memory.channel.download = download
    return memory


def note(code):
    return (Attachment(name="note.ogg", mime="audio/ogg", size=1, ref=code, voice=True),)


def printing(**outcome):
    return f"print({json.dumps(outcome)!r})"


def waiting(file):
    """It writes its process id there, and goes on once the file is gone."""
    return f"""
import time
with open("{file}.new", "w") as new: new.write(str(os.getpid()))
os.rename("{file}.new", "{file}")
while os.path.exists("{file}"): time.sleep(0.01)
"""


async def test_it_is_used_in_place_of_a_service_and_is_given_no_secret(memory, monkeypatch, tmp_path):
    for name in ("PATCHBAY_SLACK__BOT_TOKEN", "ANTHROPIC_API_KEY", "HF_TOKEN"):
        monkeypatch.setenv(name, "a secret")
    seen = tmp_path / "environment"

    await memory.say("", attachments=note(f"json.dump(dict(os.environ), open('{seen}', 'w')); {printing(heard='Olá')}"))

    await memory.channel.shows("Echo: Olá")
    environment = json.loads(seen.read_text())
    assert "a secret" not in environment.values()
    assert (environment["HF_HUB_OFFLINE"], environment["ORT_DISABLE_TELEMETRY"]) == ("1", "1")


@pytest.mark.parametrize(
    ("code", "reply"),
    [
        (printing(heard=""), "No words were heard"),
        (printing(refused="too long"), "The limit is 1 minute a voice note"),
        (printing(refused="undecodable"), "cannot be read"),
        ("os.kill(os.getpid(), signal.SIGKILL)", "an owner can run `patchbay doctor`"),
        ("print('half an ans'); 1 / 0", "an owner can run `patchbay doctor`"),
    ],
)
async def test_each_failure_is_refused_and_the_next_note_is_heard(memory, code, reply):
    assert reply in await memory.ask("", attachments=note(code))

    await memory.say("", attachments=note(printing(heard="again")))
    await memory.channel.shows("Echo: again")
    assert memory.agent.prompts == ["again"]


async def test_a_child_that_hangs_is_ended(memory, monkeypatch):
    monkeypatch.setattr(process, "SECONDS_TO_LOAD", -59.8)

    assert "took too long" in await memory.ask("", attachments=note("signal.pause()"))
    assert [child for child in psutil.Process().children() if CHILD in child.cmdline()] == []


async def test_stop_ends_the_child(memory, tmp_path):
    await memory.say("", attachments=note(waiting(file := tmp_path / "pid")))
    await eventually(file.exists)

    await memory.say("!stop")

    await eventually(lambda: not psutil.pid_exists(int(file.read_text())))
    await memory.drained()
    assert memory.agent.prompts == []


async def test_notes_are_heard_one_at_a_time(memory, tmp_path):
    first, fetched = tmp_path / "first", []
    await memory.say("", attachments=note(waiting(first) + printing(heard="one")))
    await eventually(first.exists)
    download = memory.channel.download
    memory.channel.download = lambda *asked: fetched.append(asked) or download(*asked)

    await memory.say("", thread("other"), attachments=note(printing(heard="two")))
    await eventually(lambda: fetched)
    await memory.ask("!whoami", thread("third"))

    assert [child.pid for child in psutil.Process().children() if CHILD in child.cmdline()] == [int(first.read_text())]
    assert memory.agent.prompts == []
    first.unlink()
    await eventually(lambda: sorted(memory.agent.prompts) == ["one", "two"])


async def test_with_no_model_it_says_what_to_run_and_downloads_nothing(start, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    memory = await start(voice={})

    assert "run `patchbay setup --yes`" in await memory.ask("", attachments=note("anything"))
    assert not (tmp_path / "data").exists()


def test_the_gateway_and_its_command_line_import_none_of_the_extra():
    modules = "gateway.app.server, gateway.cli.steps.wizard, gateway.intake.whisper.process"
    check = f"import sys, {modules}; print({{'av', 'numpy', 'faster_whisper', 'huggingface_hub'}} & set(sys.modules))"

    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "set()\n"
