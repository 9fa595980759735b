"""What an operator relies on: metrics, the audit log, the outbox command, retention, TLS and the stored format."""

import asyncio
import re
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
import tomlkit
from prometheus_client.parser import text_string_to_metric_families
from structlog.contextvars import merge_contextvars
from structlog.testing import capture_logs

from bindings.sessions import SessionStore
from bindings.store import FORMAT, Store
from gateway.contracts.errors import Refused, Unavailable
from gateway.contracts.requests import Ask
from gateway.sessions.history import History
from gateway.sessions.links import OwnAddress
from gateway.state.outbox import Outbox
from gateway.state.redis_server import REDIS
from gateway.toolkit.programs import require
from tests.support.gateway import eventually
from tests.support.memory import THERE

PERMISSION = Ask(id="1", kind="permission", title="run this command", tool="shell", targets=("rm -rf build",))


@pytest.fixture
def patchbay(shared_redis, tmp_path):
    (tmp_path / "patchbay.toml").write_text(tomlkit.dumps({"redis_url": shared_redis.url}))

    async def run(*arguments):
        command = [sys.executable, "-m", "gateway", *arguments, "--config", tmp_path / "patchbay.toml"]
        return await asyncio.to_thread(subprocess.run, command, capture_output=True, text=True)

    return run


async def get(memory, path):
    async with httpx.AsyncClient(trust_env=False, verify=False) as client:
        return await client.get(memory.parts[OwnAddress].url + path)


async def figures(memory):
    families = text_string_to_metric_families((await get(memory, "/metrics")).text)
    return {(sample.name, *sample.labels.values()): sample.value for family in families for sample in family.samples}


async def test_metrics_show_the_work_and_hold_all_that_the_alerts_name(memory):
    await memory.say("hello")
    await memory.drained()
    await memory.say("wait")
    await memory.say("next")
    await memory.channel.shows("Queued")
    await eventually(lambda: len(memory.agent.prompts) == 2)
    memory.agent.ask(PERMISSION)
    await memory.channel.shows("rm -rf build")
    now = await figures(memory)
    assert now["patchbay_queue_depth", "turns:memory"] == 2
    assert now["patchbay_queue_age_seconds", "turns:memory"] > 0 == now["patchbay_queue_age_seconds", "inbox"]
    assert now["patchbay_turns_total", "answered"] == now["patchbay_open_requests",] == now["patchbay_up", "redis"] == 1
    alerts = (Path(__file__).parents[3] / "deploy/alerts.yaml").read_text()
    assert set(re.findall(r"patchbay_\w+", alerts)) <= {name for name, *_ in now}


async def test_the_audit_log_says_who_allowed_and_changed_what(memory, patchbay):
    await memory.keep_busy()
    memory.agent.ask(PERMISSION)
    await memory.channel.shows("rm -rf build")
    await memory.say("!allow", sender="ann")
    await memory.ask("!allow always curl -H xoxb-0123456789-abc *")
    await memory.ask("!status")
    await memory.ask("!budget day 5", sender="mia")
    await eventually(lambda: memory.agent.decisions)
    await eventually(lambda: _has(memory, 2))
    lines = sorted(line.split("  ")[1:3] for line in (await patchbay("audit")).stdout.splitlines())
    assert lines == [
        ["ann", "allowed: run this command | rm -rf build"],
        ["sam", "ran: !allow always curl -H [secret] *"],
    ]
    assert "curl" not in await memory.ask("!audit ann")


async def _has(memory, records):
    return await memory.parts[Store].redis.xlen("audit") == records


async def test_what_was_set_aside_is_listed_and_retried_from_the_command_line(memory, patchbay):
    memory.channel.fail_once(Refused("The room is archived."))
    await memory.say("!whoami")
    await eventually(memory.parts[Outbox].count_set_aside)
    listed = (await patchbay("outbox")).stdout
    assert "You are **sam**" in listed and "The room is archived." in listed
    assert (await patchbay("outbox", "retry", listed.split()[0])).stdout == "Queued 1 message.\n"
    await memory.channel.shows("You are")
    assert await memory.parts[Outbox].count_set_aside() == 0


async def test_history_is_kept_as_the_settings_say(start):
    memory = await start(retention={"history_turns": 2, "history_days": 3})
    for number in "123":
        await memory.say(number)
    await memory.channel.shows("Echo: 3")
    [session] = await memory.parts[SessionStore].recent(1)
    assert [turn.prompt for turn in await memory.parts[History].turns(session.key)] == ["2", "3"]
    assert 0 < await memory.parts[Store].redis.ttl(f"history:{session.key}") <= 3 * 86400


async def test_data_of_a_newer_release_is_left_alone(start, store):
    memory = await start()
    await store.redis.set("format", FORMAT + 1)
    with pytest.raises(Unavailable, match="Upgrade Patchbay"):
        await memory.say("hello")
    assert (await get(memory, "/readyz")).status_code == 503
    await memory.stop()
    with pytest.raises(Refused, match=f"^The stored data has format {FORMAT + 1}"):
        await start()


async def test_a_full_redis_acknowledges_nothing_and_work_goes_on_when_there_is_room(memory, store):
    await memory.keep_busy()
    await store.redis.config_set("maxmemory", 1)
    try:
        with pytest.raises(Unavailable):
            await memory.say("lost?")
        memory.agent.finish("Kept")
        assert (await get(memory, "/readyz")).status_code == 503
    finally:
        await store.redis.config_set("maxmemory", 0)
    await memory.channel.shows("Kept")
    assert memory.agent.prompts == ["wait"]


async def test_redis_with_tls_and_a_password(start, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    subject = ["-subj", "/CN=redis", "-addext", "subjectAltName=IP:127.0.0.1"]
    openssl = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", *subject]
    subprocess.run([*openssl, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = str(placeholder.getsockname()[1])
    tls = ["--tls-port", port, "--tls-cert-file", certificate, "--tls-key-file", key, "--tls-ca-cert-file", certificate]
    options = ["--bind", "127.0.0.1", "--port", "0", "--requirepass", "p@ss word", "--save", ""]
    url = f"rediss://:p%40ss%20word@127.0.0.1:{port}/0"

    async def readiness(memory):
        return (await get(memory, "/readyz")).json()

    with subprocess.Popen([require(REDIS), *options, *tls], cwd=tmp_path, stdout=subprocess.DEVNULL) as server:
        try:
            memory = await start(
                redis_url=url, redis_tls={"ca_file": certificate, "cert_file": certificate, "key_file": key}
            )

            async def is_ready():
                return (await readiness(memory))["ready"]

            await eventually(is_ready)
            await memory.say("hello")
            await memory.channel.shows("Echo: hello")
            await memory.stop()
            distrustful = await start(redis_url=url)
            assert "certificate verify failed" in (await readiness(distrustful))["redis"]["detail"]
            await distrustful.stop()
        finally:
            server.kill()


async def test_a_backup_restores_as_the_manual_says(start, store, tmp_path):
    memory = await start()
    await memory.ask("!schedule digest daily 9:00")
    await memory.stop()  # or the restored gateway would wait for this one's leases to run out
    await store.redis.save()
    snapshot = Path((await store.redis.config_get("dir"))["dir"]) / "dump.rdb"
    folder = tmp_path / "restored/redis/appendonlydir"
    folder.mkdir(parents=True)
    snapshot.rename(folder / "appendonly.aof.1.base.rdb")
    (folder / "appendonly.aof.manifest").write_text("file appendonly.aof.1.base.rdb seq 1 type b\n")
    restored = await start(state_dir=tmp_path / "restored", redis_url=None)
    assert "a digest, every day at 9:00" in await restored.ask("!schedules")


async def test_one_id_follows_a_message_through_the_logs(memory):
    with capture_logs(processors=[merge_contextvars]) as lines:
        await memory.say("hello")
        await memory.say("!whoami", THERE)
        await memory.channel.shows("Echo: hello")
        await memory.drained()
    first = next(line for line in lines if line["event"] == "received")
    steps = [line["event"] for line in lines if line.get("trace") == first["trace"]]
    assert sorted(steps) == ["ended", "prompted", "received", "sent", "sent"]
