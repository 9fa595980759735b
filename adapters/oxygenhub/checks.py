"""For `patchbay doctor`: every route that only reads is tried, where there is something to try it on."""

import asyncio
from collections.abc import AsyncIterator, Awaitable
from contextlib import aclosing
from typing import TypeVar
from urllib.parse import urlsplit

from adapters.oxygenhub import inbox, wire
from adapters.oxygenhub.client import Endpoint, Hub, Repo
from adapters.oxygenhub.hubs import Hubs
from adapters.oxygenhub.settings import OxygenHubSettings
from gateway.contracts.checks import Finding
from gateway.contracts.errors import PatchbayError, Unavailable
from gateway.contracts.settings import Settings
from gateway.toolkit.markdown import code, plain
from gateway.toolkit.masking import Masker
from gateway.toolkit.network import LOOPBACK
from gateway.toolkit.service import UnexpectedShape
from gateway.toolkit.wording import count

T = TypeVar("T")


async def examine(settings: OxygenHubSettings, _: Settings) -> AsyncIterator[Finding]:
    async with aclosing(Hubs(settings, Masker())) as hubs:
        for findings in asyncio.as_completed([_examine_hub(hub, hubs.on(hub)) for hub in hubs.all]):
            for finding in await findings:
                yield finding


class _RouteChecks:
    def __init__(self, place: Endpoint, subject: str) -> None:
        self._place, self._subject = place, subject
        self._problems: list[Finding] = []
        self._passed = 0
        self._untried: list[str] = []

    async def attempt(self, path: str, reading: Awaitable[T]) -> T | None:
        try:
            result = await reading
        except inbox.NoScope as error:
            self._problems.append(Finding(self._subject, "warning", str(error)))
        except PatchbayError as error:
            text = str(error) if isinstance(error, UnexpectedShape) else f"{code(f'GET {path}')}: {error}"
            self._problems.append(Finding(self._subject, "fault", text))
        else:
            self._passed += 1
            return result
        return None

    async def read(self, route: wire.Route[T], *parts: object, **query: object) -> T | None:
        return await self.attempt(route.path.format(*parts), self._place.get(route, *parts, body=None, **query))

    async def sample(
        self, noun: str, route: wire.Route[wire.Page[T]], *parts: object, **query: object
    ) -> tuple[T, ...]:
        """The first of a list, on which to try the routes below it."""
        page = await self.read(route, *parts, **query)
        self._untried += [noun] if page and not page.items else []
        return page.items[:1] if page else ()

    def findings(self, start: str = "") -> list[Finding]:
        rest = f" There was no {' or '.join(self._untried)} to try the others on." if self._untried else ""
        passed = Finding(self._subject, "ok", f"{start}{count(self._passed, 'read route')} answered as expected.{rest}")
        return [*([passed] if self._passed else []), *self._problems]


async def _examine_hub(hub: Hub, repos: list[Repo]) -> list[Finding]:
    try:
        me = await hub.me()
    except PatchbayError as error:
        advice = "url" if isinstance(error, Unavailable) else "url and token"
        return [Finding(hub.label, "fault", f"{error} Check the {advice} in [oxygenhub.hubs.{hub.name}].")]
    trial = _RouteChecks(hub, hub.label)
    await trial.attempt(wire.NOTIFICATIONS.path, inbox.unread_on(hub))
    await trial.read(wire.LANDABLE, landable="true")
    await trial.read(wire.ORGS)
    await trial.read(wire.HAS_STARTER, owner=me)
    for drop in await trial.sample("drop", wire.DROPS):
        await trial.read(wire.DROP, drop.id)
        for file in drop.files[:1]:
            await trial.attempt(wire.RAW_DROP.format(drop.id, file.name), hub.file(wire.RAW_DROP, drop.id, file.name))
    findings = trial.findings(f"Signed in as {plain(me)}. ")
    if (address := urlsplit(hub.url)).scheme == "http" and address.hostname not in LOOPBACK:
        findings.append(Finding(hub.label, "warning", "Its token travels unencrypted. Use an https:// address."))
    if not repos:
        findings.append(Finding(hub.label, "warning", "No repository is watched. List some in `repos`."))
    return findings + [finding for found in await asyncio.gather(*map(_examine_repo, repos)) for finding in found]


async def _examine_repo(repo: Repo) -> list[Finding]:
    trial = _RouteChecks(repo, f"{repo.hub.label} {repo.path}")
    for proposal in await trial.sample("proposal", wire.PROPOSALS, state="all"):
        await trial.read(wire.PROPOSAL, proposal.number)
        await trial.read(wire.COMMENTS, proposal.number)
        for file in await trial.sample("changed file", wire.FILES, proposal.number):
            side, segments = "base" if file.kind == "deleted" else "head", file.path.split("/")
            template, parts = wire.CONTENT + "/{}" * len(segments), (proposal.number, side, *segments)
            await trial.attempt(template.format(*parts), repo.file(template, *parts))
    for issue in await trial.sample("issue", wire.ISSUES, state="all"):
        await trial.read(wire.ISSUE, issue.number)
        await trial.read(wire.TIMELINE, issue.number)
    for report in await trial.sample("test report", wire.REPORTS, limit=1):
        await trial.read(wire.REPORT, report.id)
    for run in await trial.sample("run", wire.RUNS):
        await trial.read(wire.RUN, run.id)
    for release in await trial.sample("release", wire.RELEASES):
        await trial.read(wire.TRUST, release.tag)
    for tag in await trial.sample("tag", wire.TAGS):
        await trial.read(wire.CHANGES, tag=tag.name)
    await trial.read(wire.DIFFUSION)
    return trial.findings()
