"""Checks, which on Gitea are all commit statuses, and the logs of those that Gitea Actions reports."""

import re
from functools import partial
from typing import Literal
from urllib.parse import urlsplit

from adapters.gitea import wire
from adapters.gitea.api import Api
from gateway.contracts.forge import Check
from gateway.toolkit.forge_service import each_once, in_repo
from gateway.toolkit.forge_values import link, reading_checks
from gateway.toolkit.service import Missing

_STATES: dict[str, Literal["passed", "pending"]] = {
    "success": "passed",
    "skipped": "passed",
    "warning": "passed",
    "pending": "pending",
}
_JOB = re.compile(r"(/actions/runs/\d+)/jobs/\d+$")


async def read_checks(api: Api, repo: str, ref: str) -> list[Check]:
    def checks_in(reply: wire.Statuses) -> list[Check]:
        return [_check(api, status, reply.sha) for status in reply.statuses or ()]

    with reading_checks():
        found = await api.whole(
            partial(api.page, wire.Statuses, checks_in, in_repo(repo, "/commits/{}/status", ref), {})
        )
    return sorted(each_once(found, lambda check: check.name), key=lambda check: check.name)


async def read_log(api: Api, repo: str, check: Check) -> str:
    """A job's link counts runs and jobs in its own way, so its id is found among those of its commit."""
    if not check.url.startswith(_origin(api) + "/") or not (page := _JOB.search(check.url)):
        return ""
    try:
        path, query = in_repo(repo, "/actions/runs"), {"head_sha": check.id.partition("@")[2]}
        runs: list[wire.Work] = await api.whole(partial(api.page, wire.Runs, lambda it: it.workflow_runs, path, query))
        for run in (run for run in runs if run.html_url.endswith(page[1])):
            path = in_repo(repo, "/actions/runs/{}/jobs", run.id)
            jobs: list[wire.Work] = await api.whole(partial(api.page, wire.Jobs, lambda it: it.jobs, path, {}))
            for job in (job for job in jobs if job.html_url.endswith(page[0])):
                return await api.log(in_repo(repo, "/actions/jobs/{}/logs", job.id))
    except Missing:  # it has expired, or this Gitea is too old to give logs
        pass
    return ""


def _check(api: Api, status: wire.Status, commit: str) -> Check:
    url = status.target_url
    return Check(
        id=f"{status.id}@{commit}",
        name=status.context,
        state=_STATES.get(status.status, "failed"),
        description=status.description,
        url=link(_origin(api) + url if url.startswith("/") else url),
    )


def _origin(api: Api) -> str:
    address = urlsplit(api.url)
    return f"{address.scheme}://{address.netloc.rpartition('@')[2]}"
