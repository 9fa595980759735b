"""What a new worktree needs before its setup: its base, its ignored files, its submodules and its hook."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from bindings.ids import derive_id
from bindings.records import Value
from bindings.sessions import KEEP_UNUSED
from bindings.store import DAY, Store, Transaction
from gateway.contracts.cards import Action
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.projects.command_output import clean, what_matters
from gateway.projects.git import Git, kept_place
from gateway.projects.names import as_argument, repo_name
from gateway.projects.orchestrator import Orchestrator
from gateway.projects.origins import Prepared
from gateway.projects.ready.file_secrets import MAX_SECRETS, FileSecrets
from gateway.projects.ready.repos import RepoStore
from gateway.projects.ready.suggestions import suggest
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code
from gateway.toolkit.masking import Masker
from gateway.toolkit.wording import first_few

MAX_FILES, MAX_MEGABYTES = 1000, 100
"""Limit (projects): Files that `.worktreeinclude` names. With more, none is copied.
Limit (projects, MB): Their size in all."""
HOOK_TIME = 120
"""Limit (projects, seconds): Time for a new worktree's `post-checkout` hook."""
_LEFT_OUT = {
    "link": "since a link leads out of the repository or to no file. Put the file itself there",
    "unignored": "since git does not ignore it on the builder's branch. Add it to `.gitignore` there",
    "failed": "since the copy failed. Check its permissions",
}


class Checkout(Value):
    folder: str
    """Inside the builder's."""
    repo: str
    """The one that it was made from, if that is known."""


@dataclass
class Furnished:
    checkouts: list[Checkout] = field(default_factory=list)
    notes: str = ""
    """Lines of a list, each after a line break: only what needs a person."""
    actions: tuple[Action, ...] = ()
    _marks: dict[str, int] = field(default_factory=dict)

    def remember(self, tx: Transaction) -> None:
        """Until this is committed they count as new, so a start that is cut off loses no step."""
        for key, keep in self._marks.items():
            tx.put(key, "1", keep)


class Worktrees(Component):
    _store: Store
    _mask: Masker
    _orchestrator: Orchestrator
    _git: Git
    _repos: RepoStore
    _secrets: FileSecrets

    async def prepare(self, call: Call, repos: Sequence[str], unfinished: str) -> Prepared:
        """Before they are made: keep what git ignores in an attempt that was cut off, fetch, and find each base."""
        place, in_force = kept_place(unfinished, call.id), await self._repos.read()
        bases = {repo: in_force.of(repo).base for repo in repos}
        is_kept = bool(unfinished) and await self._git.set_aside(unfinished, place)
        not_fetched = await self._git.fetch(repos, bases)
        for repo in repos:
            await self._git.choose_base(repo, bases[repo], not_fetched.get(repo, ""))
        return Prepared(kept_in=place if is_kept else "", not_fetched=not_fetched)

    async def furnish(self, builder: str, *, again: bool = False) -> Furnished:
        """The new ones, or `again` all. It adds only what is missing, and nothing that fails costs the builder."""
        done, notes = Furnished(), []
        for folder, repo, mark, needs in await self._orchestrator.rows("fresh", builder):
            key = f"furnished:{derive_id(builder, folder, mark)}"
            if again or (mark and not await self._store.redis.exists(key)):
                done.checkouts.append(checkout := Checkout(folder=folder, repo=repo))
                done._marks[key] = 30 * DAY
                notes += await self._supply(builder, checkout, needs.split())
        for repo in (each.repo for each in done.checkouts if each.repo and not again):
            if not done.actions and (hint := await self._hint(repo, done)):
                notes.append(hint)
        done.notes = "".join(f"\n- {note}" for note in notes)
        return done

    async def _supply(self, builder: str, checkout: Checkout, needs: list[str]) -> list[str]:
        steps: dict[str, tuple[str, Callable[[str, Checkout], Awaitable[list[str]]]]] = {
            "include": ("`.worktreeinclude`", self._include),
            "submodules": ("submodules", self._submodules),
            "hook": ("`post-checkout` hook", self._hook),
        }
        notes = []
        for what, step in (steps[need] for need in steps if need in needs):
            try:
                notes += await step(builder, checkout)
            except Refused as error:
                notes.append(f"Its {what} could not be seen to. {str(error).removesuffix(' Try again.')}")
        if "lfs" in needs:
            notes.append(
                "Its Git LFS files are only pointers. Install Git LFS, and have the builder run `git lfs pull`."
            )
        return [f"⚠️ {repo_name(checkout.folder, builder)}: {note}" for note in notes]

    async def _include(self, builder: str, checkout: Checkout) -> list[str]:
        limits = (str(MAX_FILES), str(MAX_MEGABYTES * 1024))
        rows = await self._orchestrator.rows("include", builder, checkout.folder, checkout.repo, *limits, lane=builder)
        kinds = {kind for kind, _ in rows}
        notes = [
            f"{first_few([code(path) for kind, path in rows if kind == cause], 5)} was not copied, {words}, "
            f"then use {_again(builder)}."
            for cause, words in _LEFT_OUT.items()
            if cause in kinds
        ]
        if "many" in kinds:
            limit = f"{MAX_FILES:,} files or {MAX_MEGABYTES} MB"
            notes.append(
                f"Nothing was copied, as `.worktreeinclude` names over {limit}. Name fewer, then use {_again(builder)}."
            )
        if "bare" in kinds:
            notes.append("A bare repository has no files for `.worktreeinclude` to copy. Have its setup make them.")
        if not await self._secrets.learn_from_copies(builder, checkout.folder):
            notes.append(f"Only the first {MAX_SECRETS} secrets in the copied files are masked.")
        return notes

    async def _submodules(self, builder: str, checkout: Checkout) -> list[str]:
        if not (
            rows := await self._orchestrator.rows("submodules", builder, checkout.folder, checkout.repo, lane=builder)
        ):
            return []
        paths, cause = first_few([code(path) for path, _ in rows], 5), code(self._mask(rows[0][1]))
        return [f"Submodule {paths} is not checked out ({cause}). Mend that, then use {_again(builder)}."]

    async def _hook(self, builder: str, checkout: Checkout) -> list[str]:
        if not (failure := await self.run_hook(builder, checkout)):
            return []
        has_setup = (await self._repos.get(checkout.repo)).setup
        return [
            f"{failure} " + ("It runs again after the setup." if has_setup else f"{_again(builder)} runs it again.")
        ]

    async def run_hook(self, builder: str, checkout: Checkout) -> str:
        """Unless it has passed before. A sentence if it fails."""
        arguments, lane = (builder, checkout.folder, checkout.repo), f"hook {builder}/{checkout.folder}"
        try:
            printed = await self._orchestrator.output("hook", *arguments, lane=lane, seconds=HOOK_TIME)
        except Refused as error:
            return f"Its `post-checkout` hook did not finish. {str(error).removesuffix(' Try again.')}"
        ending, _, said = self._mask(clean(printed)).partition("\n")
        cause = re.sub(r"^/\S*/(?=post-checkout)", "", what_matters(said)) or ending
        return f"Its `post-checkout` hook failed: {code(cause, 300)}." if printed else ""

    async def _hint(self, repo: str, done: Furnished) -> str:
        """Once for a repository."""
        in_force, key = await self._repos.get(repo), f"hinted:{derive_id(repo)}"
        if (in_force.setup and in_force.check) or await self._store.redis.exists(key):
            return ""
        suggested = suggest(await self._git.clues(repo))
        if not (
            lacking := [each for each in ("setup", "check") if getattr(suggested, each) and not getattr(in_force, each)]
        ):
            return ""
        command, done._marks[key] = f"repo {as_argument(repo)}", KEEP_UNUSED
        done.actions = (Action(label="See suggestions", command=command),)
        return f"{code(repo)} has no {' or '.join(lacking)} yet. {code(f'!{command}')} has a suggestion."


def _again(builder: str) -> str:
    return code(f"!setup {as_argument(builder)}")
