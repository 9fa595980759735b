"""`!pr merge` and `!land`: the only roads to a merge, and both begin with an owner."""

from collections.abc import Sequence

from bindings.builders import BuilderStore
from bindings.ids import derive_id
from bindings.projects import Project
from bindings.records import Record, Text, Value
from bindings.store import DAY, Store
from gateway.commands.pull_names import PullNames, Typed
from gateway.contracts.cards import Card
from gateway.contracts.commands import Call
from gateway.contracts.errors import PatchbayError, Refused, Uncertain
from gateway.projects.names import as_argument, repo_name
from gateway.projects.projects import Projects, label
from gateway.projects.pulls import cards, judging
from gateway.projects.pulls.branches import Branches
from gateway.projects.pulls.looking import Looker
from gateway.projects.pulls.merging import Merger, NotMerged
from gateway.projects.pulls.opening import Opener
from gateway.projects.pulls.records import Pull, Pulls, look_soon
from gateway.sessions.access import require_role
from gateway.sessions.finder import SessionFinder
from gateway.sessions.notices import Notices
from gateway.toolkit.commands import says_more
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, paragraphs, plain
from gateway.toolkit.masking import Masker
from gateway.toolkit.wording import count

MAX_LANDED, MOST_COMMITS = 20, 5
"""Limit (pull-requests): Pull requests in one `!land`."""


class _Step(Value):
    url: str
    version: str
    doubt: Text


class _Agreed(Record):
    steps: tuple[_Step, ...]


class LandingCommands(Component):
    _store: Store
    _mask: Masker
    _builders: BuilderStore
    _finder: SessionFinder
    _notices: Notices
    _projects: Projects
    _pulls: Pulls
    _branches: Branches
    _looker: Looker
    _opener: Opener
    _merger: Merger
    _names: PullNames

    async def merge(self, call: Call) -> Card:
        require_role(call.person, "owner")
        typed = Typed.of(call)
        pull = await self._merger.attempted_by(call) or await self._names.on_a_forge(call, typed, "merge")
        pull = await self._merger.look(pull)
        sight = pull.seen
        version, doubt = typed.version or judging.version_to_merge(sight), "" if typed.version else judging.doubt(pull)
        if pull.state == "open" and not judging.obstacle(sight):
            question = f"Merge {pull.link}{f', though {doubt}' if doubt else ''}?"
            shown = paragraphs(question, cards.card(pull, sight, offers=False).text)
            call.confirm(shown, implied=bool(typed.version), version=version)
        look_soon(call.tx, pull.builder)
        try:
            await self._merger.merge(call, pull, version, despite=doubt)
        except NotMerged as error:
            return cards.card(error.pull, error.pull.seen, f"⚠️ Nothing was merged, as {error}.")
        except Refused as error:
            raise Refused(f"{pull.link} was not merged. {error}") from error
        return Card(text=f"🟣 Merged {_what(pull)}.")

    async def land(self, call: Call) -> Card:
        # Stored, so that a gateway which dies half-way goes on with what was shown.
        if not (agreed := await self._store.get(_Agreed, key := f"landing:{call.id}")):
            agreed = await self._agree(call, await self._project(call))
            (tx := call.tx.sibling()).put(key, agreed, 30 * DAY)
            await self._store.commit(tx)
        await self._notices.show_progress(call, f"Merging {count(len(agreed.steps), 'pull request')}")
        pulls, lines = [await self._pulls.get(step.url) for step in agreed.steps], list[str]()
        for position, (step, known) in enumerate(zip(agreed.steps, pulls, strict=True)):
            assert known
            pull = await self._merger.look(known)
            look_soon(call.tx, pull.builder)
            try:
                if pull.state != "merged":
                    await self._merger.merge(call, pull, step.version, despite=step.doubt)
            except PatchbayError as error:
                cause = f", as {error}." if isinstance(error, NotMerged) else f". {error}"
                rest = [f"- Not tried: {each.link}" for each in pulls[position + 1 :] if each]
                heading = f"Landed {len(lines)} of {len(pulls)}:" if lines else "Nothing has landed:"
                if isinstance(error, Uncertain):
                    heading, cause = "The landing was cut off:", f", which may have been merged. {error}"
                card = Card(text="\n".join([heading, *lines, f"- ⚠️ Stopped at {pull.link}{cause}", *rest]))
                return card.but(footer=f"See it with `!pr {pull.name}`, then go on with `!land {pull.project}`")
            lines.append(f"- 🟣 {_what(pull)}")
        return Card(text="\n".join(["All has landed:", *lines]))

    async def _project(self, call: Call) -> Project:
        loaded, typed = await self._projects.load_or_recall(), Typed.of(call).words
        own = await self._finder.session(call)
        named = (builder.project for builder in await self._builders.all() if builder.name.lower() == typed.lower())
        typed = next(named, typed)
        typed = typed if says_more(typed) else own.project if own else ""
        if not typed:
            proposed = {pull.project for pull in await self._pulls.all() if pull.state == "open" and pull.sight} - {""}
            typed = proposed.pop() if len(proposed) == 1 else ""
        if not typed:
            raise Refused("Say which project, by its number or words of its title. See them with `!projects`.")
        return loaded.find(typed)

    async def _agree(self, call: Call, project: Project) -> _Agreed:
        every = await self._pulls.all(project.id)
        opened = _in_order(project, [pull for pull in every if pull.state == "open" and pull.sight])
        if len(opened) > MAX_LANDED:
            raise Refused(
                f"The limit is {MAX_LANDED} pull requests at once. Merge some singly, from `!pr {project.id}`."
            )
        if not (pulls := [it for it in [await self._merger.look(pull) for pull in opened] if it.state == "open"]):
            raise Refused(f"{label(project)} has no open pull request on a forge. See them all with `!pr`.")
        blocks = [await self._described(number, pull) for number, pull in enumerate(pulls, 1)]
        if reason := judging.obstacle(pulls[0].seen):
            advice = f"See it with `!pr {pulls[0].name}`."
            raise Refused(
                paragraphs(f"Nothing can land yet: {pulls[0].link} is first, and {reason}. {advice}", *blocks)
            )
        steps = (_Step(url=it.url, version=judging.version_to_merge(it.seen), doubt=judging.doubt(it)) for it in pulls)
        agreed = _Agreed(steps=tuple(steps))
        question = f"Merge {'these' if pulls[1:] else 'this'} for {label(project)}?"
        question += " They go in this order, up to the first that is not ready." * bool(pulls[1:])
        call.confirm(
            paragraphs(question, *blocks, await self._left_out(project, every)), version=derive_id(agreed.steps)
        )
        return agreed

    async def _described(self, number: int, pull: Pull) -> str:
        sight = pull.seen
        try:
            commits = self._mask(tuple(await self._looker.forge_of(sight).commits(sight.repo, sight.request.number)))
            lines = [f"{code(each.id[:7])} {plain(each.subject, 72)}" for each in commits[-MOST_COMMITS:]]
            lines = [count(len(commits) - MOST_COMMITS, "earlier commit")] * bool(commits[MOST_COMMITS:]) + lines
        except PatchbayError:
            lines = ["❔ Its commits cannot be read"]
        obstacle, doubt = judging.obstacle(sight), judging.doubt(pull)
        standing = f"⛔ Not ready, as {obstacle}" if obstacle else f"⚠️ Merged though {doubt}" if doubt else "✅ Green"
        lines += [standing, *cards.reviews(pull, sight), *cards.caveats(pull, sight)]
        heading = f"**{number}. {pull.link}** {plain(sight.request.title, 60)}\n{cards.where(sight)}"
        return paragraphs(heading, "\n".join(f"- {line}" for line in lines))

    async def _left_out(self, project: Project, pulls: Sequence[Pull]) -> str:
        branches = await self._branches.of(builder.name for builder in await self._builders.all(project.id))
        lines = [
            f"⚠️ {repo_name(each.folder, each.builder)} has work with no pull request: see "
            + code(f"!pr {as_argument(each.builder)}")
            for each in self._opener.lacking(branches, pulls)
        ]
        lines += (f"⚠️ {it.link} is on no forge that is set up" for it in pulls if it.state == "open" and not it.sight)
        return paragraphs(*lines)


def _in_order(project: Project, pulls: Sequence[Pull]) -> list[Pull]:
    """That of the project's repositories, and then the oldest first."""
    places = {repo: place for place, repo in enumerate(project.repos)}
    return sorted(pulls, key=lambda pull: places.get(pull.tips[0].repo, len(places)))


def _what(pull: Pull) -> str:
    return f"{pull.link} into {code(pull.seen.request.base)}, at {code(pull.seen.request.head[:7])}"
