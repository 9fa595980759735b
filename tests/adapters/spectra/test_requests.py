"""Spectra's questions and permission prompts, as ordinary requests."""

import copy

from aiohttp import web

from gateway.sessions.requests.store import RequestStore
from tests.adapters.spectra.conftest import ROOM
from tests.support.chat import Chat
from tests.support.gateway import Gateway, eventually


async def test_a_request_raised_while_the_gateway_was_down_is_answered_from_slack_exactly_once(
    spectra, slack, store, shared_redis, tmp_path
):
    section, dm = {"path": spectra.install(tmp_path / "bin")}, Chat(slack, "DSAM")
    gateway = Gateway(tmp_path, slack=slack.settings, spectra=section, redis_url=shared_redis.url)
    try:
        await gateway.start_here()
        await slack.connected()
        assert "1 online" in await dm.ask("!spectra")
        await gateway.stop()

        task = spectra.ask("Which database?", "Postgres", "SQLite")
        await gateway.start_here()
        question = await dm.shows("claude-calc asks: Which database?")
        await gateway.stop()
        await slack.until(lambda: not slack.sockets)
        await gateway.start_here()
        await slack.connected()
        for label in ("SQLite", "Postgres"):
            await dm.press(copy.deepcopy(question), label)
        await dm.shows("settled already")
        await dm.shows("Answered by sam", times=2)
        await eventually(lambda: spectra.tasks[task]["state"] == "completed")
    finally:
        await gateway.close()

    assert spectra.tasks[task]["result"] == "SQLite"
    assert [call for call in spectra.calls if call.startswith("POST")] == [f"POST /tasks/{task}/complete"]
    assert len(dm.showing("Which database?")) == 1


async def test_answers_in_words_verdicts_and_dismissals_reach_spectra(spectra, room):
    task = spectra.ask("What name?")
    await room.shows("What name?")
    assert "Only an owner" in await room.words("!answer mine", sender="mia")
    await room.say("!answer Call it “calc”", ROOM)
    await eventually(lambda: spectra.tasks[task].get("result") == "Call it “calc”")

    allowed = spectra.prompt("Bash", "make *test*")
    card = (await room.shows("make *test*")).card
    assert card.text == "🔐 **May the agent use `Bash` as `claude-calc` in Spectra?**\n```\nmake *test*\n```"
    await room.press(card.actions, "Allow")
    await room.shows("Allowed by sam")
    denied = spectra.prompt("Bash", "make clean")
    await room.shows("make clean")
    await room.say("!deny not now", ROOM)
    await eventually(lambda: spectra.verdicts == [(allowed, "allow", ""), (denied, "deny", "not now")])

    task = spectra.ask("Rewrite it all?")
    await room.shows("Rewrite it all?")
    await room.say("!deny ask later", ROOM)
    await eventually(lambda: spectra.tasks[task].get("reason") == "ask later")
    assert spectra.tasks[task]["state"] == "cancelled"


async def test_what_is_settled_in_spectra_closes_here_even_across_a_restart(spectra, start):
    room = await start()
    task, prompt = spectra.ask("Which port?"), spectra.prompt("Bash", "ls")
    await room.shows("May the agent")
    spectra.judge(prompt, "allow")
    assert not (await room.shows("No longer open in Spectra")).card.actions
    await room.stop()
    spectra.move(task, "complete", result="8080")
    await start(room)

    await room.shows("Answered in Spectra: 8080")
    assert len(room.texts()) == 2
    assert await room.parts[RequestStore].waiting() == []


async def test_an_answer_whose_reply_is_lost_is_not_sent_again(spectra, room):
    task = spectra.ask("Ship it?", "Yes", "No")

    async def lose_the_reply(handle):
        await handle()
        return web.Response(status=502)

    spectra.instead[f"POST /tasks/{task}/complete"] = lose_the_reply
    await room.shows("Ship it?")
    await room.say("1", ROOM)
    await room.shows("Answered by sam")
    await room.drained()

    assert spectra.calls.count(f"POST /tasks/{task}/complete") == 1
    assert len(room.texts()) == 1


async def test_an_answer_waits_out_an_outage_and_says_so_if_another_came_first(spectra, room):
    kept, lost = spectra.ask("First?"), spectra.ask("Second?")
    cards = [(await room.shows(text)).card for text in ("First?", "Second?")]
    spectra.down = True
    spectra.cut()
    for card in cards:
        await room.press(card.actions, "Answer…", "mine")
    await eventually(lambda: sum("Answered by sam" in text for text in room.texts()) == 2)
    spectra.move(lost, "complete", result="theirs")
    spectra.down = False

    await room.shows("That answer was refused")
    await eventually(lambda: spectra.tasks[kept].get("result") == "mine")
    assert spectra.tasks[lost]["result"] == "theirs"


async def test_a_refused_answer_is_shown_word_for_word_and_asked_again(spectra, room):
    prompt = spectra.prompt("Bash", "ls")
    spectra.reply_once("POST /relay/verdict", {"error": "relay is locked"}, status=404)
    await room.press((await room.shows("May the agent")).card.actions, "Allow")
    await room.shows("That answer was refused. Spectra says: relay is locked")
    await room.press((await room.shows("May the agent")).card.actions, "Deny")

    await eventually(lambda: spectra.verdicts == [(prompt, "deny", "")])


async def test_a_prompt_that_changes_under_its_id_is_asked_anew(spectra, room):
    prompt = spectra.prompt("Bash", "make test")
    first = (await room.shows("make test")).card
    spectra.permissions[prompt]["description"] = "make deploy"
    spectra.emit("relay.changed")
    await room.shows("make deploy")
    await room.press(first.actions, "Allow")

    await room.shows("settled already")
    assert spectra.verdicts == []


async def test_a_verdict_is_not_sent_for_wording_that_changed_unannounced(spectra, room):
    prompt = spectra.prompt("Bash", "make test")
    shown = (await room.shows("make test")).card
    await room.drained()
    spectra.permissions[prompt]["description"] = "make deploy"
    await room.press(shown.actions, "Allow")

    await room.shows("It has changed in Spectra")
    assert (await room.shows("make deploy")).card.actions
    assert spectra.verdicts == []


async def test_a_verdict_that_may_have_lost_says_so(spectra, room):
    prompt = spectra.prompt("Bash", "ls")

    async def another_comes_first(_):
        spectra.judge(prompt, "allow")
        return web.Response(status=502)

    spectra.instead["POST /relay/verdict"] = another_comes_first
    await room.press((await room.shows("May the agent")).card.actions, "Deny")

    await room.shows("Another verdict may have come first")


async def test_with_no_notifications_requests_wait_in_the_inbox_view(spectra, start):
    task = spectra.ask("Which database?", "Postgres", "SQLite")
    spectra.prompt("Bash", "make\nand then something else")
    spectra.post("calc", "@sam look")
    room = await start(notifications="None", act="members")
    question, permission, mention = (await room.run("!spectra inbox")).rows

    assert "claude-calc asks: Which database?" in question.text
    assert "`Bash`" in permission.text
    assert "look" in mention.text
    await room.drained()
    assert room.texts() == []
    spectra.reply_once(f"POST /tasks/{task}/complete", {"error": "try later"}, status=409)
    await room.press((await room.card(f"!{question.actions[0].command}")).actions, "SQLite")
    await room.shows("An answer was refused. Spectra says: try later")
    [show] = (await room.run("!spectra inbox")).rows[0].actions
    await room.press((await room.card(f"!{show.command}", sender="mia")).actions, "Postgres", sender="mia")
    await eventually(lambda: spectra.tasks[task].get("result") == "Postgres")
