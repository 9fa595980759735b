"""What a person can do with a thumb, on either transport."""

import asyncio
from dataclasses import replace

from gateway.contracts.cards import File
from gateway.contracts.requests import Ask, Option, Question
from tests.adapters.whatsapp.bay import REMOVE
from tests.support.gateway import eventually
from tests.support.whatsapp import STRANGER, VIC

QUESTIONS = Ask(
    id="questions",
    kind="question",
    questions=(
        Question(text="Which database?", options=(Option(label="SQLite"), Option(label="Postgres"))),
        Question(text="Which checks?", options=(Option(label="lint"), Option(label="types")), multiple=True),
    ),
)


async def test_yes_answers_the_latest_request_and_a_quote_an_earlier_one(start, phones):
    bay = await start(phones)
    await bay.busy(phones)
    first = await bay.asking(phones)
    await bay.asking(phones, REMOVE.but(id="push", targets=("git push",)))

    await phones.say("Yes")
    await phones.say("no", quote=first)
    await eventually(lambda: len(bay.agent.decisions) == 2)

    assert {id: decision.accepted for id, decision in bay.agent.decisions} == {"push": True, "remove": False}
    assert bay.agent.prompts == ["wait"]


async def test_numbers_answer_one_question_after_another(start, phones):
    bay = await start(phones)
    await bay.busy(phones)
    await bay.asking(phones, QUESTIONS, "❓ (1/2) *Which database?*")

    await phones.say("2")
    await phones.shows("❓ (2/2) *Which checks?*")
    await phones.say("1, 2")

    assert (await bay.decision()).answers == (("Postgres",), ("lint", "types"))


async def test_only_a_thumb_on_an_open_permission_does_anything(start, phones):
    bay = await start(phones)
    await bay.busy(phones)
    question = await bay.asking(phones, QUESTIONS, "Which database?")
    request = await bay.asking(phones)
    for post, emoji in ((phones.posts()[0], "👍"), (question, "👍"), (request, "❤️"), (request, "")):
        await phones.react(post, emoji)
    await phones.react(request, "👍", STRANGER)
    await bay.caught_up(phones)
    assert bay.agent.decisions == []

    await phones.react(request, "👎")
    assert not (await bay.decision()).accepted
    await phones.react(request, "👍")
    await bay.caught_up(phones)

    assert len(bay.agent.decisions) == 1
    assert not phones.showing("Queued") and not phones.showing("settled already")


async def test_a_viewer_cannot_prompt_and_a_stranger_gets_nothing(start, phones):
    bay = await start(phones)
    await phones.say("hello", STRANGER)
    await phones.say("hello", VIC)
    await phones.shows("you are a viewer", VIC)

    assert phones.posts(STRANGER) == bay.agent.prompts == []


async def test_a_long_answer_and_a_long_diff_come_as_documents(start, phones):
    bay = await start(phones)
    await bay.busy(phones)
    diff, answer = "+ added line\n" * 300, "A **long** answer. " * 400
    await bay.asking(phones, REMOVE.but(title="edit a file", diff=diff))
    await phones.say("yes")
    assert (await bay.decision()).accepted
    bay.agent.finish(answer)
    await eventually(lambda: len([post for post in phones.posts() if post.file]) == 2)

    files = [post.file for post in phones.posts() if post.file]
    assert files == [("change.diff", diff.encode()), ("answer.md", answer.encode())]
    assert phones.showing("A *long* answer.") and phones.showing("_The whole answer is attached._")


async def test_an_image_reaches_the_agent_with_its_caption(start, phones):
    bay, taken = await start(phones), []
    bay.agent.accept = lambda file: taken.append(file) or file
    await phones.say("why is this red?", file=File(name="", mime="image/jpeg", content=b"\xff\xd8\xff\x00"))
    await phones.shows("Echo: why is this red?")

    assert taken == [File(name="image.jpeg", mime="image/jpeg", content=b"\xff\xd8\xff\x00")]


async def test_a_prompt_from_days_ago_asks_before_it_runs(start, phones):
    bay = await start(phones)
    await bay.caught_up(phones)
    for text, answer in (("deploy", "no"), ("tidy up", "yes")):
        await phones.say(text, ago=3.5 * 86400)
        await phones.shows(f"This was written 3d ago. Run it now?\n\n> {text}")
        assert bay.agent.prompts == []
        await phones.say(answer)
        await bay.drained()
    await phones.shows("Echo: tidy up")

    assert bay.agent.prompts == ["tidy up"]


async def test_a_yes_written_before_the_request_does_not_answer_it(start, phones):
    bay = await start(phones)
    await bay.busy(phones)
    await bay.asking(phones)
    await phones.say("yes", ago=600)
    await phones.shows("The agent is waiting for an answer first")

    assert bay.agent.decisions == []


async def test_what_cannot_be_edited_in_is_posted_only_if_it_is_news(start, phones):
    bay = await start(phones)
    await bay.busy(phones)
    await bay.asking(phones)
    await phones.say("and then this")
    await phones.shows("Queued behind 1 prompt")
    bay.agent.steer = lambda *_: asyncio.sleep(0)
    await phones.say("!steer use tabs")
    await phones.shows("↪️ Passed on.")
    await bay.drained()
    bay.whatsapp.abilities = replace(bay.whatsapp.abilities, edit_window=0)

    await phones.say("!stop")
    await phones.shows("⏹ Stopped by sam")
    await phones.shows("⏹ Dropped by sam before it ran.")
    await phones.shows("⌛ No longer needed")
    await bay.drained()

    assert [text for text in phones.texts() if text.startswith("⏹ Stopped ·")] == []
    assert len(phones.showing("Dropped by sam")) == len(phones.showing("No longer needed")) == 1
