"""`!pr`: showing, opening and repairing pull requests, and catching a builder up after another's merge."""

from functools import partial

from bindings.builders import Builder, BuilderStore
from gateway.commands.landing import LandingCommands
from gateway.commands.pull_names import PullNames, Typed
from gateway.contracts.cards import Card
from gateway.contracts.commands import Call, Command
from gateway.contracts.errors import Refused
from gateway.projects.builder_sessions import BuilderSessions
from gateway.projects.git import Git
from gateway.projects.names import as_argument, repo_name
from gateway.projects.pulls import cards, judging
from gateway.projects.pulls.branches import Branches, Forges
from gateway.projects.pulls.merging import Merger
from gateway.projects.pulls.news import PullNews
from gateway.projects.pulls.opening import NO_FORGE, Opener, open_action
from gateway.projects.pulls.records import Pull, Pulls
from gateway.projects.pulls.repairs import Repairs, request_to_fix
from gateway.sessions.access import require_role
from gateway.sessions.finder import SessionFinder
from gateway.sessions.prompts import Prompts
from gateway.sessions.turn import Cause
from gateway.toolkit.commands import says_more, with_verb_last
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, paragraphs, plain
from gateway.toolkit.paging import capped
from gateway.toolkit.wording import count, dotted, first_few

MAX_ROWS, IN_DETAIL = 25, 4


class PullCommands(Component):
    _forges: Forges
    _builders: BuilderStore
    _finder: SessionFinder
    _prompts: Prompts
    _git: Git
    _builder_sessions: BuilderSessions
    _pulls: Pulls
    _branches: Branches
    _news: PullNews
    _opener: Opener
    _repairs: Repairs
    _merger: Merger
    _names: PullNames
    _landing: LandingCommands

    def commands(self) -> list[Command]:
        tool, merge, one = partial(Command, slow=True, tool=True), self._landing.merge, "[REPO#N|BUILDER]"
        show = with_verb_last(self.show, open=self.open, fix=self.fix, merge=merge)
        return [
            tool("pr", "Show pull requests, closed ones too", show, one, role="member", aliases=("prs", "pulls")),
            tool(
                "pr open",
                "Push a builder's work and open its pull requests",
                self.open,
                "[BUILDER]",
                aliases=("pr create",),
            ),
            tool(
                "pr fix",
                "Hand red checks, reviews and a conflict to the builder",
                self.fix,
                one,
                role="member",
                prompts=True,
            ),
            tool("pr merge", "Merge a pull request, at the commit that is shown", merge, one, aliases=("merge",)),
            tool("land", "Merge all of a project's pull requests, in order", self._landing.land, "[PROJECT]"),
            tool(
                "builder update",
                "Have a builder take in what its base has gained",
                self.update,
                "[BUILDER]",
                prompts=True,
            ),
        ]

    async def show(self, call: Call) -> Card:
        typed, is_owner = Typed.of(call), call.person.role == "owner"
        if pull := await self._names.by_name(call, typed):
            if not pull.sight:
                return Card(rows=(cards.row(pull, may_merge=False),))
            return cards.card(pull, pull.sight, may_merge=is_owner)
        own, words = await self._finder.session(call), typed.words if says_more(typed.words) else ""
        is_for_all = not words and (typed.words.lower() == "all" or not (own and own.kind == "builder"))
        if is_for_all:
            require_role(call.person, "owner")
            none = "No builder has a pull request. " + (
                "Open one with `!pr open BUILDER`." if self._forges else f"{NO_FORGE}."
            )
            return _listing(await self._pulls.all(), none, may_merge=True)
        if is_owner and (gone := await self._of_a_builder_that_is_gone(words)):
            return _listing(gone, "", may_merge=True)
        return await self._of_builder(await self._names.builder(call, words), is_owner=is_owner)

    async def _of_a_builder_that_is_gone(self, words: str) -> list[Pull]:
        builders, wanted = await self._builders.all(), words.lower().lstrip("0")
        if any(wanted in (each.name.lower().lstrip("0"), each.project.lstrip("0")) for each in builders) or not wanted:
            return []
        return [
            it for it in await self._pulls.all() if wanted in (it.builder.lower().lstrip("0"), it.project.lstrip("0"))
        ]

    async def _of_builder(self, builder: Builder, *, is_owner: bool) -> Card:
        pulls, branches = await self._pulls.of_builder(builder.name), await self._branches.of([builder.name])
        card = _listing(pulls, f"{code(builder.name)} has no pull request.", may_merge=is_owner)
        if (lacking := self._opener.lacking(branches, pulls)) and is_owner:
            names = first_few([repo_name(each.folder, builder.name) for each in lacking], 5)
            footer = f"Propose its work in {names} with {code(f'!pr open {as_argument(builder.name)}')}"
            return card.but(footer=dotted(card.footer, footer), actions=(open_action(builder.name, lacking),))
        if is_owner and any(each.ahead and not self._branches.home_of(each) for each in branches):
            footer = f"With no forge, only the merge of a pushed branch is noticed. {NO_FORGE}"
            return card.but(footer=dotted(card.footer, footer))
        return card

    async def open(self, call: Call) -> Card:
        require_role(call.person, "owner")
        typed = Typed.of(call)
        return await self._opener.open(call, await self._names.builder(call, typed.words), typed.version)

    async def fix(self, call: Call) -> Card | None:
        known = await self._names.on_a_forge(call, typed := Typed.of(call), "fix")
        if not (builder := await self._builders.get(known.builder)):
            raise Refused(
                f"The builder of {known.link} is gone. Start one with `!builder start {known.project or 'ID'}`."
            )
        await self._finder.by_key(call, builder.session, "member")
        session, pull = await self._builder_sessions.session_of(builder), await self._merger.look(known)
        sight = pull.seen
        faults, may_merge = judging.faults_of(pull), call.person.role == "owner"
        unsure = judging.of_unsure_origin(sight) if may_merge and not (faults.ids or typed.version) else []
        if unsure:
            faults = judging.faults_of(pull := judging.as_a_persons(pull))
        again = judging.as_not_handed_over(pull)
        if is_again := bool(not (faults.ids or typed.version) and judging.faults_of(again).ids):
            faults = judging.faults_of(pull := again)
        if not faults.ids:
            lead = "The builder has been given all that it needs." if pull.rounds else "There is nothing to hand over."
            lead += f" Send it again with {code(f'!pr fix {pull.name}')}." * bool(judging.faults_of(again).ids)
            return cards.card(pull, sight, "Nothing was sent." if sight.problem else lead, may_merge=may_merge)
        if typed.version not in ("", faults.version):
            return cards.card(pull, sight, "It has changed since, so nothing was sent.", may_merge=may_merge)
        question = f"Send this to {code(builder.name)}? {request_to_fix(pull)}"
        if is_again:
            question = f"{code(builder.name)} was sent what is wrong with {pull.link} before. Send it again?"
        if reason := judging.reason_to_stop(pull):
            require_role(call.person, "owner")
            question = f"Repairs of {pull.link} have stopped, as {reason}. Hand it to {code(builder.name)} anyway?"
        if unsure:
            gists = "\n".join(f"- {plain(each.author, 40)}: “{plain(each.text)}”" for each in unsure[-IN_DETAIL:])
            question = paragraphs(question, "This came while the builder worked, and may be its own:", gists)
        call.confirm(question, implied=not (reason or unsure or is_again), version=faults.version)
        await self._news.save(call.tx, await self._repairs.hand_over(pull, session, call.person, Cause.of(call)))
        return None

    async def update(self, call: Call) -> Card | None:
        builder = await self._builder_sessions.named(call, call.text)
        session, bases = await self._builder_sessions.session_of(builder), await self._branches.of([builder.name])
        not_fetched = await self._git.fetch(wanted := {each.repo: each.base for each in bases if each.repo}, wanted)
        if not (behind := [each for each in await self._branches.of([builder.name]) if each.behind]):
            for repo, cause in not_fetched.items():
                raise Refused(f"{code(repo)} could not be fetched ({code(cause, 150)}). Mend that, then try again.")
            return Card(text=f"{code(builder.name)} is up to date.")
        gains = (f"{code(each.base)} has {count(each.behind, 'new commit')} in {code(each.folder)}" for each in behind)
        prompt = (
            f"{' and '.join(gains)}. Fetch, merge that into your branch, and resolve any conflicts. "
            "Push if the branch has been pushed before."
        )
        call.confirm(f"Have {code(builder.name)} merge its base into its branch?", implied=True)
        await self._prompts.forward(call, prompt, to=session)
        return None


def _listing(pulls: list[Pull], if_none: str, *, may_merge: bool) -> Card:
    """The open ones first, and the latest first."""
    ordered = sorted(pulls, key=lambda pull: (pull.state != "open", -pull.at))
    rows = [cards.row(pull, may_merge=may_merge) for pull in ordered]
    if not (is_many := sum(pull.state == "open" for pull in pulls) > IN_DETAIL) and rows:
        verbs = dict.fromkeys(action.command.split()[1] for row in rows for action in row.actions)
        footer = f"Use {' or '.join(f'`!pr {verb} REPO#N`' for verb in verbs)}" if verbs else ""
        return Card(rows=capped(rows, MAX_ROWS), footer=footer)
    brief = [
        row.but(text=dotted(row.text, code(pull.builder)), rows=(), actions=(), menu=row.actions)
        for row, pull in zip(rows, ordered, strict=True)
    ]
    return Card(rows=capped(brief, MAX_ROWS), footer="See one with `!pr REPO#N`") if is_many else Card(text=if_none)
