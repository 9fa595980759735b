"""Commands about money."""

import re
import time
from datetime import date, timedelta

from bindings.sessions import MAX_LISTED, SessionStore
from bindings.store import DAY
from gateway.contracts.cards import Card, File, Row
from gateway.contracts.commands import Call, Command
from gateway.contracts.errors import Refused
from gateway.projects.projects import Projects
from gateway.sessions.access import Access
from gateway.sessions.agents import Agents
from gateway.sessions.finder import SessionFinder
from gateway.sessions.history import History
from gateway.spending.caps import Caps
from gateway.spending.enforcer import CapEnforcer
from gateway.toolkit.commands import refuse_words
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import plain
from gateway.toolkit.wording import arguments, dotted, money

MAX_PROJECTS = 10
DAYS_CHARTED = 30
_KINDS = {"turn": "turn", "day": "day", "daily": "day", "today": "day", "project": "project"}
_FILLERS = ("per", "a", "to", "$", "usd", "dollar", "dollars")
_USAGE = "Use `!budget turn 2`, `!budget day 20`, `!budget project 50` or `!budget project ID 50`, or `off` for none."


class SpendingCommands(Component):
    _agents: Agents
    _sessions: SessionStore
    _access: Access
    _history: History
    _finder: SessionFinder
    _projects: Projects
    _caps: Caps
    _enforcer: CapEnforcer

    def commands(self) -> list[Command]:
        return [
            Command("cost", "Show what has been spent, by project and day", self.cost, role="viewer", tool=True),
            Command("cost days", "What each day cost", self.days, role="viewer", hidden=True),
            Command("budget", "Show or set the spending caps", self.budget, "[turn|day|project [ID] DOLLARS|off]"),
            Command("budget more", "Go on past a cap, by as much again", self.more, "day|project ID"),
            Command("budget list", "The spending caps", lambda _: self._list(), hidden=True),
        ]

    async def cost(self, call: Call) -> Card:
        refuse_words("cost", call.text)
        history, rows = self._history, []
        bound = await self._finder.session(call)
        if call.person.role != "owner" or (bound and await self._access.shows(call, bound)):
            _, session = await self._finder.here(call, "viewer")
            last = [f"last turn {money(turn.cost)}" for turn in await history.turns(session.key, last=1)]
            today = (await history.cost_by_session(history.today())).get(session.key, 0)
            total = f"This session: {money(await history.cost_of(session.key))}"
            is_counted = (agent := self._agents.get(session.agent)) is None or agent.reports_cost
            rows.append(
                Row(text=dotted(total, f"today {money(today)}", *last) if is_counted else "This session: unknown")
            )
        if call.person.role == "owner":
            for ago in range(7):
                spent = await history.cost_by_project(day := history.day(time.time() - ago * DAY))
                if sum(spent.values()) or not ago:
                    rows.append(await self._breakdown(day if ago else "All sessions today", spent))
            if sum((ever := await history.cost_by_project()).values()):
                rows.append(await self._breakdown("In all", ever))
        return Card(text=self._uncounted(), rows=tuple(rows), footer=await self._basis())

    async def days(self, call: Call) -> Card:
        """The file has the figures, for a chart."""
        history, today = self._history, date.fromisoformat(self._history.today())
        days = [(today - timedelta(days=ago)).isoformat() for ago in range(DAYS_CHARTED)]
        if call.person.role == "owner":
            spent = {day: await history.cost_by_project(day) for day in days}
        else:
            theirs = [session.key for session in await self._sessions.recent(MAX_LISTED, call.person.id)]
            by_session = {day: await history.cost_by_session(day) for day in days}
            spent = {day: {"": sum(costs.get(key, 0) for key in theirs)} for day, costs in by_session.items()}
        totals = {day: sum(costs.values()) for day, costs in spent.items()}
        if not (total := sum(totals.values())):
            return Card(text=f"Nothing was spent in the last {DAYS_CHARTED} days. A turn's cost shows when it ends.")
        rows = []
        for day in filter(totals.get, days):
            row = await self._breakdown(day, spent[day])
            rows.append(Row(text=dotted(row.text, *(project.text for project in row.rows))))
        table = "day,dollars\n" + "".join(f"{day},{totals[day]:.4f}\n" for day in reversed(days))
        return Card(
            text=dotted(f"**{money(total)}** in the last {DAYS_CHARTED} days", f"{money(totals[days[0]])} today"),
            rows=tuple(rows),
            files=(File(name="cost-by-day.csv", mime="text/csv", content=table.encode()),),
            footer=await self._basis(),
        )

    async def budget(self, call: Call) -> Card:
        words = [word for word in arguments(call.text.lower().rstrip(".")) if word not in _FILLERS]
        if not words:
            return await self._list()
        name, project = _KINDS.get(words[0], ""), " ".join(words[1:-1])
        if not name or len(words) < 2 or (project and name != "project"):
            raise Refused(_USAGE)
        dollars, what = _dollars(words[-1]), f"a {name}"
        if project:
            id = (await self._projects.load_or_recall()).find(project).id
            name, what = f"project:{id}", f"project {plain(id)}"
        await self._enforcer.change_cap(call.tx, name, dollars)
        if dollars is None:
            return Card(text=f"The cap for {what} is the default again. See it with `!budget`.")
        if not dollars:
            return Card(text=f"There is now no cap for {what}.")
        return Card(text=f"The cap for {what} is now {money(dollars)}. {self._uncounted()}".strip())

    async def more(self, call: Call) -> Card:
        return await self._enforcer.allow_more(call, *await self._which(call.text))

    def _uncounted(self) -> str:
        if not (labels := [agent.label for agent in self._agents.values() if not agent.reports_cost]):
            return ""
        verb, whose = ("report", "their") if labels[1:] else ("reports", "its")
        cause = f"{' and '.join(labels)} {verb} neither cost nor tokens"
        return f"{cause}, so {whose} work is not counted and no cap stops it. Set a limit with the model's provider."

    async def _basis(self) -> str:
        has_estimates = await self._history.projects_with_estimates()
        rate = f". {self._caps.rate_in_words}" if has_estimates else ""
        return f"Finished turns, as the agent prices them{rate}"

    async def _which(self, typed: str) -> tuple[str, str]:
        word, *rest = arguments(typed.rstrip(".")) or [""]
        kind, subject, history = _KINDS.get(word.lower(), ""), " ".join(rest), self._history
        if kind == "day" and re.fullmatch(r"([0-9]{4}-[0-9]{2}-[0-9]{2})?", subject):
            return kind, subject or history.today()
        if kind == "day" or not (kind and subject):
            raise Refused(
                "Use `!budget more day` or `!budget more project ID`. A stopped turn goes on with `!continue`."
            )
        if kind == "project" and subject not in await history.cost_by_project():  # it may have left the list
            subject = (await self._projects.load_or_recall()).find(subject).id
        return kind, subject

    async def _list(self) -> Card:
        caps = await self._caps.all()
        rows = [f"A {kind}: {money(caps[kind]) if caps[kind] else 'no cap'}" for kind in ("turn", "project", "day")]
        projects = {name.partition(":")[2] for name in caps} | set(await self._history.cost_by_project())
        usages = {usage.key: usage for id in sorted(projects) for usage in await self._caps.usages(id)}
        fullest = sorted(usages.values(), key=lambda usage: -usage.spent / usage.limit)[:MAX_PROJECTS]
        rows += [f"{money(usage.spent)} spent of {usage.words}" for usage in fullest]
        if await self._history.projects_with_estimates():
            rows.append(self._caps.rate_in_words)
        rows += filter(None, [self._uncounted()])
        return Card(rows=tuple(Row(text=row) for row in rows), footer="Change one with `!budget day 20`")

    async def _breakdown(self, title: str, spent: dict[str, float]) -> Row:
        listed, rows = await self._projects.recall() if spent.keys() - {""} else None, []
        for id in sorted(spent, key=lambda id: -spent[id])[:MAX_PROJECTS] if spent.keys() - {""} else ():
            project = listed.get(id) if listed else None
            name = plain(f"{id} {project.title if project else ''}", 40) or "No project"
            rows.append(Row(text=f"{name}: {money(spent[id])}"))
        return Row(text=f"{title}: {money(sum(spent.values()))}", rows=tuple(rows))


def _dollars(typed: str) -> float | None:
    if typed in ("off", "none", "default"):
        return None if typed == "default" else 0
    amount = typed.strip("$")
    if re.match(r"0[0-9]", amount):  # a project's id, with the amount left out
        raise Refused(_USAGE)
    if re.fullmatch(r"[0-9]{1,3}(,[0-9]{3}){1,2}(\.[0-9]+)?", amount):
        return float(amount.replace(",", ""))
    if not re.fullmatch(r"[0-9]{1,9}|[0-9]{0,9}[.,][0-9]{1,4}", amount):
        raise Refused(_USAGE)
    if not (dollars := float(amount.replace(",", "."))):
        raise Refused("Give an amount above 0, or `off` for no cap.")
    return dollars
