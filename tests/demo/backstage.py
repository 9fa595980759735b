"""A real Gitea for the demo, and the two parts that are played there: CI, and Kim, a colleague.

It is a process with a session of its own, out of reach of the terminal's signals: Gitea answers a hang-up by starting
another Gitea.
"""

import asyncio
import json
import os
import secrets
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import httpx
import psutil

from adapters.terminal.cli import DEFAULT_CONVERSATION
from adapters.terminal.client import TIMEOUT, Client, local_address
from adapters.terminal.tracker import ConversationTracker
from gateway.contracts.errors import Unavailable
from gateway.toolkit.tasks import first_to_end
from tests.demo import project
from tests.support import gitea
from tests.support.workspace import commit, git

LOOK_EVERY = 0.3
TIME_TO_READ = 1.5


@contextmanager
def running(folder, workspace, state_dir):
    """Gives the `[gitea]` settings, once the workspace's repositories are there."""
    log = folder / "backstage.log"
    with log.open("w") as errors:
        command = [sys.executable, "-m", __name__, folder, workspace, state_dir]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": errors}
        process = subprocess.Popen(command, start_new_session=True, **pipes)
    with process:
        try:
            if not (settings := process.stdout.readline()):
                raise Unavailable(f"Gitea did not start: {_last_line(log.read_text())}")
            yield json.loads(settings)
            if process.poll():
                print(f"The demo's CI and colleague had failed:\n{log.read_text()}", file=sys.stderr)
        finally:
            gitea.until(lambda: not _kill_session(process.pid), "Gitea to end")


def _kill_session(leader):
    """Whether anything still ran in it. Gitea gives each git a process group of its own."""
    found = False
    for process in psutil.process_iter():
        with suppress(OSError, psutil.Error):
            if os.getsid(process.pid) == leader and process.status() != psutil.STATUS_ZOMBIE:
                process.kill()
                found = True
    return found


def _last_line(text):
    return text.strip().rpartition("\n")[2]


class Audience:
    """Follows the person's chat, so that nothing is played while they are being shown something else."""

    def __init__(self):
        self._tracker, self._shown_at = ConversationTracker(), 0.0
        self.cards = []

    async def watch(self, state_dir):
        async with httpx.AsyncClient(timeout=TIMEOUT, trust_env=False, verify=False) as http:
            client = Client(http, partial(local_address, state_dir), DEFAULT_CONVERSATION)
            async for event in client.follow("0-0", lambda _: None):
                if self._tracker.take(event) or event.card.kind == "status":
                    self._tracker.left_to_print(event)
                    self.cards += [event.card.text] * event.card.kept_current
                    self._shown_at = time.monotonic()

    def is_ready_for(self, pulls):
        has_cards = all(any(pull["html_url"] in text for text in self.cards) for pull in pulls)
        return has_cards and not self._tracker.busy and time.monotonic() - self._shown_at > TIME_TO_READ


class Hosted:
    """A repository on Gitea, with the clone that CI and Kim work in."""

    def __init__(self, server, source, clone):
        self.repo, self.clone = server.create(source.name), clone
        self._queued, self._tested = set(), set()
        # The agent can read this address, so it has a token that is not the gateway's.
        git(source, "remote", "add", "origin", self._remote("sam"))
        git(source, "push", "--set-upstream", "origin", "main")
        git(source, "clone", self._remote("kim"), clone)
        self.repo.await_first_push()

    def _remote(self, user):
        server = self.repo.gitea
        return f"http://{user}:{server.token(user, ['write:repository'])}@127.0.0.1:{server.port}/{self.repo.path}.git"

    def open_pull(self):
        pulls = self.repo.call("kim", "GET", "/pulls?state=open")
        return next((pull for pull in pulls if pull["user"]["login"] == "sam"), None)

    def main(self):
        return self.repo.call("kim", "GET", "/branches/main")["commit"]["id"]

    def queue(self, head):
        if head not in self._queued:
            self._queued.add(head)
            self.repo.status(head, "test", "pending")

    def test(self, head):
        if head in self._tested:
            return
        self._tested.add(head)
        self._check_out(head)
        ran = subprocess.run([sys.executable, "-B", "-m", "unittest"], cwd=self.clone, capture_output=True, text=True)
        errors = (line for line in ran.stderr.splitlines() if line.startswith("AssertionError"))
        self.repo.status(head, "test", "failed" if ran.returncode else "passed", next(errors, _last_line(ran.stderr)))

    def push_to_main(self, files, subject):
        self._check_out("origin/main")
        commit(self.clone, files, subject)
        git(self.clone, "commit", "--amend", "--no-edit", "--author=Kim <kim@example.com>")
        git(self.clone, "push", "origin", "HEAD:main")

    def _check_out(self, revision):
        git(self.clone, "fetch")
        git(self.clone, "checkout", "--detach", revision)


class Cast:
    """They see to one pull request at a time, since a short word answers only the latest message."""

    def __init__(self, hosted, audience):
        self._hosted, self._audience = hosted, audience
        self._reviewed, self._has_pushed = None, False

    async def play(self):
        while True:
            if self._audience.cards:  # until then Gitea is left in peace
                await asyncio.to_thread(self._step)
            await asyncio.sleep(LOOK_EVERY)

    def _step(self):
        pulls = {name: pull for name, hosted in self._hosted.items() if (pull := hosted.open_pull())}
        for name, pull in pulls.items():
            self._hosted[name].queue(pull["head"]["sha"])
        for hosted in self._hosted.values():
            hosted.test(hosted.main())
        if pulls and self._audience.is_ready_for(pulls.values()):
            name, pull = next(iter(pulls.items()))
            if name == "web":  # before CI, whose green would make it ready for a moment
                self._be_kim(self._hosted[name], pull)
            self._hosted[name].test(pull["head"]["sha"])

    def _be_kim(self, web, pull):
        if not self._reviewed:
            self._reviewed = pull["head"]["sha"]
            web.repo.review(pull["number"], "kim", "asks for changes", *project.REVIEW)
        elif pull["head"]["sha"] != self._reviewed and not self._has_pushed:
            self._has_pushed = True
            web.push_to_main(project.ON_MAIN, "Show the currency")
            gitea.until(lambda: not web.repo.pull(pull["number"])["mergeable"], "Gitea to see the conflict")


async def _perform(hosted, state_dir):
    """Until stdin closes, as it does even if the demo is killed."""
    audience, left = Audience(), asyncio.Event()
    asyncio.get_running_loop().add_reader(sys.stdin, left.set)
    await first_to_end(left.wait(), audience.watch(state_dir), Cast(hosted, audience).play())


def main(folder, workspace, state_dir):
    gitea.PASSWORD = secrets.token_urlsafe()  # CI runs what is pushed, so nobody else on this machine may log in
    server = gitea.Gitea(folder / "gitea").start()
    try:
        hosted = {name: Hosted(server, workspace / "repos" / name, folder / "clones" / name) for name in project.REPOS}
        print(json.dumps(server.settings), flush=True)
        asyncio.run(_perform(hosted, state_dir))
    finally:
        server.stop()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
