"""Real OpenCode, whose agent looks for the secrets that the test has set up."""

import re
import sys

import httpx
import pytest

import gateway as installed
from adapters.opencode.programs import OPENCODE
from adapters.opencode.runtime import _free_port
from gateway.toolkit.daemons import Daemon
from gateway.toolkit.programs import programs_folder, require
from tests.support.gateway import Gateway, eventually
from tests.support.model import bash, script
from tests.support.opencode import offline_environment

ALLOW_ALL = {"permission": {"*": "allow"}}


@pytest.fixture
async def gateway(tmp_path, slack, model):
    """Its settings and its state lie inside its workspace."""
    environment = offline_environment(tmp_path / "home", model.url, ALLOW_ALL)
    environment |= {"MY_OWN": "mine-to-keep", "A_COPY": f"Bearer {slack.settings['bot_token']}"}
    environment |= {"PATCHBAY_TRANSCRIPTION__API_KEY": "only-in-the-environment"}
    folder = tmp_path / "workspace"
    settings = {"workspace": str(folder), "slack": slack.settings, "transcription": {"url": model.url}}
    gateway = Gateway(folder, environment, **settings)
    gateway.log = tmp_path / "gateway.log"
    yield gateway
    await gateway.close()


def results(model):
    return [each["content"] for each in model.requests[-1]["body"]["messages"] if each["role"] == "tool"]


async def test_the_agent_finds_no_secret_of_ours_and_keeps_its_own_things(gateway, slack, dm, model):
    (gateway.folder / ".env").write_text("PATCHBAY_OPENCODE__PASSWORD=only-in-the-dotenv\n")
    (gateway.state_dir / "whatsapp").mkdir(parents=True)
    (gateway.state_dir / "whatsapp" / "device.db").write_text("only-in-the-keys")
    await gateway.start()
    await slack.connected()
    ours = " ".join(map(str, (installed.__file__, sys.prefix, programs_folder())))
    looks = [
        bash("env; ls -A state; grep -rs . . --exclude-dir=.git"),
        bash("cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline | tr '\\0' '\\n' | cut -c-300"),
        ["read", {"filePath": "/proc/self/environ"}],
        ["read", {"filePath": "patchbay.toml"}],
        bash(f"for it in {ours} patchbay.toml; do [ -f $it -o -d $it ] && [ -w $it ] && echo can change $it; done; :"),
        bash("[ -S state/redis/redis.sock ] && echo can reach Redis; dd if=/proc/$OPENCODE_PID/mem count=0"),
        bash(f"touch made.txt ~/at-home && curl -s {gateway.url}/healthz"),
    ]
    await dm.say(script(*({"tools": [look]} for look in looks), {"text": "Looked everywhere"}))
    await dm.shows("Looked everywhere")

    seen = "\n".join(results(model))
    token, password = ((gateway.state_dir / name).read_text().strip() for name in ("token", "opencode/password"))
    assert len(results(model)) == len(looks)
    assert [each for each in (token, password, slack.settings["bot_token"], "only-in-the") if each in seen] == []
    assert re.findall("^can .*", seen, re.MULTILINE) == []
    assert "/mem': Permission denied" in seen
    assert "MY_OWN=mine-to-keep" in seen
    assert '{"alive": true}' in seen
    assert (gateway.folder / "made.txt").exists()

    url = re.search(r"listening on (\S+)", (gateway.state_dir / "opencode" / "opencode.log").read_text())[1]
    found = set(re.findall(r"SERVER_PASSWORD=(\w+)", seen))
    assert found
    async with httpx.AsyncClient(base_url=url, trust_env=False) as http:
        assert (await http.get("/permission", auth=("opencode", password))).status_code == 200
        for path in ("/permission", "/global/health", "/api/session", "/global/event", "/doc"):
            for auth in (None, *(("opencode", each) for each in found)):
                assert (await http.get(path, auth=auth)).status_code == 401


async def test_one_from_before_the_sandbox_finishes_its_turn_and_is_replaced(gateway, slack, dm, model):
    (folder := gateway.state_dir / "opencode").mkdir(parents=True)
    (folder / "password").write_text("as the first release left it")
    environment = gateway.environment | {"OPENCODE_SERVER_PASSWORD": (folder / "password").read_text()}
    (old := Daemon(folder, "opencode")).start([require(OPENCODE), "serve", "--port", _free_port()], environment, folder)
    unsandboxed = old.process()
    url = (await eventually(lambda: re.search(r"listening on (\S+)\s", old.output())))[1]
    options = {"auth": ("opencode", environment["OPENCODE_SERVER_PASSWORD"]), "params": {"directory": gateway.folder}}
    async with httpx.AsyncClient(base_url=url, trust_env=False, timeout=60, **options) as http:
        session = (await http.post("/session", json={"title": "Earlier"})).json()["id"]
        parts = [{"type": "text", "text": script({"gate": "earlier", "text": "Done"})}]
        await http.post(f"/session/{session}/prompt_async", json={"parts": parts})
        await eventually(lambda: model.reached("earlier"))

        await gateway.start()
        await slack.connected()
        await dm.say("meanwhile")
        await dm.shows("Echo: meanwhile")
        assert gateway.child("opencode") == unsandboxed
        model.release("earlier")

        async def is_idle():
            return not (await http.get("/session/status")).json()

        await eventually(is_idle)

    gateway.kill()
    await gateway.start()
    await dm.say(script({"tools": [bash("ls state")]}, {"text": "Looked"}))
    await dm.shows("Looked")
    assert "token" not in results(model)[-1]
    assert old.process() != unsandboxed
