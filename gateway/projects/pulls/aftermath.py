"""What follows a merge: the news, the repository's own folder, the builders left behind, and the project's status."""

from collections import defaultdict
from collections.abc import Sequence

from bindings.builders import BuilderStore
from bindings.ids import Conversation, derive_id
from bindings.projects import Project
from bindings.sessions import KEEP_UNUSED
from bindings.store import Store, Transaction
from gateway.contracts.cards import Action, Card
from gateway.contracts.errors import Refused
from gateway.projects.checks.standing import Standings
from gateway.projects.git import Git
from gateway.projects.names import as_argument, repo_name
from gateway.projects.orchestrator import Orchestrator
from gateway.projects.projects import Projects, label
from gateway.projects.pulls.branches import Branch, Branches
from gateway.projects.pulls.cards import merged_words
from gateway.projects.pulls.merging import Merger
from gateway.projects.pulls.news import PullNews
from gateway.projects.pulls.records import Pull, Pulls, version_of_pulls
from gateway.sessions.notices import Notices
from gateway.sessions.requests.paused import PausedCommands
from gateway.state.activity import note_activity
from gateway.state.inbox import Deferred
from gateway.state.leases import Lease
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, paragraphs
from gateway.toolkit.wording import count, first_few

MOST_BUTTONS = 10
_LEFT = {"changed": "it has uncommitted changes", "diverged": "it has commits of its own"}


class Aftermath(Component):
    _store: Store
    _builders: BuilderStore
    _paused: PausedCommands
    _notices: Notices
    _orchestrator: Orchestrator
    _git: Git
    _standings: Standings
    _projects: Projects
    _pulls: Pulls
    _branches: Branches
    _news: PullNews
    _merger: Merger
    _lease: Lease

    async def see_to(self, pulls: Sequence[Pull]) -> None:
        """`pulls` are all of one project, or of one builder that has none."""
        tx, merged = self._lease.transaction(), [pull for pull in pulls if pull.is_newly_merged]
        for pull in merged:
            self._pulls.put(tx, pull.but(is_newly_merged=False))
            if not pull.sight:  # nobody saw it being opened
                await self._news.mark_implemented(pull)
        counted = [pull for pull in pulls if pull.state != "closed"]
        if not (project := await self._to_ask_about(counted)) and not merged:
            return
        names = {each.name for each in await self._builders.all(pulls[0].project) if each.project} | {pulls[0].builder}
        branches, notes = await self._branches.of(sorted(filter(None, names))), []
        if bases := await self._bases_of(merged, branches):
            notes = await self._bring_forward(bases)
            await self._offer_syncs(tx, bases, {pull.builder for pull in merged})
            note_activity(tx)
            branches = await self._branches.of(sorted(filter(None, names)))  # against the bases as they are now
        owed = [each for each in branches if _is_owed(each, pulls)]
        if project and not owed:
            await self._ask_if_committed(tx, project, counted, notes)
        else:
            await self._tell_merged(tx, pulls, merged, notes, owed)
        if tx.steps:
            await self._store.commit(tx)

    async def _bases_of(self, merged: Sequence[Pull], branches: Sequence[Branch]) -> dict[str, str]:
        """By repository. Once a builder has been cleaned up, its folders' names are all there is to go by."""
        tips = [tip for pull in merged if not any(each.is_home_of(pull) for each in branches) for tip in pull.tips]
        sources = (await self._git.survey()).sources if tips else ()
        bases = {tip.repo: tip.base for tip in tips if tip.repo in sources}
        return bases | {each.repo: each.base for each in branches if each.repo and any(map(each.is_home_of, merged))}

    async def _bring_forward(self, bases: dict[str, str]) -> list[str]:
        """Returns what was left behind, and why."""
        not_fetched, notes = await self._git.fetch(bases, bases), []
        for repo, base in bases.items():
            try:
                said = (await self._orchestrator.run("forward", repo, base, lane=f"fetch {repo}")).strip()
            except Refused as error:
                said = str(error).rstrip(".")
            if repo in not_fetched:
                said = f"it could not be fetched ({code(not_fetched[repo], 150)})"
            if said:
                folder = "The workspace" if repo == "workspace-root" else code(f"repos/{repo}")
                notes.append(f"{folder} was left behind, as {_LEFT.get(said, said)}.")
        return notes

    async def _offer_syncs(self, tx: Transaction, moved: dict[str, str], done: set[str]) -> None:
        """Once for a builder's commit, however many merges follow."""
        running = {builder.name for builder in await self._builders.all() if not builder.stopped} - done
        pulls, behind = await self._pulls.all(), defaultdict[str, list[Branch]](list)
        for branch in await self._branches.of(sorted(running)):
            states = {pull.state for pull in pulls if branch.is_home_of(pull)}
            is_over = "merged" in states and "open" not in states
            key = f"behind:{derive_id(branch.path, branch.commit)}"
            is_behind = moved.get(branch.repo) == branch.base and branch.behind and not is_over
            if is_behind and not await self._store.redis.exists(key):
                tx.put(key, "1", KEEP_UNUSED)
                behind[branch.builder].append(branch)
        if behind:
            id = derive_id("behind", *(each.path + each.commit for lagging in behind.values() for each in lagging))
            await self._notices.tell(tx, id, _sync_card(behind))

    async def _to_ask_about(self, pulls: Sequence[Pull]) -> Project | None:
        if not pulls or any(pull.state != "merged" for pull in pulls) or await self._store.has_used(_asking(pulls)):
            return None
        return await self._project_if(pulls[0], "implemented")

    async def _project_if(self, pull: Pull, status: str) -> Project | None:
        project = listed.get(pull.project) if (listed := await self._projects.recall()) else None
        return project if project and project.status == status else None

    async def _ask_if_committed(
        self, tx: Transaction, project: Project, pulls: Sequence[Pull], notes: list[str]
    ) -> None:
        checks = await self._standings.for_a_gate(project=project.id)
        title = paragraphs(f"{merged_words(pulls)} Mark {label(project)} as committed?", *notes, checks)
        told = [pull for pull in pulls if pull.is_newly_merged] or pulls[-1:]
        if places := list(dict.fromkeys([place for pull in told for place in await self._news.places(pull)])):
            with tx.once(id := _asking(pulls), KEEP_UNUSED):
                function = Deferred(name="mark committed", arguments=(project.id, version_of_pulls(pulls)))
                await self._paused.propose(tx, id, title, function, places)

    async def _tell_merged(
        self, tx: Transaction, pulls: Sequence[Pull], merged: Sequence[Pull], notes: list[str], owed: Sequence[Branch]
    ) -> None:
        untold = defaultdict[Conversation, list[Pull]](list)
        for pull in merged:
            answered_in = await self._merger.answered_in(pull)
            for place in await self._news.places(pull):
                untold[place] += [pull] * (place != answered_in)
        actions: tuple[Action, ...] = ()
        is_over = all(pull.state != "open" for pull in pulls)
        if owed:
            names = first_few([repo_name(each.folder, each.builder) for each in owed], 5)
            notes = [*notes, f"{names} still has work to propose. See {code(f'!pr {as_argument(owed[0].builder)}')}."]
        elif is_over and (project := await self._project_if(pulls[0], "implementing")):
            command = f"project {project.id} status committed"
            notes, actions = (
                [*notes, f"{label(project)} is still implementing. If it is finished, use `!{command}`."],
                (Action(label="Finished", command=command),),
            )
        elif is_over and not pulls[0].project:
            command = f"builder cleanup {as_argument(pulls[0].builder)}"
            notes, actions = (
                [*notes, f"Remove its builder with `!{command}`."],
                (Action(label="Clean up", command=command),),
            )
        for place, those in untold.items():
            if text := paragraphs(merged_words(those) if those else "", *notes):
                key = derive_id("is merged", *(pull.url for pull in merged))
                await self._notices.tell(tx, key, Card(text=text, actions=actions), [place])


def _asking(pulls: Sequence[Pull]) -> str:
    return derive_id("merged", *(pull.url for pull in pulls))


def _is_owed(branch: Branch, pulls: Sequence[Pull]) -> bool:
    """Nothing can be proposed without a remote, and a service that reports proposals does not say from which folder."""
    can_be_proposed = branch.ahead and branch.own_addresses.strip()
    return bool(can_be_proposed) and not any(pull.branch or branch.is_proposed_in(pull) for pull in pulls)


def _sync_card(behind: dict[str, list[Branch]]) -> Card:
    lines = [
        f"- {code(builder)}: " + ", ".join(f"{count(each.behind, 'commit')} in {code(each.repo)}" for each in branches)
        for builder, branches in behind.items()
    ]
    actions = [
        Action(label=f"Sync {builder}" if lines[1:] else "Sync", command=f"builder update {as_argument(builder)}")
        for builder in behind
    ]
    return Card(
        text="\n".join([f"After that merge, {'these builders are' if lines[1:] else 'a builder is'} behind:", *lines]),
        footer="Have one take in its base with `!builder update BUILDER`"
        if lines[1:]
        else f"Catch it up with {code(f'!{actions[0].command}')}",
        actions=tuple(actions[:MOST_BUTTONS]),
    )
