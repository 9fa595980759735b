"""A command is run again from its start after a crash. Here each is cut off after every change that it makes."""

import uuid
from dataclasses import replace

import pytest

from adapters.opencode.workspace import OpenCodeWorkspace
from bindings.bindings import Binding, BindingStore
from bindings.builders import BuilderStore
from bindings.ids import Conversation
from bindings.store import Store, Transaction
from gateway.contracts.channel import Inbound
from gateway.contracts.commands import Call, Pause
from gateway.contracts.requests import Decision
from gateway.sessions.access import Access
from gateway.toolkit.commands import CommandRegistry, parse_command
from tests.support.workspace import git

HERE = Conversation(channel="api", place="sam:terminal")


class Died(BaseException):
    pass


class DyingGateway:
    def __init__(self, parts, site, monkeypatch):
        self._parts, self._site, self._commit = parts, site, parts[Store].commit
        self._survived, self._own = set(), []
        monkeypatch.setattr(OpenCodeWorkspace, "run", staticmethod(self._run_script))
        monkeypatch.setattr(parts[Store], "commit", self._commit_part)

    async def run(self, text, *, by_agent=False):
        """Returns what it asked, and its reply."""
        command, rest = self._parts[CommandRegistry].resolve(*parse_command(text))
        message = Inbound(id=uuid.uuid4().hex, conversation=HERE, sender="sam", text=text)
        call = Call(message.id, self._parts[Access].owners[0], message, rest, Transaction(), by_agent)
        asked, self._survived = [], set()
        while True:
            call = replace(call, tx=Transaction())
            call.tx.expect("EXISTS", call.id, equals=0)  # marks the command's own transactions
            self._own = call.tx.expectations
            try:
                reply = await command.run(call)
                self._die_once("at the end")
            except Pause as pause:
                assert not self._survived, f"it changed something, and then asked: {pause.ask.title}"
                asked.append(pause.ask.title)
                call = replace(call, replies={**call.replies, pause.ask.id: Decision(accepted=True)})
            except Died:
                continue
            else:
                await self._commit(call.tx)
                return asked, reply and reply.text

    async def _run_script(self, folder, script):
        ran = await self._site.run(folder, script)
        if script.lane:
            self._die_once((script.source, *script.arguments))
        return ran

    async def _commit_part(self, tx):
        await self._commit(tx)
        if tx.steps and tx.expectations == self._own:
            self._die_once(tuple(step[1] for step in tx.steps if isinstance(step, list)))

    def _die_once(self, step):
        if step not in self._survived:
            self._survived.add(step)
            raise Died


@pytest.fixture
def run(gateway, site, monkeypatch):
    return DyingGateway(gateway.parts, site, monkeypatch).run


async def test_the_list_is_changed_once(run, site):
    assert "**0016 Search**" in (await run("!project new Search"))[1]
    await run("!project 15 status specified")
    await run("!project 15 undo")
    assert site.list_changes() == ["+", '+  - id: "0016"', '+    title: "Search"', "+    status: conceived"]


async def test_a_builder_is_made_extended_and_removed_once(run, gateway, site):
    parts = gateway.parts
    await run("!builder start 12 --idle")
    await run("!builder add web 12")
    assert sorted(path.name for path in (site.builders / "0012-slack-gateway").iterdir()) == ["ai-dev", "web"]
    [builder] = await parts[BuilderStore].all()

    await parts[Store].commit(bound(parts, builder))
    asked, reply = await run("!builder cleanup")
    assert (len(asked), reply[:9]) == (1, "🧹 Removed")
    assert (site.built(), await parts[BuilderStore].all()) == ([], [])
    assert len(list(site.root.glob(".ai/projects/ai-dev/gateway/*-history-*"))) == 1


async def test_reconcile_goes_on_with_what_was_agreed(run, gateway, site):
    for name in ("a", "b", "c"):
        git(site.root, "init", site.builders / name)
    asked, reply = await run("!reconcile 1 2")
    assert (len(asked), reply) == (1, "Applied 2 changes.")
    assert [builder.name for builder in await gateway.parts[BuilderStore].all()] == ["a", "b"]


async def test_an_assistant_is_asked_once_and_before_any_change(run):
    for command, stated in (
        ("project new Search", "Add the project **Search**"),
        ("project 15 status specified", "from conceived to specified"),
        ("project 15 undo", "from specified to conceived"),
        ("project 15 approve", "That approves `.ai/projects/ai-dev/limits/spec.md`:\n\n# Rate limits"),
        ("project 15 rename Quotas", "to **Quotas**?"),
        ("project 15 repos +ai-dev", "`web`, `ai-dev`?"),
        ("builder start 12 --idle", "with `ai-dev`, and leave it idle? The project goes from planned to implementing."),
        ("builder add web 12", "Add a worktree of `web` to `0012-slack-gateway`"),
        ("builder sync 12", "- `web` on `builder/0012-slack-gateway`"),
        ("builder stop 12", "Stop `0012-slack-gateway`"),
        ("builder cleanup 12", "Delete `.builders/0012-slack-gateway`"),
    ):
        [asked], _ = await run(f"!{command}", by_agent=True)
        assert stated in asked


def bound(parts, builder):
    tx = Transaction()
    parts[BindingStore].bind(tx, Binding(conversation=HERE, session=builder.session, by_owner=True))
    return tx
