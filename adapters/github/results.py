"""Checks, which on GitHub are commit statuses and check runs, and what they printed."""

from collections import Counter
from functools import partial
from typing import Literal

from adapters.github import wire
from adapters.github.api import Api
from gateway.contracts.errors import Refused
from gateway.contracts.forge import Check
from gateway.toolkit.forge_service import each_once, in_repo
from gateway.toolkit.forge_values import link, reading_checks
from gateway.toolkit.markdown import paragraphs
from gateway.toolkit.service import Rejected

CANNOT_READ_RUNS = (
    "This token may not read check runs, as is usual for a fine-grained one. Use a classic token with the scope `repo`."
)
_STATES: dict[str | None, Literal["passed", "pending"]] = {
    "success": "passed",
    "neutral": "passed",
    "skipped": "passed",
    "pending": "pending",
}
_RUN = "run-"


async def read_checks(api: Api, repo: str, ref: str) -> list[Check]:
    commits: list[str] = []

    def statuses_in(reply: wire.Statuses) -> tuple[wire.Status, ...]:
        commits.append(reply.sha)
        return reply.statuses

    with reading_checks():
        path = in_repo(repo, "/commits/{}/status", ref)
        statuses = await api.whole(partial(api.page, wire.Statuses, statuses_in, path, {}))
        runs = await _runs(api, repo, commits[0])  # a branch may have moved meanwhile
    latest = each_once(sorted(statuses, key=lambda status: -status.id), lambda status: status.context)
    return sorted([*map(_of_status, latest), *runs], key=lambda check: check.name)


async def read_log(api: Api, repo: str, check: Check) -> str:
    if not check.id.startswith(_RUN):
        return ""
    id = check.id.removeprefix(_RUN)
    report = await api.read(wire.Report, "GET", in_repo(repo, "/check-runs/{}", id))
    if report.app and report.app.slug == "github-actions":
        try:
            if log := await api.log(in_repo(repo, "/actions/jobs/{}/logs", id)):  # a job has the id of its check run
                return log
        except Rejected as error:  # it has expired, or is a report that a job made, or the token may not read it
            if error.response.status_code not in (403, 404, 410):
                raise
    return api.end_of(paragraphs(report.output.title or "", report.output.summary or "", report.output.text or ""))


async def _runs(api: Api, repo: str, commit: str) -> list[Check]:
    path, query = in_repo(repo, "/commits/{}/check-runs", commit), {"filter": "latest"}
    try:
        runs: list[wire.CheckRun] = await api.whole(
            partial(api.page, wire.CheckRuns, lambda it: it.check_runs, path, query)
        )
    except Rejected as error:
        if "not accessible" in api.words(error.response):
            raise Refused(CANNOT_READ_RUNS) from error
        raise
    runs = each_once(sorted(runs, key=lambda run: -run.id), lambda run: run.id)
    if len({run.name for run in runs}) == len(runs):
        return [_of_run(run, run.name) for run in runs]
    return _told_apart(runs, await _workflows(api, repo, commit))


async def _workflows(api: Api, repo: str, commit: str) -> dict[int, wire.WorkflowRun]:
    path, query = in_repo(repo, "/actions/runs"), {"head_sha": commit, "exclude_pull_requests": True}
    try:
        found: list[wire.WorkflowRun] = await api.whole(
            partial(api.page, wire.WorkflowRuns, lambda it: it.workflow_runs, path, query)
        )
    except Rejected:  # then all of them count, which errs towards red
        return {}
    return {run.check_suite_id: run for run in found}


def _told_apart(runs: list[wire.CheckRun], workflows: dict[int, wire.WorkflowRun]) -> list[Check]:
    """A workflow that ran again replaces its earlier run. Another workflow's job of the same name hides nothing."""
    latest_suites: dict[tuple[int, str, str], int] = {}
    kept: list[tuple[wire.CheckRun, str]] = []
    for run in runs:
        suite = run.check_suite.id if run.check_suite else -1
        if not (workflow := workflows.get(suite)):
            kept.append((run, run.name))
        elif latest_suites.setdefault((workflow.workflow_id, workflow.event, run.name), suite) == suite:
            kept.append((run, f"{workflow.name or 'Workflow'} / {run.name} ({workflow.event})"))
    names = Counter(run.name for run, _ in kept)
    return [_of_run(run, in_full if names[run.name] > 1 else run.name) for run, in_full in kept]


def _of_status(status: wire.Status) -> Check:
    return Check(
        id=f"status-{status.id}",
        name=status.context,
        state=_STATES.get(status.state, "failed"),
        description=status.description or "",
        url=link(status.target_url),
    )


def _of_run(run: wire.CheckRun, name: str) -> Check:
    unusual = "" if run.conclusion in (None, "success", "failure") else str(run.conclusion).replace("_", " ")
    return Check(
        id=f"{_RUN}{run.id}",
        name=name,
        state=_STATES.get(run.conclusion, "failed") if run.status == "completed" else "pending",
        description=run.output.title or unusual,
        url=link(run.html_url),
    )
