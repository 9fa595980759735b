"""`!audit`."""

from gateway.contracts.cards import Card, Row
from gateway.contracts.commands import Call, Command
from gateway.state.audit import Audit
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import plain
from gateway.toolkit.wording import ago

MAX_LISTED = 15


class AuditCommands(Component):
    _audit: Audit

    def commands(self) -> list[Command]:
        return [Command("audit", "Show who allowed or changed what", self.audit, "[WORDS]", slow=True)]

    async def audit(self, call: Call) -> Card:
        rows: list[Row] = []
        async for record in self._audit.records():
            if record.matches(call.text) and not record.what.startswith("ran: !audit"):
                rows.append(Row(text=f"{ago(record.at)}, **{plain(record.by)}** {plain(record.what, 160)}"))
            if len(rows) == MAX_LISTED:
                break
        if rows:
            return Card(rows=tuple(rows), footer="All of it: `patchbay audit`")
        if call.text:
            return Card(text="Nothing like that is on record. See the latest with `!audit`.")
        return Card(text="Nothing is on record yet.")
