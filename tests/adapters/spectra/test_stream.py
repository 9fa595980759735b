"""The bridge, the stream, and what gets through its filter."""

import asyncio

import psutil
import pytest
from aiohttp import web

from adapters.spectra.hints import hint_in
from gateway.sessions.requests.store import RequestStore
from gateway.state.wakeups import Wakeups
from tests.adapters.spectra.conftest import Room, runs
from tests.support.gateway import eventually
from tests.support.spectra import TOKEN


@pytest.mark.parametrize(("level", "expected"), [("asks", []), ("all", ["look", "psst", "finished", "failed"])])
async def test_only_what_needs_a_person_is_told_once_across_gaps(spectra, start, level, expected):
    room = await start(notifications=level)
    spectra.post("calc", "chatter")
    spectra.post("calc", "@sam look")
    spectra.move(spectra.add_task("Add sums"), "complete", result="Added.")
    spectra.move(spectra.add_task("Drop it"), "cancel")
    spectra.ask("Before the gap?")
    await room.shows("Before the gap?")
    await room.stop()
    spectra.post("@claude-calc", "psst")
    spectra.move(spectra.add_task("Add roots"), "fail", result="No time.")
    await start(room, notifications=level)
    spectra.cut()
    spectra.ask("After the gap?")
    for text in ("After the gap?", *expected):
        await room.shows(text)
    await room.drained()

    assert len(room.texts()) == len(expected) + 2


async def test_an_event_fetches_only_what_it_names_and_redraws_only_its_views(spectra, room):
    redrawn = []
    with room.parts[Wakeups].listen("views", redrawn.append):
        task = spectra.add_task("Add sums")
        spectra.ask("Ready?")
        await room.shows("Ready?")
        await eventually(lambda: "spectra tasks" in redrawn)
        redrawn.clear()
        spectra.calls.clear()
        for _ in range(50):
            spectra.emit("agent.tool_call")
            spectra.emit("task.progress", id=task)
        spectra.move(task, "complete")
        await room.shows("finished: Add sums")
        await eventually(lambda: "spectra agents" in redrawn and "GET /inbox" in spectra.calls)

    assert sorted(spectra.calls) == ["GET /inbox", f"GET /tasks/{task}"]
    assert "spectra briefs" not in redrawn


@pytest.mark.parametrize("data", ["not json", "[]", '{"kind": "task.done", "at": "2026-11-03T10:00:00Z"}'])
def test_an_unreadable_event_counts_as_a_gap(data):
    assert hint_in(data).unreadable
    assert hint_in(data).inbox


async def test_a_flood_of_mentions_is_cut_short(spectra, start):
    for number in range(14):
        spectra.post("calc", f"@sam note {number}")
    room = await start(notifications="all")
    await room.shows("note 13")

    assert room.texts()[0] == "Spectra has 4 earlier messages for you. See `!spectra inbox`."
    assert len(room.texts()) == 11


async def test_a_dead_bridge_is_replaced_and_its_token_and_our_secrets_stay_apart(
    spectra, start, tmp_path, monkeypatch
):
    monkeypatch.setenv("PATCHBAY_SLACK__BOT_TOKEN", "ours")
    room = await start(path=spectra.install(tmp_path / "bin"))
    [first] = runs(tmp_path / "bin")
    psutil.Process(first["pid"]).kill()
    spectra.ask(f"Is {TOKEN}-{first['pid']} yours?")
    await room.shows("secret")
    await room.stop()

    assert TOKEN not in room.texts()[0]
    assert "PATCHBAY_SLACK__BOT_TOKEN" not in first["environment"]
    assert [psutil.pid_exists(run["pid"]) for run in runs(tmp_path / "bin")] == [False, False]


async def test_replicas_hold_one_stream_and_one_without_spectra_makes_way(spectra, start, tmp_path):
    broken = await start(name="broken", path=str(tmp_path / "absent"), connects=False)
    assert "There is no program" in await broken.words("!spectra")
    assert "You are" in await broken.words("!whoami")
    rooms = {}
    for name in ("first", "second"):
        rooms[name] = Room()
        rooms[name].channel = broken.channel
        await start(rooms[name], name=name, path=spectra.install(tmp_path / f"bin-{name}"))
    assert runs(tmp_path / "bin-second") == []

    assert "1 online" in (await rooms["second"].run("!spectra")).text
    assert len(spectra.streams) == 1
    await rooms["first"].stop()
    spectra.ask("Still there?")
    await broken.shows("Still there?")
    await eventually(lambda: len(spectra.streams) == 1)


async def test_a_silent_stream_is_opened_again(spectra, start):
    room = await start(stall_after=0.1)
    spectra.send = lambda _: None
    spectra.ask("Anyone?")
    await room.shows("Anyone?")
    assert spectra.calls.count("GET /events") > 1


async def test_requests_arrive_through_a_stream_that_ends_at_once(spectra, start):
    async def end(_):
        return web.Response(content_type="text/event-stream")

    spectra.instead["GET /events"] = end
    spectra.ask("Anyone?")
    room = await start(connects=False)
    assert (await room.shows("Anyone?")).card.live


async def test_an_outage_is_told_once_and_requests_arrive_even_with_no_stream(spectra, start):
    async def refuse(_):
        return web.json_response({"error": "streams are off"}, status=403)

    spectra.instead["GET /events"] = refuse
    spectra.ask("Anyone?")
    room = await start(warn_after=0, connects=False)
    await room.shows("Anyone?")
    await eventually(lambda: spectra.calls.count("GET /events") > 2)
    await room.drained()

    assert room.texts()[1:] == ["⚠️ News from Spectra is not getting through. Spectra says: streams are off"]


async def test_an_inbox_of_another_shape_is_an_error_and_closes_nothing(spectra, room):
    spectra.ask("Open?")
    await room.shows("Open?")
    spectra.reply_once("GET /inbox", {"waiting": []})
    spectra.emit("something.new")
    await room.shows("Spectra answered `GET /inbox` in an unexpected shape, at `requests`")
    assert len(await room.parts[RequestStore].waiting()) == 1


async def test_a_slow_channel_does_not_delay_a_question(spectra, room):
    await room.card("!spectra follow calc")
    spectra.instead["GET /threads/M1"] = lambda _: asyncio.Future()
    spectra.post("calc", "slow")
    await eventually(lambda: "GET /threads/M1" in spectra.calls)
    spectra.ask("Urgent?")
    assert (await room.shows("Urgent?")).card.live
