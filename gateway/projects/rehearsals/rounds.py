"""One round: merge what has moved, run the checks that are due, and tell the owners what is new.

Each step is stored as it ends, so a round that gives way or is killed goes on from there.
"""

from collections.abc import Callable, Sequence
from uuid import uuid4

import structlog

from bindings.builders import BuilderStore
from bindings.store import Store, Transaction
from gateway.contracts.errors import Refused
from gateway.contracts.settings import RepoSettings
from gateway.projects.orchestrator import Orchestrator
from gateway.projects.ready.repos import RepoStore
from gateway.projects.rehearsals.news import news_card
from gateway.projects.rehearsals.records import Finding, RehearsalRecords, Rehearsed
from gateway.projects.rehearsals.scenes import Scene, scenes_in
from gateway.projects.rehearsals.search import MOST_RUNS, OutOfRuns, failing_together
from gateway.projects.rehearsals.stage import Merges, Stage
from gateway.projects.rehearsals.trials import Trials
from gateway.sessions.access import Access
from gateway.sessions.notices import Notices
from gateway.state.leases import Lease
from gateway.state.whereabouts import Whereabouts
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code
from gateway.toolkit.masking import Masker
from gateway.toolkit.wording import first_few

log = structlog.get_logger()

MOST_FILES = 3


class Rounds(Component):
    _store: Store
    _mask: Masker
    _builders: BuilderStore
    _whereabouts: Whereabouts
    _access: Access
    _notices: Notices
    _orchestrator: Orchestrator
    _repos: RepoStore
    _records: RehearsalRecords
    _stage: Stage
    _trials_of: Callable[[Scene, str, RepoSettings], Trials]
    _lease: Lease

    def __post_init__(self) -> None:
        self._known: dict[str, Rehearsed] = {}
        self._is_fresh = self._has_warned = False

    async def rehearse(self) -> bool:
        """False if heads moved meanwhile, so that another round is due."""
        scenes = await self._merge_all()
        has_run = [await self._check(scene) for scene in scenes if self._known[scene.key].fit[1:]]
        # The checks may have taken long, and what has landed meanwhile is no news.
        return not any(has_run) or await self._merge_all() == scenes

    async def tell(self) -> None:
        """All that is new, in one message. It needs no workspace, so a round that gives way can do it too."""
        if not self._is_fresh:
            return
        self._is_fresh, self._known = False, await self._records.scenes()
        builders, tx = await self._builders.all(), self._lease.transaction()
        self._forget_all_but([builder.name for builder in builders])
        if not (news := [(it, each) for it in self._known.values() for each in it.findings if not each.is_told]):
            return
        homes = [await self._whereabouts.homes_of(owner) for owner in self._access.owners]
        private = [place for each in homes if (place := each.get("direct") or each.get("desk"))]
        card = news_card(news, builders, with_output=bool(private))
        await self._notices.tell(tx, f"rehearsal {uuid4().hex}", card, private)
        for key, scene in self._known.items():
            told = (Finding(kind=each.kind, builders=each.builders, is_told=True) for each in scene.findings)
            self._known[key] = scene.but(findings=tuple(told))
        await self._save(tx)

    async def _merge_all(self) -> list[Scene]:
        self._is_fresh, self._known = False, await self._records.scenes()
        before, builders = dict(self._known), await self._builders.all()
        self._forget_all_but([builder.name for builder in builders])
        scenes = {scene.key: scene for scene in await self._read([it.name for it in builders if not it.stopped])}
        for key in self._known.keys() - scenes.keys():
            scenes[key] = Scene(self._known[key].repo, self._known[key].base)
        merged = []
        for key, scene in scenes.items():
            known = self._known.get(key) or Rehearsed(repo=scene.repo, base=scene.base)
            self._known[key] = known = await self._merge(scene, known)
            if known.version:
                merged.append(scene)
            elif not known.findings:
                del self._known[key]
        if self._known != before:
            await self._save(self._lease.transaction())
        self._is_fresh = True
        return merged

    async def _read(self, builders: Sequence[str]) -> list[Scene]:
        rows = await self._orchestrator.rows("rehearsal_heads", *builders) if builders[1:] else []
        if rows and len(rows[0]) == 1:
            if not self._has_warned:
                log.warning("no rehearsals, as they need git 2.38 in the workspace", git=rows[0][0])
            self._has_warned = True
            return []
        return scenes_in(rows)

    async def _merge(self, scene: Scene, known: Rehearsed) -> Rehearsed:
        known = known.without(lambda each: (scene.idle - scene.heads.keys()).intersection(each.builders))
        if known.version == scene.version:
            return known
        moved = {name for name, head in scene.heads.items() if known.heads.get(name) != head.commit}
        try:
            if len(scene.heads) > 1:
                return _after(await self._stage.merge(scene, known.tip, moved), scene, known, moved)
        except Refused as error:
            log.warning("a rehearsal could not merge", repo=scene.repo, cause=str(error))
        return Rehearsed(
            repo=scene.repo, base=scene.base, findings=known.without(lambda each: not each.is_told).findings
        )

    async def _check(self, scene: Scene) -> bool:
        """Whether there was anything to do."""
        known, repo = self._known[scene.key], await self._repos.get(scene.repo)
        trials = self._trials_of(scene, known.tip, repo)
        if not repo.check.strip() or known.checked == (version := trials.id_of(known.fit)):
            return False
        try:
            await self._search(scene.key, trials, code(self._mask(repo.check), 80))
        except OutOfRuns:
            log.info("a rehearsal has used up its runs", repo=scene.repo, runs=MOST_RUNS)
        self._known[scene.key] = self._known[scene.key].but(checked=version)
        await self._save(self._lease.transaction())
        return True

    async def _search(self, key: str, trials: Trials, command: str) -> None:
        fit = self._known[key].fit
        red = [(name,) for name in fit if await trials.is_known_to_fail((name,))]
        apart = [*red, *(each.builders for each in self._known[key].findings)]
        # What was found before is tried by itself, so that it need not be found again.
        for old in [each for each in self._known[key].findings if each.kind == "failure"]:
            if set(old.builders) <= set(fit) and await trials.run(old.builders) == "passed":
                apart.remove(old.builders)
                self._known[key] = self._known[key].without(old.__eq__)
        async for cast in failing_together(fit, apart, trials.run):
            finding = Finding(kind="failure", builders=cast, where=command, excerpt=trials.excerpt_of(cast))
            self._known[key] = self._known[key].adding(finding)
            await self._save(self._lease.transaction())

    def _forget_all_but(self, builders: Sequence[str]) -> None:
        for key, scene in self._known.items():
            self._known[key] = scene.without(lambda each: not set(each.builders) <= set(builders))

    async def _save(self, tx: Transaction) -> None:
        self._records.save(tx, self._known)
        await self._store.commit(tx)


def _after(merges: Merges, scene: Scene, known: Rehearsed, moved: set[str]) -> Rehearsed:
    """A finding stays until it is seen to be resolved. One that was not told yet must be found afresh."""
    moved = moved if merges.tip == known.tip else set(scene.heads)

    def is_over(finding: Finding) -> bool:
        states = {merges.states.get(name, "unreadable") for name in finding.builders}
        has_moved = bool(moved.intersection(finding.builders))
        if "landed" in states or (not finding.is_told and (has_moved or "unreadable" in states)):
            return True
        is_clean = merges.pairs.get(finding.builders, ("clean",))[0] == "clean"
        return finding.kind == "conflict" and has_moved and is_clean and "unreadable" not in states

    known = known.without(is_over)
    for pair, (how, paths) in sorted(merges.pairs.items()):
        if how == "conflict":
            files = first_few([code(path, 80) for path in paths], MOST_FILES)
            known = known.adding(Finding(kind="conflict", builders=pair, where=files))
    return known.but(
        version=scene.version,
        tip=merges.tip,
        heads={name: head.commit for name, head in scene.heads.items()},
        fit=tuple(name for name, state in merges.states.items() if state == "fits"),
    )
