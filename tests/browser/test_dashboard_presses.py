"""A press in the dashboard does what it was meant to, and loses nothing. The agent lives in memory."""

import asyncio

import pytest
from playwright.async_api import expect

from gateway.contracts.channel import Channels
from gateway.contracts.requests import Ask, Option, Question
from tests.browser.test_dashboard import link_for
from tests.support.gateway import eventually


@pytest.fixture
async def desk(in_memory, open_dashboard):
    """On the Chat page, with a turn that goes on."""
    gateway, memory = in_memory
    desk = await open_dashboard(await link_for(gateway, "--print"))
    await desk.sign_in()
    await desk.go("Chat")
    await desk.say("wait")
    await eventually(lambda: memory.agent.prompts)
    return desk


async def test_other_sends_its_words_beside_the_ticked_options(desk, in_memory):
    agent, options = in_memory[1].agent, tuple(Option(label=label) for label in ("1", "5", "10"))
    agent.ask(Ask(id="q", kind="question", questions=(Question(text="Which waits?", options=options, multiple=True),)))
    await desk.go("Now")
    await desk.button("10").click()
    await expect(desk.button("✓ 10")).to_be_visible()
    await desk.button("Other…").click()
    await desk.dialog.get_by_role("textbox").fill("2")
    await desk.page.keyboard.press("Enter")
    [(_, decision)] = await eventually(lambda: agent.decisions)
    assert decision.answers == (("10", "2"),)


async def test_a_request_that_slides_under_the_pointer_takes_no_click(desk, in_memory):
    agent = in_memory[1].agent
    await desk.go("Now")
    for count, command in enumerate(("ls", "rm -rf data"), 1):
        agent.ask(Ask(id=command, kind="permission", title="run a command", targets=(command,)))
        await expect(desk.button("Allow")).to_have_count(count)
    await click_twice(desk.page, desk.button("Allow"))
    await desk.look("moved")
    await desk.button("Deny").click()
    await eventually(lambda: agent.decisions[1:])
    assert [(id, decision.accepted) for id, decision in agent.decisions] == [("ls", True), ("rm -rf data", False)]


async def click_twice(page, buttons):
    """As a slow double click does: the second comes once another button has taken the first one's place."""
    await expect(buttons.first).to_be_enabled()
    aimed = await buttons.first.bounding_box()
    await page.mouse.click(aimed["x"] + 9, aimed["y"] + 9)
    await page.wait_for_function("() => document.querySelectorAll('[data-answers]').length === 1")
    await page.mouse.click(aimed["x"] + 9, aimed["y"] + 9)
    assert await buttons.bounding_box() == aimed


@pytest.mark.parametrize("late", ["tidy", "ship"])
async def test_stop_gives_back_what_was_queued(desk, in_memory, monkeypatch, late):
    """Each comes back as an edit of its own, and those keep no order."""
    channel, go_on = in_memory[0].parts[Channels]["api"], asyncio.Event()
    edit = channel.edit

    async def one_is_late(ref, message):
        if late in message.card.text:
            await go_on.wait()
        await edit(ref, message)

    monkeypatch.setattr(channel, "edit", one_is_late)
    agent, box = in_memory[1].agent, desk.page.get_by_role("textbox")
    first, second = "Then *tidy* up\nthe <logs>", "And ship it"
    for text in (first, second):
        await desk.say(text)
    await expect(desk.main.get_by_text("Queued")).to_have_count(2)
    await desk.say("!stop")
    await expect(desk.main.locator(".error pre")).to_have_text([second if late in first else first])
    go_on.set()
    await expect(desk.main.locator(".error pre")).to_have_text([first, second])
    await expect(box).to_have_value(first)
    await desk.look("given-back")
    await box.press("Enter")
    await expect(desk.main.locator(".answer")).to_contain_text("Echo: Then tidy up")

    await desk.page.reload()
    await desk.button("Edit and resend").last.click()
    await expect(box).to_be_focused()
    await desk.page.keyboard.press("Enter")
    await eventually(lambda: agent.prompts == ["wait", first, second])


async def test_a_prompt_that_is_dropped_on_another_page_is_offered_there(desk, in_memory):
    await desk.say("And ship it")
    await expect(desk.main).to_contain_text("Queued")
    await desk.go("Now")
    await desk.section("Sessions").get_by_role("link").click()
    await desk.button("Stop").first.click()
    await expect(desk.replies).to_contain_text("And ship it")
    await desk.look("dropped")
    await desk.button("Edit and resend").click()
    await expect(desk.page.get_by_role("textbox")).to_have_value("And ship it")
