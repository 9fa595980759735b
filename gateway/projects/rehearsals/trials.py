"""One scene's runs of the check in one round: each at most once for its commits, and only so many."""

from bindings.ids import derive_id
from bindings.store import Store
from gateway.contracts.settings import RepoSettings
from gateway.projects.rehearsals.records import RehearsalRecords, Trial
from gateway.projects.rehearsals.scenes import Scene
from gateway.projects.rehearsals.search import MOST_RUNS, Cast, OutOfRuns
from gateway.projects.rehearsals.stage import Stage
from gateway.state.leases import Lease
from gateway.toolkit.components import Component


class Trials(Component):
    _store: Store
    _records: RehearsalRecords
    _stage: Stage
    _lease: Lease
    _scene: Scene
    _tip: str
    _repo: RepoSettings

    def __post_init__(self) -> None:
        self._seen: dict[str, Trial] = {}
        self._runs = 0

    def id_of(self, cast: Cast, again: bool = False) -> str:
        commits = (self._scene.heads[name].commit for name in cast)
        return derive_id(self._scene.repo, self._tip, self._repo.setup, self._repo.check, str(again), *commits)

    async def run(self, cast: Cast, again: bool = False) -> str:
        id = self.id_of(cast, again)
        self._seen[id] = self._seen.get(id) or await self._records.trial(id) or await self._run(id, cast)
        return self._seen[id].verdict

    async def is_known_to_fail(self, cast: Cast) -> bool:
        trial = await self._records.trial(self.id_of(cast))
        return trial is not None and trial.verdict == "failed"

    def excerpt_of(self, cast: Cast) -> str:
        return self._seen[self.id_of(cast)].excerpt

    async def _run(self, id: str, cast: Cast) -> Trial:
        if self._runs >= MOST_RUNS:
            raise OutOfRuns
        self._runs += 1
        trial = await self._stage.check(self._scene, self._tip, cast, self._repo)
        if trial.verdict != "unknown":  # the same commits may give another
            self._records.note_trial(tx := self._lease.transaction(), id, trial)
            await self._store.commit(tx)
        return trial
