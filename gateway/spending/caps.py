"""The caps in force, and how much of each is used, running turns included."""

from dataclasses import dataclass
from typing import Literal, get_args

from bindings.records import Record
from bindings.sessions import KEEP_UNUSED
from bindings.store import Store, Transaction
from gateway.contracts.settings import Settings
from gateway.sessions.history import Cost, History
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import plain
from gateway.toolkit.wording import money

Kind = Literal["turn", "project", "day"]
NO_COST = Cost()


@dataclass(frozen=True)
class CapUsage:
    kind: Kind
    subject: str
    """The turn, the project or the date."""
    cap: float
    limit: float
    """The cap, and what owners allowed beyond it."""
    spent: float
    is_estimate: bool = False
    """Whether a model with no price has a part in what is spent."""

    @property
    def key(self) -> str:
        """It changes with the limit, so each limit is warned of once."""
        return f"{self.kind}:{self.subject}:{self.limit:.6f}"

    @property
    def words(self) -> str:
        whose = {"turn": "a turn", "day": "today", "project": f"project {plain(self.subject)}"}
        return f"the {money(self.limit)} cap for {whose[self.kind]}"


class _Spending(Record):
    project: str
    dollars: float
    is_estimate: bool = False


class Caps(Component):
    _settings: Settings
    _store: Store
    _history: History

    @property
    def rate_in_words(self) -> str:
        budget = self._settings.budget
        return (
            f"A model with no price is estimated at {money(budget.unpriced_input)} for a million tokens in, "
            f"and {money(budget.unpriced_output)} out"
        )

    async def all(self) -> dict[str, float]:
        """By `turn`, `day`, `project`, and `project:ID` for one that has its own. Chat overrules the settings."""
        chosen = {name: float(cap) for name, cap in (await self._store.redis.hgetall("caps")).items()}
        return self._settings.budget.model_dump(include=set(get_args(Kind))) | chosen

    async def set(self, tx: Transaction, name: str, dollars: float | None) -> None:
        """None goes back to the settings. A cap that is named is the whole cap, so what was allowed beyond it goes."""
        tx.do(*(("HDEL", "caps", name) if dollars is None else ("HSET", "caps", name, dollars)))
        tx.do("DEL", f"beyond:{name}", f"beyond:{name}:{self._history.today()}")
        for project in await self.projects_on_the_default() if name == "project" else ():
            tx.do("DEL", f"beyond:project:{project}")

    async def projects_on_the_default(self) -> list[str]:
        """Those that have spent something, and have no cap of their own."""
        caps = await self.all()
        return [id for id in await self._history.cost_by_project() if f"project:{id}" not in caps]

    def extend(self, tx: Transaction, usage: CapUsage, dollars: float) -> None:
        beyond = max(usage.limit, usage.spent) + dollars - usage.cap
        tx.put(f"beyond:{usage.kind}:{usage.subject}", str(beyond), KEEP_UNUSED)

    def note_running(self, tx: Transaction, turn: str, project: str, cost: Cost) -> None:
        running = _Spending(project=project, dollars=cost.dollars, is_estimate=cost.estimated > 0)
        tx.do("HSET", "running-cost", turn, running.to_json())
        tx.do("EXPIRE", "running-cost", KEEP_UNUSED)

    def note_ended(self, tx: Transaction, turn: str) -> None:
        tx.do("HDEL", "running-cost", turn)

    async def usages(self, project: str = "", turn: str = "", cost: Cost = NO_COST) -> list[CapUsage]:
        """For each cap that applies. `cost` is that turn's."""
        caps, today, history = await self.all(), self._history.today(), self._history
        project_cap = caps.get(f"project:{project}", caps["project"]) if project else 0
        own = _Spending(project=project, dollars=cost.dollars, is_estimate=cost.estimated > 0)
        usages = []
        if turn and caps["turn"]:
            usages.append(CapUsage("turn", turn, caps["turn"], caps["turn"], own.dollars, own.is_estimate))
        if project_cap or caps["day"]:
            # The ledgers first, or a turn that ends between the reads would count twice.
            ever, on_the_day = await history.cost_by_project(), await history.cost_by_project(today)
            stored = await self._store.redis.hgetall("running-cost")
            running = [own, *(_Spending.from_json(each) for id, each in stored.items() if id != turn)]
            if project_cap:
                is_estimate = project in await history.projects_with_estimates()
                ended = _Spending(project=project, dollars=ever.get(project, 0), is_estimate=is_estimate)
                parts = [ended, *(each for each in running if each.project == project)]
                usages.append(await self._usage("project", project, project_cap, parts))
            if caps["day"]:
                is_estimate = bool(await history.projects_with_estimates(today))
                ended = _Spending(project="", dollars=sum(on_the_day.values()), is_estimate=is_estimate)
                usages.append(await self._usage("day", today, caps["day"], [ended, *running]))
        return usages

    async def _usage(self, kind: Kind, subject: str, cap: float, parts: list[_Spending]) -> CapUsage:
        limit = cap + float(await self._store.redis.get(f"beyond:{kind}:{subject}") or 0)
        spent, is_estimate = sum(part.dollars for part in parts), any(part.is_estimate for part in parts)
        return CapUsage(kind, subject, cap, limit, spent, is_estimate)
