"""Plugging the adapters into the gateway's own parts, and listing the jobs that it runs."""

from collections.abc import Awaitable, Callable
from functools import partial

from aiohttp import web

from bindings.sessions import SessionStore
from bindings.store import Store
from gateway.app.host import AdapterHost, AdapterName
from gateway.app.parts import Given, Parts
from gateway.commands.builders import BuilderCommands
from gateway.commands.builtin import GROUPS
from gateway.commands.digest import Contributions
from gateway.commands.functions import Function, Functions
from gateway.commands.projects import ProjectCommands
from gateway.commands.reconcile import ReconcileCommands
from gateway.config.ids import check_ids
from gateway.contracts.adapter import Job, Offer
from gateway.contracts.agent import Agent
from gateway.contracts.channel import Channel, Channels
from gateway.contracts.cli import Config
from gateway.contracts.digest import Contribution
from gateway.contracts.forge import Forge
from gateway.contracts.requests import Decision
from gateway.contracts.settings import Section, Settings
from gateway.delivery.decisions import DecisionSender, Recipient, Recipients, Served
from gateway.delivery.sender import Sender
from gateway.delivery.unconfirmed import UnconfirmedSends
from gateway.intake.router import Router
from gateway.people.enrolment import Enrolment
from gateway.projects.checks.runner import CheckRunner
from gateway.projects.openclaw import OpenClawBindings
from gateway.projects.pulls.branches import Forges
from gateway.projects.pulls.following import PullFollower
from gateway.projects.pulls.reports import PullReports
from gateway.projects.ready.file_secrets import FileSecrets
from gateway.projects.rehearsals.rehearser import Rehearser
from gateway.projects.setup_runner import SetupRunner
from gateway.projects.start import BuilderStarter
from gateway.projects.transfer.uploads import Uploads
from gateway.projects.watcher import ListWatcher
from gateway.schedules.scheduler import Scheduler
from gateway.sessions.access import Access
from gateway.sessions.agents import Agents
from gateway.sessions.requests import paused
from gateway.sessions.requests.paused import PausedCommands
from gateway.sessions.requests.request import Request
from gateway.spending.enforcer import CapEnforcer
from gateway.state.activity import noticed
from gateway.state.audit import Audit
from gateway.state.kept_files import KeptFiles
from gateway.state.leases import Lease, Leases
from gateway.state.outbox import Outbox
from gateway.state.tickets import Tickets
from gateway.state.tokens import Tokens
from gateway.state.wakeups import Wakeups
from gateway.state.whereabouts import API_CHANNEL
from gateway.toolkit.commands import CommandRegistry
from gateway.toolkit.local_workspace import LocalWorkspace
from gateway.toolkit.masking import Masker
from gateway.toolkit.sandbox import Sandbox
from gateway.toolkit.tasks import first_to_end
from gateway.turns.worker import AgentWorker
from gateway.web.api import Api
from gateway.web.auth import Auth
from gateway.web.channel import ApiChannel
from gateway.web.dashboard.routes import Dashboard
from gateway.web.mcp import Mcp
from gateway.web.metrics import Metrics
from gateway.web.probes import Probes


class Assembly:
    def __init__(self, config: Config, store: Store, mask: Masker, holder: str) -> None:
        settings, wakeups = config.settings, Wakeups(store)
        self.channels: dict[str, Channel] = {}
        self._contributions: dict[str, Contribution] = {}
        self._forges: dict[str, Forge] = {}
        self._recipients: dict[str, Recipient] = {}
        self.parts = parts = Parts(
            {type(section): section for _, section in settings if isinstance(section, Section)}
            | {Settings: settings, Store: store, Masker: mask, Wakeups: wakeups, Tokens: Tokens(store, holder)}
            | {Channels: self.channels, Contributions: self._contributions, Recipients: self._recipients}
            | {Forges: self._forges, Leases: Leases(store, wakeups, holder, settings.timing.lease)}
        )
        self.routes: list[web.RouteDef] = []
        self.jobs: dict[str, Job] = {
            "wakeups": wakeups.run,
            "people": partial(parts[Access].follow_roster, wakeups),
            "file secrets": parts[FileSecrets].follow,
            "enrolment": parts[Enrolment].ensure,
            "uploads": parts[Uploads].expire_when_due,
            "kept files": partial(parts[KeptFiles].tidy_when_due, wakeups, settings.limits.attachment_mb * 2**20),
            "sign-ins": parts[Auth].end_what_the_old_token_began,
        }
        self.finishers: list[Job] = []
        """Run at a stop while the jobs still do. The closers come after those have ended."""
        self.closers: list[Job] = []
        self._recipients[paused.SOURCE] = parts[PausedCommands].resume
        commands = [noticed(command) for group in GROUPS for command in parts[group].commands()]
        sites = parts[Probes], parts[Api], parts[Mcp], parts[Metrics], parts[Dashboard]
        routes = [route for site in sites for route in site.routes()]
        self._plug_in("core", Offer(channels=[parts[ApiChannel]], commands=commands, routes=routes))
        sandbox = Sandbox(settings, self.host_for("workspace"))
        local = parts[Agents].local_workspace = LocalWorkspace(sandbox)
        self._plug_in("workspace", Offer(on_decision=sandbox.decide, close=local.close))
        for name, (adapter, section) in config.adapters.items():
            self._plug_in(name, adapter.offer(section, self.host_for(name)))
        check_ids(settings, self.channels, config.adapters)
        parts[Access].learn_identities()
        self._lead_part("decisions", DecisionSender, {Served: ""})
        self._lead_part("inbox", Router, {Functions: self._functions()})
        self._lead("schedules", parts[Scheduler].run)
        self._lead("project list", parts[ListWatcher].watch)
        if settings.openclaw.config:
            self._lead("openclaw", parts[OpenClawBindings].keep)
        self._lead_part("pull requests", PullFollower, {})
        self._lead("proposals", parts[PullReports].serve)
        self._lead("checks", parts[CheckRunner].run)
        self._lead("setups", lambda lease: parts.within({Lease: lease})[SetupRunner].run())
        self._lead("rehearsals", lambda lease: parts.within({Lease: lease})[Rehearser].run())

    def host_for(self, name: str) -> AdapterHost:
        return self.parts.within({AdapterName: name})[AdapterHost]

    def _functions(self) -> Functions:
        parts = self.parts
        return {
            "allow more": Function(parts[CapEnforcer].allow_more, "budget more {} {}", slow=False),
            "mark committed": Function(parts[ProjectCommands].mark_committed, "project {} status committed @{}"),
            "offer chats": Function(parts[ReconcileCommands].take_offer, "reconcile"),
            "accept list": Function(parts[ProjectCommands].accept, "project list accept"),
            "add repository": Function(parts[BuilderCommands].add_repository, 'builder add "{}" "{}"'),
            "start idle": Function(parts[BuilderStarter].start_idle, "builder start {} --idle"),
        }

    def _plug_in(self, name: str, offer: Offer) -> None:
        self.parts[CommandRegistry].add(map(self.parts[Audit].watching, offer.commands))
        self.routes += offer.routes
        self.jobs |= {f"{name} job {number}": job for number, job in enumerate(offer.jobs, 1)}
        self.closers += filter(None, [offer.close])
        for agent in offer.agents:
            self.parts[Agents].add(agent)
            self._recipients[f"agent:{agent.name}"] = partial(self._tell_agent, agent)
            self._lead(f"agent:{agent.name}", partial(self._work_with, agent))
        for channel in offer.channels:
            self.channels[channel.name] = channel
            unconfirmed = UnconfirmedSends(self.parts[Store], self.parts[Outbox])
            self.jobs[f"doubts:{channel.name}"] = unconfirmed.own_up_later
            self.finishers.append(unconfirmed.let_finish)
            self.closers.append(unconfirmed.close)
            # What is sent to the API is stored, so it puts in the secrets as its clients read.
            secrets = None if channel.name == API_CHANNEL else self.parts[Tickets]
            given = {Channel: channel, UnconfirmedSends: unconfirmed, Tickets | None: secrets}
            self._lead_part(f"channel:{channel.name}", Sender, given)
        self._forges |= {forge.label: forge for forge in offer.forges}
        if offer.digest:
            self._contributions[name] = offer.digest
        if offer.on_decision:
            self._recipients[name] = partial(_tell_adapter, offer)

    def _lead(self, name: str, job: Callable[[Lease], Awaitable[None]]) -> None:
        async def informed(lease: Lease) -> None:
            await self.parts[Enrolment].ensure()  # or an invited person's work would be dropped as a stranger's
            await job(lease)

        self.jobs[name] = partial(self.parts[Leases].lead, name, informed)

    def _lead_part(self, name: str, kind: type[Sender | Router | DecisionSender | PullFollower], given: Given) -> None:
        """It is made afresh for each term of its lease."""
        self._lead(name, lambda lease: self.parts.within({**given, Lease: lease})[kind].run())

    async def _work_with(self, agent: Agent, lease: Lease) -> None:
        parts = self.parts.within({Agent: agent, Lease: lease, Served: f"agent:{agent.name}"})
        await first_to_end(parts[AgentWorker].run(), parts[DecisionSender].run())

    async def _tell_agent(self, agent: Agent, request: Request, decision: Decision) -> None:
        if session := await self.parts[SessionStore].get(request.session):
            await agent.answer(session, request.ask, decision)


async def _tell_adapter(offer: Offer, request: Request, decision: Decision) -> None:
    if offer.on_decision and request.outcome and request.outcome.person:
        await offer.on_decision(request.ask, decision, request.outcome.person)
