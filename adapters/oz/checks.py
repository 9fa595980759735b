"""For `patchbay doctor`: each read route and each listing, tried once."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing
from functools import partial
from typing import Literal

from adapters.oz import advice
from adapters.oz.api import Api
from adapters.oz.cli import Cli
from adapters.oz.options import OptionResolver
from adapters.oz.settings import OzSettings
from gateway.contracts.checks import Finding
from gateway.contracts.errors import PatchbayError
from gateway.contracts.settings import Settings
from gateway.toolkit.markdown import code
from gateway.toolkit.sandbox import Sandbox

Probes = dict[str, Callable[[], Awaitable[object]]]


async def checks(settings: OzSettings, general: Settings) -> AsyncIterator[Finding]:
    cli = Cli(settings, Sandbox(general))
    async with aclosing(Api(settings)) as api:
        resolver = OptionResolver(settings, api, cli)
        cloud: Probes = {
            "GET /agent/runs": partial(api.runs, 1),
            "GET /agent/schedules": api.schedules,
            "GET /agent/environments": api.environments,
            "GET /agent/models": api.models,
        }
        local: Probes = {
            "oz agent profile list": cli.profiles,
            "oz mcp list": cli.mcp_servers,
            "oz integration list": cli.integrations,
        }
        for probes, key in ((cloud, "model"), (cloud, "environment"), (local, "profile")):
            if name := getattr(settings, key):
                probes[f"[oz] {key}"] = partial(getattr(resolver, key), name)

        if api.has_key:
            findings = await _try("Oz cloud", cloud)
            for finding in [*findings, *(await _try_a_run(api) if findings[0].state == "ok" else ())]:
                yield finding
        else:
            yield Finding("Oz cloud", "warning", f"Cloud runs are off. {advice.NO_KEY}")
        if cli.find():
            for finding in await _try("Oz CLI", local):
                yield finding
        else:
            state: Literal["warning", "fault"] = "warning" if api.has_key else "fault"
            yield Finding("Oz CLI", state, f"Local runs are off. {advice.not_found(settings.command)}")


async def _try(subject: str, probes: Probes) -> list[Finding]:
    """A cause that they all share, such as a bad key, is told once."""

    async def trouble(probe: Callable[[], Awaitable[object]]) -> str:
        try:
            await probe()
        except PatchbayError as error:
            return str(error)
        return ""

    troubles = dict(zip(probes, await asyncio.gather(*map(trouble, probes.values())), strict=True))
    if len(causes := set(troubles.values())) == 1 and (cause := causes.pop()):
        return [Finding(subject, "fault", cause)]
    return [
        Finding(subject, "fault", f"{code(name)}: {cause}") if cause else Finding(subject, "ok", f"{code(name)} works.")
        for name, cause in troubles.items()
    ]


async def _try_a_run(api: Api) -> list[Finding]:
    if not (runs := await api.runs(1, state="SUCCEEDED")):
        return [
            Finding("Oz cloud", "warning", "No run has finished yet, so reading one is untried. Check again later.")
        ]
    probes: Probes = {
        "GET /agent/runs/ID": partial(api.run, runs[0].run_id),
        "GET /agent/runs/ID/conversation": partial(api.messages, runs[0].run_id),
    }
    return await _try("Oz cloud", probes)
