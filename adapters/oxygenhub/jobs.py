"""Jobs that wait for approval: as requests, and by command."""

from dataclasses import dataclass
from typing import Literal

from adapters.oxygenhub import wire
from adapters.oxygenhub.cards import from_each
from adapters.oxygenhub.client import Repo
from adapters.oxygenhub.hubs import Hubs
from gateway.contracts.adapter import Host
from gateway.contracts.cards import Action, Card
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.contracts.people import Person
from gateway.contracts.requests import Ask, Decision, Option, Question
from gateway.toolkit.markdown import code, paragraphs, plain
from gateway.toolkit.operations import Change, was_shown
from gateway.toolkit.service import Missing
from gateway.toolkit.wording import arguments

Verb = Literal["approve", "reject"]
_DONE = {"approve": "✅ Approved", "reject": "🚫 Rejected"}
_MEANT: dict[str, Verb] = {
    **dict.fromkeys(("approve", "approved", "yes", "y", "ok", "👍"), "approve"),
    **dict.fromkeys(("reject", "rejected", "no", "n", "👎"), "reject"),
}
_SECOND = " reject"
"""Ends the id of the confirmation that follows a first answer of Reject."""


@dataclass(frozen=True)
class WaitingJob:
    repo: Repo
    run: wire.Run
    job: wire.Job

    @property
    def key(self) -> str:
        return f"{self.repo.key} {self.run.id} {self.job.id}"

    @property
    def name(self) -> str:
        return f"{code(self.job.name)} of run {plain(self.run.id)} in {self.repo.link}, on {code(self.run.bookmark)}"

    @property
    def actions(self) -> tuple[Action, ...]:
        return (
            Action(label=f"Approve {self.job.name}", command=f"hub job approve {self.key}", style="primary"),
            Action(label=f"Reject {self.job.name}…", command=f"hub job reject {self.key}"),
        )

    def typed(self, verb: Verb) -> str:
        return code(f"!hub job {verb} {self.repo.label} {self.run.id} {self.job.id}")

    def question(self, id: str) -> Ask:
        text = f"Approve the job “{self.job.name}” of run {self.run.id} in {self.repo.label}, on {self.run.bookmark}?"
        options = (Option(label="Approve"), Option(label="Reject", description="the run fails"))
        return Ask(id=id, kind="question", questions=(Question(text=text, options=options),))

    def confirmation(self, verb: Verb) -> str:
        return f"Approve {self.name}?" if verb == "approve" else f"Reject {self.name}? The run then fails."

    async def decide(self, verb: Verb) -> None:
        await self.repo.send(wire.DECIDE_JOB, self.run.id, self.job.id, verb)


def waiting_among(repo: Repo, runs: list[wire.Run]) -> list[WaitingJob]:
    active = [run for run in runs if run.state not in (*wire.FAILED, "cancelled")]
    return [WaitingJob(repo, run, job) for run in active for job in run.jobs if job.approval == "waiting"]


async def waiting_in(repo: Repo) -> list[WaitingJob]:
    return waiting_among(repo, await repo.all(wire.RUNS, state="active"))


async def decide(verb: Verb, host: Host, hubs: Hubs, call: Call) -> Card | Change:
    repos, text = hubs.leading(call.text)
    words = [word.lower().strip("#") for word in arguments(text)]
    waiting, troubles = await from_each(repos, waiting_in)
    found = [each for each in waiting if _is_named(each, words)]
    if not found and not troubles and was_shown(call):
        return Card(text="That job no longer waits. See `!hub runs`.")
    if len(found) != 1:
        choices = "\n".join(f"- {each.name}: {each.typed(verb)}" for each in (found or waiting)[:10])
        problem = "Several jobs wait. Say which:" if found else "No such job waits for approval. See `!hub runs`."
        raise Refused(paragraphs(problem, choices, *troubles))
    [job] = found

    async def do() -> Card:
        await job.decide(verb)
        await close_request(host, job, f"{_DONE[verb]} by {plain(call.person.name)}")
        return Card(text=f"{_DONE[verb]} {job.name}.")

    return Change(job.confirmation(verb), do, grave=verb == "reject" or not words or bool(troubles))


async def on_decision(host: Host, hubs: Hubs, ask: Ask, decision: Decision, _: Person) -> None:
    verb: Verb | None = None
    if decision.accepted:
        verb = "reject" if ask.kind == "confirmation" else _MEANT.get(decision.answers[0][0].strip(" .!").lower())
    try:
        # Looking first makes it safe to be called again after a send that may have arrived.
        found, is_waiting = await _look_up(hubs, ask.id)
        if not is_waiting:
            if verb and not (found and found.job.approval == {"approve": "approved", "reject": "rejected"}[verb]):
                raise Refused(f"{_outcome(found)}. See `!hub runs`.")
        elif found and verb == "reject" and ask.kind == "question":
            await host.ask(Ask(id=ask.id + _SECOND, kind="confirmation", title=found.confirmation(verb)))
        elif found and verb:
            await found.decide(verb)
            await host.changed("hub")
        elif found:
            footer = f"Decide it with {found.typed('approve')} or {found.typed('reject')}"
            await host.notify(ask.id, Card(text=f"{found.name} still waits.", actions=found.actions, footer=footer))
    except Missing as error:  # which the core would take for "no longer wanted", and not show
        raise Refused(str(error)) from error


async def settle_elsewhere(host: Host, hubs: Hubs, ask_id: str) -> bool:
    """Close the request of a job that has left the list, if it really waits no more."""
    try:
        found, is_waiting = await _look_up(hubs, ask_id)
    except Missing:
        found, is_waiting = None, False
    if not is_waiting:
        await withdraw(host, ask_id, _outcome(found))
    return not is_waiting


async def close_request(host: Host, job: WaitingJob, outcome: str) -> None:
    if id := await host.recall(f"job:{job.key}"):
        await withdraw(host, id, outcome)


async def withdraw(host: Host, ask_id: str, outcome: str) -> None:
    for id in (ask_id, ask_id + _SECOND):
        await host.withdraw(id, outcome)


async def _look_up(hubs: Hubs, ask_id: str) -> tuple[WaitingJob | None, bool]:
    repo_key, run_id, job_id = ask_id.split()[:3]
    repo = hubs.scope(repo_key)[0]
    run = await repo.get(wire.RUN, run_id)
    found = next((WaitingJob(repo, run, job) for job in run.jobs if job.id == job_id), None)
    return found, found in waiting_among(repo, [run])


def _outcome(found: WaitingJob | None) -> str:
    if not found or found.job.approval in (None, "waiting"):
        return "The job no longer waits"
    by = f" by {plain(found.job.decided_by)}" if found.job.decided_by else ""
    return f"{_DONE['approve' if found.job.approval == 'approved' else 'reject']} on the hub{by}"


def _is_named(each: WaitingJob, words: list[str]) -> bool:
    job, run = (each.job.id.lower(), each.job.name.lower()), each.run.id.lower()
    return not words or " ".join(words) in job or (words[0] == run and " ".join(words[1:]) in job)
