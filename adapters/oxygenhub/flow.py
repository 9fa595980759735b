"""OxygenFlow: its runs, and their test reports."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial

from adapters.oxygenhub import wire
from adapters.oxygenhub.cards import capped, icon, listing, quoted
from adapters.oxygenhub.client import Repo
from adapters.oxygenhub.hubs import Hubs, choose
from adapters.oxygenhub.jobs import WaitingJob, close_request, waiting_among
from gateway.contracts.adapter import Host
from gateway.contracts.cards import Action, Card, Document, File, Row
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.toolkit.markdown import code, paragraphs, plain
from gateway.toolkit.operations import Change, one_step
from gateway.toolkit.wording import dotted, first_argument, unquote

LATEST_RUNS = 5
MAX_FAILURES = 10
MAX_CASES = 500


async def runs(hubs: Hubs, call: Call) -> Card:
    async def read(repo: Repo) -> list[Row]:
        active, latest = await repo.all(wire.RUNS, state="active"), await repo.get(wire.RUNS, limit=LATEST_RUNS)
        found = {run.id: run for run in (*active, *latest.items[:LATEST_RUNS])}
        return list(capped([_run_row(repo, run) for run in found.values()]))

    footer = "Hurry one with `!hub expedite RUN WHY`, or stop it with `!hub cancel RUN`"
    return await listing(hubs.scope(call.text), read, "There are no runs yet.", footer)


async def expedite(hubs: Hubs, call: Call) -> Card | Change:
    repos, id, reason = _read_run(hubs, call)
    if not reason:
        raise Refused("Give the run and the reason: `!hub expedite RUN WHY`. See the runs with `!hub runs`.")
    repo = choose(call, repos)
    run = await repo.get(wire.RUN, id)
    if run.state in wire.ENDED:
        return _ended(repo, run)
    name = f"run {_name(repo, run)}"
    step = partial(repo.send, wire.EXPEDITE, run.id, reason=reason)
    return one_step(paragraphs(f"Expedite {name}?", quoted(reason)), step, f"⏩ Expedited {name}.")


async def cancel(host: Host, hubs: Hubs, call: Call) -> Card | Change:
    repos, id, rest = _read_run(hubs, call)
    if not id or rest:
        raise Refused("Give the run alone: `!hub cancel [REPO] RUN`. See the runs with `!hub runs`.")
    repo = choose(call, repos)
    run = await repo.get(wire.RUN, id)
    if run.state in wire.ENDED:
        return _ended(repo, run)

    async def do() -> Card:
        await repo.send(wire.CANCEL_RUN, run.id)
        for job in waiting_among(repo, [run]):
            await close_request(host, job, f"⏹ {plain(call.person.name)} cancelled its run")
        return Card(text=f"⏹ Cancelled run {_name(repo, run)}.")

    return Change(f"Cancel run {_name(repo, run)}, on {code(run.bookmark)}? Its jobs stop.", do, grave=True)


async def tests(hubs: Hubs, call: Call) -> Card:
    if re.fullmatch(r"(?:\S*#|\S+/proposals/)?[0-9]+", call.text):
        ref, _ = hubs.ref(call)
        repos, bookmark = [ref.repo], (await ref.proposal()).source
    else:
        repos, bookmark = hubs.leading(call.text)

    async def read(repo: Repo) -> list[Row]:
        newest = await repo.get(wire.REPORTS, bookmark=unquote(bookmark) or None, limit=1)
        return [_report_row(repo, await repo.get(wire.REPORT, each.id)) for each in newest.items[:1]]

    return await listing(repos, read, f"There is no test report{bookmark and f' for {code(bookmark)}'} yet.")


async def cases(hubs: Hubs, call: Call) -> Card:
    """The cases of a suite that its row does not list, or with a case's position, what it printed."""
    if not (found := re.fullmatch(r"(\S+) (\S+) ([0-9]{1,9})(?: ([0-9]{1,9}))?", call.text)):
        raise Refused("Give the repository, the report and the suite's position. See `!hub tests`.")
    repo = choose(call, hubs.scope(found[1]))
    report = await repo.get(wire.REPORT, found[2])
    try:
        suite = report.suites[int(found[3])]
        case = suite.cases[int(found[4])] if found[4] else None
    except IndexError:
        raise Refused("That report has no such test. See `!hub tests`.") from None
    if case:
        printed = paragraphs(case.message, case.output).encode()
        return Card(files=(File(name="output.txt", mime="text/plain", content=printed),))
    rows = [_case_row(each, f"hub cases {call.text} {index}") for index, each in enumerate(suite.cases)]
    failed, others = [row for row in rows if row.state == "failed"], [row for row in rows if row.state != "failed"]
    return Card(rows=capped([*failed[MAX_FAILURES:], *others], MAX_CASES))


def _read_run(hubs: Hubs, call: Call) -> tuple[list[Repo], str, str]:
    """Where it may be, its id, and what follows."""
    repos, text = hubs.leading(re.sub(r"(?i)^run\s+", "", call.text))
    id, rest = first_argument(re.sub(r"(?i)^run\s+", "", text))
    return repos, id.strip("#:,."), rest


def _name(repo: Repo, run: wire.Run) -> str:
    return f"{plain(run.id)} ({plain(run.name)}) in {repo.link}"


def _ended(repo: Repo, run: wire.Run) -> Card:
    return Card(text=f"Run {_name(repo, run)} has ended already: {plain(run.state)}.")


def _run_row(repo: Repo, run: wire.Run) -> Row:
    def job_row(job: wire.Job) -> Row:
        if job.approval == "waiting" and run.state not in wire.ENDED:
            actions = WaitingJob(repo, run, job).actions
            return Row(text=f"{plain(job.name)}: waiting for approval", state="asking", actions=actions)
        return Row(text=f"{plain(job.name)}: {plain(job.state)}", state=icon(job.state))

    hurry = Action(label=f"Expedite {run.id}…", command=f"hub expedite {repo.key} {run.id}", asks="Why is it urgent?")
    stop = Action(label=f"Cancel run {run.id}…", command=f"hub cancel {repo.key} {run.id}")
    return Row(
        text=dotted(f"{repo.link} run {plain(run.id)}", plain(run.name), code(run.bookmark), plain(run.state)),
        state=icon(run.state),
        rows=() if run.state in wire.PASSED else capped([job_row(job) for job in run.jobs]),
        actions=(hurry, stop) if run.state in wire.ACTIVE else (),
    )


def _report_row(repo: Repo, report: wire.Report) -> Row:
    suites = []
    for position, suite in enumerate(report.suites):
        command = f"hub cases {repo.key} {report.id} {position}"
        rows = [_case_row(each, f"{command} {n}") for n, each in enumerate(suite.cases) if each.result in wire.FAILED]
        suites.append(_summary(plain(suite.name), suite.cases).but(rows=tuple(rows[:MAX_FAILURES]), more=command))
    row = _summary(f"{repo.link} on {code(report.bookmark)}", [case for suite in report.suites for case in suite.cases])
    return row.but(rows=capped(sorted(suites, key=lambda suite: suite.state != "failed")))


def _summary(name: str, cases: Sequence[wire.Case]) -> Row:
    results = Counter(case.result for case in cases)
    tally = ", ".join(f"{number:,} {plain(result)}" for result, number in results.items()) or "no tests"
    return Row(text=f"{name}: {tally}", state="failed" if set(results) & set(wire.FAILED) else "done")


def _case_row(case: wire.Case, read: str) -> Row:
    return Row(
        text=dotted(f"{code(case.name)} {plain(case.result)}", f"{case.seconds:g}s", plain(case.message)),
        state=icon(case.result),
        document=Document(name="output.txt", read=read) if case.message or case.output else None,
    )
