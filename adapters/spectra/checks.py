"""What `patchbay doctor` tries. It only reads, through a bridge of its own."""

from collections.abc import AsyncIterator
from typing import Any

from adapters.spectra import wire
from adapters.spectra.api import LABEL, Api, TooOld
from adapters.spectra.settings import SpectraSettings
from gateway.contracts.checks import Finding
from gateway.contracts.errors import PatchbayError
from gateway.contracts.settings import Settings
from gateway.toolkit.markdown import plain
from gateway.toolkit.masking import Masker

_READS: tuple[wire.Route[Any], ...] = (
    *(wire.SUMMARY, wire.INBOX, wire.AGENTS, wire.PROJECTS, wire.CHANNELS, wire.MESSAGES, wire.THREAD, wire.TASKS),
    *(wire.TASK, wire.DECISIONS, wire.BRIEFS, wire.RULES, wire.SCHEDULES, wire.SEARCH, wire.EVENTS),
)
_QUERIES = {wire.SEARCH.path: wire.searching("patchbay"), wire.EVENTS.path: wire.latest(1)}
_NAMED_BY = {
    wire.MESSAGES.path: (wire.CHANNELS.path, "name"),
    wire.THREAD.path: (wire.MESSAGES.path, "id"),
    wire.TASK.path: (wire.TASKS.path, "id"),
}


async def findings(settings: SpectraSettings, _: Settings) -> AsyncIterator[Finding]:
    mask = Masker()
    api = Api(settings, mask, mask.add)
    try:
        await api.connect()
        way = "at its url" if settings.url else "through `spectra bridge`"
        yield Finding(LABEL, "ok", f"Version {plain(api.version)} answers {way}.")
        async for finding in _routes(api):
            yield Finding(finding.subject, finding.state, mask(finding.text))
    except PatchbayError as error:
        yield Finding(LABEL, "fault", mask(str(error)))
    finally:
        await api.close()


async def _routes(api: Api) -> AsyncIterator[Finding]:
    listed: dict[str, tuple[object, ...]] = {}
    working, untried = [], []
    for route in _READS:
        path, (source, field) = route.path.replace("{}", "…"), _NAMED_BY.get(route.path, ("", ""))
        if source and not listed.get(source):
            untried.append(path)
            continue
        parts = [getattr(listed[source][0], field)] if source else []
        try:
            reply = await api.read(route, *parts, query=_QUERIES.get(route.path))
        except PatchbayError as error:
            yield Finding(f"{LABEL} {path}", "warning" if isinstance(error, TooOld) else "fault", str(error))
        else:
            listed[route.path] = getattr(reply, "items", ())
            working.append(path)
    rest = f" Nothing to try {', '.join(untried)} on." if untried else ""
    if working:
        yield Finding(f"{LABEL} routes", "ok", f"Read {', '.join(working)}.{rest}")
    if not api.has(wire.VERDICT):
        yield Finding(f"{LABEL} permission prompts", "warning", str(TooOld(wire.VERDICT.needs, api.version)))
    async with api.events():
        yield Finding(f"{LABEL} events", "ok", "The stream opens.")
