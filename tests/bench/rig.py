"""Real processes on loopback, and the arithmetic of the report."""

import re
from contextlib import AsyncExitStack, asynccontextmanager
from functools import cache
from statistics import quantiles
from types import SimpleNamespace

import httpx

from gateway.toolkit.daemons import daemons_in, stop_all
from tests.support.gateway import Gateway
from tests.support.model import ScriptedModel
from tests.support.opencode import OpenCodeServer, offline_environment
from tests.support.repository import make_sample_repository
from tests.support.slack import FakeSlack

DEFAULT_TIMING = {"status_every": 3, "interrupted_after": 6}


def percentile(values, rank):
    return quantiles(values, n=100, method="inclusive")[rank - 1]


def report(measure, figure, target, met):
    print(f"{'ok  ' if met else 'MISS'} {measure}: {figure} (target: {target})", flush=True)


@asynccontextmanager
async def rig(folder, with_opencode=True, attach=True, **settings):
    """A gateway that is not started yet, with its Redis and Slack, and perhaps OpenCode: attached, or its own."""
    async with AsyncExitStack() as stack:
        parts = SimpleNamespace(slack=FakeSlack())
        settings["limits"] = {"prompts_per_minute": 10_000}
        await parts.slack.start()
        stack.push_async_callback(parts.slack.close)
        if with_opencode:
            stack.callback((model := ScriptedModel().start()).close)
            parts.workspace = make_sample_repository(folder / "calc")
            settings["workspace"] = str(parts.workspace)
            if attach:
                stack.callback((server := OpenCodeServer(folder / "opencode", model.url).start()).stop)
                settings["opencode"] = {"url": server.url, "password": server.password}
            else:
                settings["environment"] = offline_environment(folder / "opencode", model.url)
            client = await stack.enter_async_context(httpx.AsyncClient(trust_env=False, timeout=120))
            client.params = {"directory": settings["workspace"]}

            @cache
            def opencode():
                """A client of that server, once it runs."""
                url, password = (server.url, server.password) if attach else _started_by(parts.gateway)
                client.base_url, client.auth = url, ("opencode", password)
                return client

            parts.opencode = opencode
        parts.gateway = Gateway(folder / "gateway", slack=parts.slack.settings, timing=DEFAULT_TIMING, **settings)
        stack.push_async_callback(lambda: stop_all(daemons_in(parts.gateway.state_dir)))
        stack.push_async_callback(parts.gateway.stop)
        yield parts


def _started_by(gateway):
    log, password = ((gateway.state_dir / "opencode" / name).read_text() for name in ("opencode.log", "password"))
    return re.search(r"listening on (\S+)", log)[1], password
