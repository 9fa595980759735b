import asyncio
import json

import pytest
import tomlkit
from click.testing import CliRunner

from gateway.cli.main import main
from gateway.toolkit.prompting import without_logs
from tests.support.nowhere import NOWHERE
from tests.support.whatsapp_cloud import FakeCloud


class Home:
    """A settings folder, and the commands run on it. Unless told otherwise, OpenCode is one that is not running."""

    def __init__(self, folder):
        self.config, self.env, self.state_dir = folder / "patchbay.toml", folder / ".env", folder / "state"

    def write(self, **settings):
        defaults = {"state_dir": str(self.state_dir), "http": {"port": 0}, "opencode": {"url": NOWHERE}}
        self.config.write_text(tomlkit.dumps({key: value for key, value in (defaults | settings).items() if value}))
        self.config.chmod(0o600)

    async def run(self, *words, typed=()):
        keys = "".join(f"{line}\n" for line in typed)
        words = [*words, "--config", str(self.config)]
        return await asyncio.to_thread(CliRunner().invoke, main, words, keys, catch_exceptions=False)

    async def doctor(self):
        """Each finding as a line."""
        result = await self.run("doctor", "--json")
        findings = json.loads(result.stdout)
        assert result.exit_code == any(finding["state"] == "fault" for finding in findings)
        assert result.stderr == ""
        return "".join(f"{it['state']} {it['subject']}: {it['text']}\n" for it in findings)


@pytest.fixture(autouse=True)
def quiet():
    """A gateway in this process would log into a command's output."""
    with without_logs():
        yield


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)


@pytest.fixture
def attached(opencode):
    return {"url": opencode.url, "password": opencode.password}


@pytest.fixture
async def cloud():
    cloud = await FakeCloud().start()
    yield cloud
    await cloud.close()
