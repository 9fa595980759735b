"""The reconcile is offered when the list changes."""

import asyncio

import pytest

from bindings.builders import BuilderStore
from gateway.projects.git import Git
from gateway.projects.watcher import ListWatcher
from tests.support.gateway import eventually, words

pytestmark = pytest.mark.usefixtures("plain_shell")


@pytest.fixture
async def gateway(make_gateway, monkeypatch):
    look, gateway = ListWatcher._look, make_gateway(projects={"check_list_every": 0.05})
    gateway.looks = 0

    async def counted(*arguments):
        await look(*arguments)
        gateway.looks += 1

    monkeypatch.setattr(ListWatcher, "_look", counted)
    return await gateway.start_here()


async def looked(gateway):
    enough = gateway.looks + 3
    await eventually(lambda: gateway.looks >= enough)


def offers(terminal):
    return [card for card in terminal.cards() if "The project list has changed" in card.text]


async def offer_of(terminal, text):
    return await eventually(lambda: next((card for card in offers(terminal) if card.live and text in card.text), None))


async def test_one_offer_stands_for_the_differences_as_they_are(gateway, terminal, site):
    await terminal.ask("!builder start 12 --idle")
    await terminal.ask("!project 13 status implementing")
    await offer_of(terminal, "**1** Make an idle builder for **0013")

    site.edit("status: implementing", "status: on-hold")
    await offer_of(terminal, "**1** Stop `0012-slack-gateway`, as its project is on-hold\n- **2** Make an idle")
    await terminal.ask("!builder start 13 --idle")
    await eventually(lambda: [card.live for card in offers(terminal)] == [False, False, True])
    assert "Replaced by a newer offer" in words(offers(terminal)[0])

    await terminal.ask("!deny")
    await terminal.ask("!project new Search")
    await looked(gateway)
    assert len(offers(terminal)) == 3

    site.edit("status: implementing", "status: abandoned")
    await offer_of(terminal, "Stop `0013-market-maker`")
    await terminal.ask("!allow")
    await eventually(lambda: any("Applied 2 changes" in card.text for card in terminal.cards()))
    assert all(builder.stopped for builder in await gateway.parts[BuilderStore].all())


async def test_nothing_is_offered_half_way_through_a_start(gateway, terminal, site, monkeypatch):
    make, may_go_on = Git.make, asyncio.Event()

    async def slowly(*arguments, **options):
        await may_go_on.wait()
        return await make(*arguments, **options)

    monkeypatch.setattr(Git, "make", slowly)
    cause = await terminal.send("!builder start 12 --idle")
    await eventually(lambda: "implementing" in site.list.read_text())
    await looked(gateway)
    may_go_on.set()
    await terminal.response_to(cause)
    await looked(gateway)
    assert offers(terminal) == []


async def test_an_offer_that_has_gone_stale_does_nothing(gateway, terminal, site):
    await terminal.ask("!project 13 status implementing")
    await offer_of(terminal, "0013")
    site.edit("status: implementing", "status: planned")
    await eventually(lambda: "No longer needed" in words(offers(terminal)[0]))

    await terminal.ask("!project 12 status implementing")
    await offer_of(terminal, "0012")
    await looked(gateway)
    (site.builders / "by-hand").mkdir(parents=True)
    await terminal.ask("!allow")
    await offer_of(terminal, "Adopt `by-hand`")
    await eventually(lambda: any("nothing was done" in card.text for card in terminal.cards()))
    assert site.built() == ["by-hand"]

    await terminal.send("!reconcile 1")
    await eventually(lambda: "Replaced by `!reconcile`" in words(offers(terminal)[-1]))
