"""Opening a builder's pull requests, and offering to once it has work that has none."""

import re
import time
from collections.abc import Sequence

from bindings.builders import Builder
from bindings.ids import derive_id
from bindings.sessions import KEEP_UNUSED, SessionStore
from bindings.store import Store, Transaction
from gateway.contracts.cards import Action, Card, Row
from gateway.contracts.commands import Call
from gateway.contracts.errors import PatchbayError, Refused
from gateway.contracts.settings import Settings
from gateway.projects.builder_sessions import BuilderSessions
from gateway.projects.checks.standing import Standings
from gateway.projects.files import Files
from gateway.projects.names import as_argument, repo_name
from gateway.projects.orchestrator import Orchestrator
from gateway.projects.projects import Projects
from gateway.projects.pulls.branches import Branch, Branches, Home
from gateway.projects.pulls.records import Pull, Pulls, linked, look_soon
from gateway.projects.pushing import Pusher
from gateway.projects.ready.repos import RepoStore
from gateway.sessions.history import History
from gateway.sessions.notices import Notices
from gateway.sessions.queue import TurnQueue
from gateway.state.outbox import Envelope, Outbox
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, escape, paragraphs, shorten
from gateway.toolkit.masking import Masker
from gateway.toolkit.splitting import cut
from gateway.toolkit.wording import count

LONGEST_SPEC = 3000
NO_FORGE = "Set one up with `patchbay setup github` or `patchbay setup gitea`"
_CHECKED = {"passed": "passed", "failed": "failed", "unknown": "has no result"}


class Opener(Component):
    _settings: Settings
    _store: Store
    _mask: Masker
    _outbox: Outbox
    _sessions: SessionStore
    _queue: TurnQueue
    _history: History
    _notices: Notices
    _orchestrator: Orchestrator
    _files: Files
    _repos: RepoStore
    _standings: Standings
    _projects: Projects
    _pusher: Pusher
    _builder_sessions: BuilderSessions
    _pulls: Pulls
    _branches: Branches

    def lacking(self, branches: Sequence[Branch], pulls: Sequence[Pull]) -> list[Branch]:
        """Those on a forge, with commits that no open or merged pull request has."""
        own = (each for each in branches if each.ahead and each.name in each.names and self._branches.home_of(each))
        return [branch for branch in own if not any(pull.sight and branch.is_proposed_in(pull) for pull in pulls)]

    async def open(self, call: Call, builder: Builder, shown: str) -> Card:
        """`shown` is the version on the button, if one was pressed."""
        branches, pulls = await self._branches.of([builder.name]), await self._pulls.of_builder(builder.name)
        if not (wanted := self.lacking(branches, pulls)):
            return self._nothing_to_open(builder, branches, pulls)
        question, version = f"Push, and open {self._listed(wanted)}", _version(wanted)
        if shown not in ("", version):
            call.confirm(f"{code(builder.name)} has other commits now. {question}", version=version)
        rewrites = await self._pusher.agree(call, builder.name, question if call.by_agent else "", version)
        await self._notices.show_progress(call, f"Opening the pull requests of {code(builder.name)}")
        async with self._orchestrator.one_at_a_time(builder.project):
            pushes = await self._pusher.push(builder.name, rewrites)
        folders, rows = {branch.folder for branch in wanted}, []
        for branch in await self._branches.of([builder.name]):
            if branch.folder in folders and (home := self._branches.home_of(branch)):
                rows.append(Row(text=await self._open(builder, branch, home, pushes[branch.folder].text)))
            elif branch.ahead and not self._branches.home_of(branch):
                rows.append(
                    Row(text=f"{pushes[branch.folder].text} Its host is not set up, so open that one yourself.")
                )
        look_soon(call.tx, builder.name)
        return Card(text=f"{code(builder.name)}:", rows=tuple(rows))

    async def offer(self, tx: Transaction, builder: Builder, branches: Sequence[Branch], pulls: Sequence[Pull]) -> None:
        """Once for a worktree, when the builder has rested for a look's time and no check speaks against it."""
        new = [each for each in self.lacking(branches, pulls) if not any(pull.is_in(each.folder) for pull in pulls)]
        keys = [f"proposable:{derive_id(each.path, each.made_at)}" for each in new]
        if builder.stopped or not keys or await self._store.redis.exists(*keys) == len(keys):
            return
        session, last = await self._sessions.get(builder.session), await self._history.last(builder.session)
        if not (session and last and last.ending.kind == "answered") or await self._queue.turns(session):
            return
        if time.time() - last.ended_at < self._settings.projects.check_pulls_every:
            return
        if any(each.state in ("failed", "running", "waiting") for each in await self._standings.of_session(session)):
            return
        card = Card(
            text=f"The builder has work to propose. Push it, and open {self._listed(new)}",
            footer="Reply “open” when it is ready",
            actions=(open_action(builder.name, self.lacking(branches, pulls)),),
        )
        for key in keys:
            tx.put(key, "1", KEEP_UNUSED)
        for place in await self._builder_sessions.places_of(builder):
            self._outbox.show(
                tx, Envelope(id=derive_id(*keys, place.key), conversation=place, session=session.key), card
            )

    def _nothing_to_open(self, builder: Builder, branches: Sequence[Branch], pulls: Sequence[Pull]) -> Card:
        name, working = as_argument(builder.name), [branch for branch in branches if branch.ahead]
        if opened := [pull.link for pull in pulls if pull.sight and pull.state == "open"]:
            push = f"Push newer commits with {code(f'!builder sync {name}')}."
            return Card(text=f"{code(builder.name)} has {' and '.join(opened)} open already. {push}")
        if working and not any(map(self._branches.home_of, working)):
            push = f"push with {code(f'!builder sync {name}')} and open it yourself"
            raise Refused(f"No forge is set up for the remotes of {code(builder.name)}. {NO_FORGE}, or {push}.")
        raise Refused(f"{code(builder.name)} has no new commits on a branch of its own. Have it commit its work first.")

    async def _open(self, builder: Builder, branch: Branch, home: Home, pushed: str) -> str:
        if branch.pushed != branch.commit:
            return f"⚠️ {pushed}"
        try:
            title, text = await self._description(builder, branch)
            request = await home.forge.open(home.targets[0], home.source, branch.name, branch.base_branch, title, text)
        except PatchbayError as error:
            return f"⚠️ {pushed} Its pull request was not opened. {error}"
        name = f"{home.targets[0].rpartition('/')[2]}#{request.number}"
        opened = f"{pushed} Opened {linked(escape(name), request.url)}"
        if upstream := next((each for each in home.targets[1:] if each != home.source), ""):
            base = code(f"!repo {as_argument(branch.repo)} base upstream/{branch.base_branch}")
            return f"{opened} in {code(home.targets[0])}. For new builders to propose to {code(upstream)}, use {base}."
        return f"{opened}."

    def _listed(self, branches: Sequence[Branch]) -> str:
        lines = []
        for each in branches:
            targets = home.targets if (home := self._branches.home_of(each)) else ()
            base = code(each.base_branch) + (f" of {code(targets[0])}" if targets[1:] else "")
            lines.append(f"\n- {repo_name(each.folder, each.builder)}: {count(each.ahead, 'commit')} into {base}")
        return f"{'these pull requests' if branches[1:] else 'a pull request'}?{''.join(lines)}"

    async def _description(self, builder: Builder, branch: Branch) -> tuple[str, str]:
        project, spec = (await self._projects.load_or_recall()).list.get(builder.project), ""
        if project and "spec" in project.files:
            whole = self._mask((await self._files.read(project.files["spec"]))[0].text).strip()
            spec = cut(whole, LONGEST_SPEC)[0] + "\n\n…" if whole[LONGEST_SPEC:] else whole
        _, tree = await self._branches.compare(branch, branch.name, branch.commit)
        verdict, checked = await self._standings.of_files(branch.repo, branch.path, tree), "No check is set for it."
        if verdict:
            command = self._mask((await self._repos.get(branch.repo)).check)
            checked = f"{code(command)} {_CHECKED[verdict]} on {branch.commit[:12]}."
        text = paragraphs(project.summary if project else "", spec and f"## Spec\n\n{spec}", f"## Check\n\n{checked}")
        # An agent may have written the spec, and must not be able to ping people or close their issues.
        inert = re.sub(r"(?<!\w)@(?=\w)|#(?=\d)", lambda mark: f"{mark[0]}\N{WORD JOINER}", self._mask(text))
        return shorten(self._mask(project.title if project else builder.name), 200), inert


def open_action(builder: str, branches: Sequence[Branch]) -> Action:
    return Action(label="Open", command=f"pr open {as_argument(builder)} @open.{_version(branches)}", style="primary")


def _version(branches: Sequence[Branch]) -> str:
    return derive_id(*(f"{each.folder} {each.commit} {each.base_branch}" for each in branches))
