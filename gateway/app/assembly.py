"""Plugging the adapters into the core, and listing the jobs that make a gateway."""

from collections.abc import Awaitable, Callable
from functools import partial

from aiohttp import web

from bindings.ids import Conversation
from gateway.app.core import Core
from gateway.app.host import AdapterHost
from gateway.assistant.upkeep import Keeper
from gateway.commands.audit import AuditCommands
from gateway.commands.builtin import builtin_commands
from gateway.config.ids import check_ids
from gateway.contracts.adapter import Job, Offer
from gateway.contracts.agent import Agent
from gateway.contracts.channel import Channel
from gateway.contracts.cli import Config
from gateway.contracts.requests import Decision
from gateway.delivery.decisions import Courier, Recipient
from gateway.delivery.doubts import Doubts
from gateway.delivery.quiet_hours import Manners
from gateway.delivery.readers import Readers
from gateway.delivery.sender import Sender, SenderParts
from gateway.intake.router import Router
from gateway.people.enrolment import Enrolment
from gateway.people.revoking import check_author
from gateway.projects.builders import Workshop
from gateway.projects.footprints import Footprints
from gateway.projects.pulls import Pulls
from gateway.projects.watcher import Watcher
from gateway.schedules.scheduler import Scheduler
from gateway.sessions.access import API_CHANNEL
from gateway.sessions.requests import paused
from gateway.sessions.requests.request import Request
from gateway.spending.enforcer import Guard
from gateway.state.leases import Lease
from gateway.turns.edits import Changes
from gateway.turns.worker import Runner
from gateway.web.api import Api
from gateway.web.auth import Auth
from gateway.web.channel import ApiChannel
from gateway.web.dashboard.routes import Dashboard
from gateway.web.mcp import Mcp
from gateway.web.metrics import Metrics
from gateway.web.probes import probe_routes


class Assembly:
    def __init__(self, core: Core, config: Config) -> None:
        self._core, self._enrolment = core, Enrolment(core)
        self.routes: list[web.RouteDef] = []
        self.jobs: dict[str, Job] = {
            "wakeups": core.wakeups.run,
            "people": partial(core.access.follow_roster, core.wakeups),
            "enrolment": self._enrolment.ensure,
        }
        self.closers: list[Job] = []
        self._recipients: dict[str, Recipient] = {paused.SOURCE: core.paused.resume}

        api, shop = ApiChannel(core.store), Workshop(core)
        auth, metrics = Auth(core), Metrics(core)
        self.jobs["sign-ins"] = auth.end_what_the_old_token_began
        routes = [*probe_routes(core), *Api(core, api, auth).routes(), *Mcp(core, auth).routes(), *metrics.routes()]
        routes += Dashboard(core, auth).routes()
        self._plug_in(
            "core",
            Offer(channels=[api], commands=[*builtin_commands(shop), *AuditCommands(core).commands()], routes=routes),
        )
        for name, (adapter, section) in config.adapters.items():
            self._plug_in(name, adapter.offer(section, AdapterHost(core, name)))
        check_ids(core.settings, core.channels, config.adapters)
        core.access.learn_identities()
        for server in core.settings.projects.servers:
            core.server(server)
        self._lead("decisions", self._carry_decisions)
        self._lead("inbox", lambda lease: Router(core, lease).run())

        self._lead("schedules", Scheduler(core).run)
        self._lead("project list", Watcher(shop).watch)
        pulls, keeper, guard, footprints = Pulls(shop), Keeper(shop), Guard(core), Footprints(shop)
        self._lead("pull requests", pulls.follow)
        core.hooks.gates += [Changes(core).gate, guard.gate]
        core.hooks.before_turn += [partial(check_author, core), keeper.prepare]
        core.hooks.before_send += [footprints.mark]
        core.hooks.on_ending += [footprints.measure]
        core.hooks.on_pull += [pulls.report]
        core.hooks.on_spending += [guard.count]
        core.hooks.after_turn += [pulls.notice, keeper.wind_up, guard.settle, metrics.count_turn]

    def _plug_in(self, name: str, offer: Offer) -> None:
        core = self._core
        core.commands.add(map(core.audit.watching, offer.commands))
        self.routes += offer.routes
        self.jobs |= {f"{name} job {number}": job for number, job in enumerate(offer.jobs, 1)}
        self.closers += filter(None, [offer.close])
        for agent in offer.agents:
            core.agents[agent.name] = agent
            self._recipients[f"agent:{agent.name}"] = partial(self._tell_agent, agent)
            self._lead(f"agent:{agent.name}", partial(self._run_turns, agent))
        for channel in offer.channels:
            core.channels[channel.name] = channel
            self._send_through(channel)
        if offer.digest:
            core.contributions[name] = offer.digest
        if offer.on_decision:
            self._recipients[name] = partial(_tell_adapter, offer)

    def _lead(self, name: str, job: Callable[[Lease], Awaitable[None]]) -> None:
        async def informed(lease: Lease) -> None:
            await self._enrolment.ensure()  # or an invited person's work would be dropped as a stranger's
            await job(lease)

        self.jobs[name] = partial(self._core.leases.lead, name, informed)

    async def _run_turns(self, agent: Agent, lease: Lease) -> None:
        await Runner(self._core, agent, lease).run()

    def _send_through(self, channel: Channel) -> None:
        core = self._core
        manners = Manners(core.settings, core.store, core.sessions, core.bindings, core.wakeups, core.access)
        readers, doubts = Readers(core.access, core.sessions), Doubts(core.store, core.outbox)
        reveal = _as_it_is if channel.name == API_CHANNEL else core.tickets.reveal
        parts = SenderParts(core.store, core.wakeups, core.outbox, manners, readers, doubts, reveal)
        self.jobs[f"doubts:{channel.name}"] = doubts.own_up_later
        self._lead(f"channel:{channel.name}", lambda lease: Sender(channel, parts, lease).run())

    async def _carry_decisions(self, lease: Lease) -> None:
        core = self._core
        courier = Courier(core.store, core.desk, core.outbox, core.audit, self._recipients, lease)
        await core.desk.decisions.serve(core.wakeups, courier.deliver)

    async def _tell_agent(self, agent: Agent, request: Request, decision: Decision) -> None:
        if session := await self._core.sessions.get(request.session):
            await agent.answer(session, request.ask, decision)


async def _as_it_is(text: str, _: Conversation) -> str:
    """What is sent to the API is stored, so it puts in the secrets as its clients read."""
    return text


async def _tell_adapter(offer: Offer, request: Request, decision: Decision) -> None:
    if offer.on_decision and request.outcome and request.outcome.person:
        await offer.on_decision(request.ask, decision, request.outcome.person)
