"""No page of the dashboard is a dead end, and nothing that is typed or attached there is lost."""

import re

import pytest
from playwright.async_api import expect

from gateway.contracts.cards import Card, Row
from gateway.contracts.requests import Ask, Question
from tests.browser.test_dashboard import BUILDER, link_for
from tests.browser.test_dashboard_presses import desk  # noqa: F401
from tests.support.browser_dashboard import PHONE
from tests.support.gateway import eventually
from tests.support.memory import MemoryAgent
from tests.support.model import bash, script

NAME, NOTES = "nötes, 1.txt", b"\xff\xfe?>~ one\n"
PASTE = """box => {
  const clipboardData = new DataTransfer();
  clipboardData.items.add(new File(["two"], "pasted.txt"));
  box.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
}"""


@pytest.fixture
def workspace(site):
    return site.root


async def test_a_queued_prompt_is_cancelled_and_unfinished_work_goes_on(desk, in_memory):  # noqa: F811
    agent, page = in_memory[1].agent, desk.page
    await desk.say("Not this after all")
    await desk.go("Now")
    await desk.section("Sessions").get_by_role("link").click()
    await desk.button("Cancel").click()
    await expect(desk.main.locator(".turn")).to_have_count(1)
    agent.finish("", state="unfinished")
    await expect(page).to_have_title(re.compile(r"^\(1\)"))
    await desk.main.get_by_role("button", name="Continue").click()
    await expect(desk.main.locator(".answer")).to_contain_text("Echo: ")

    await desk.button("Prompt…").click()
    await desk.dialog.get_by_role("textbox").fill("wait again")
    await page.keyboard.press("Enter")
    await eventually(lambda: "wait again" in agent.prompts)
    agent.finish("", state="failed")
    await desk.go("Now")
    await expect(desk.need("failed").get_by_role("button", name="Continue")).to_be_visible()
    await desk.look("failed")
    await desk.need("failed").get_by_role("button", name="Dismiss").click()
    await expect(desk.main).to_contain_text("Nothing needs you.")
    assert "Not this after all" not in agent.prompts


async def test_a_dialog_keeps_the_words_that_are_refused(desk, in_memory):  # noqa: F811
    agent, box, words = in_memory[1].agent, desk.dialog.get_by_role("textbox"), "A long,\ncareful answer"
    agent.ask(Ask(id="q", kind="question", questions=(Question(text="Which name?"),)))
    await desk.go("Now")
    await desk.button("Answer…").click()
    await box.fill(words)
    await desk.page.keyboard.press("Escape")
    await desk.button("Answer…").click()
    await expect(box).to_have_value(words)

    # The gateway stores the answer, and only then finds that its question has gone.
    agent.finish("I chose one myself.")
    await expect(desk.page).to_have_title("Now · Patchbay")
    await desk.button("Send").click()
    await expect(desk.dialog.get_by_role("alert")).to_contain_text("settled already")
    await expect(box).to_have_value(words)
    await expect(desk.page.locator(".toast .error")).to_have_count(0)
    await desk.look("refused")

    await in_memory[0].stop()
    await desk.button("Send").click()
    await expect(desk.dialog.get_by_role("alert")).to_contain_text("cannot be reached")
    await expect(box).to_have_value(words)


async def test_a_phone_shows_one_toast_and_folds_it(desk, in_memory):  # noqa: F811
    agent, page = in_memory[1].agent, desk.page
    await desk.say("wait for the next")
    await desk.go("Cost")
    await page.set_viewport_size(PHONE)
    agent.finish("A long answer.\n\n" * 40)
    await eventually(lambda: agent.prompts[1:])
    agent.ask(Ask(id="1", kind="permission", title="run a command", targets=("make deploy " * 30,)))
    await expect(desk.replies).to_contain_text("make deploy")
    assert (await desk.replies.bounding_box())["height"] < PHONE["height"] / 8
    await expect(desk.button("Allow")).to_be_hidden()
    await desk.button("More").click()
    await expect(desk.replies.get_by_text("make deploy")).to_be_visible()
    assert (await desk.replies.bounding_box())["height"] < PHONE["height"] / 2
    await desk.button("Allow").click()
    await eventually(lambda: agent.decisions)


@pytest.mark.parametrize("offered", [{"agents": [MemoryAgent("other")]}])
async def test_files_go_with_a_prompt_to_the_agent_that_is_chosen(in_memory, offered, open_dashboard, tmp_path):
    gateway, [other] = in_memory[0], offered["agents"]
    desk = await open_dashboard(await link_for(gateway, "--print"))  # noqa: F811
    await desk.sign_in()
    await desk.go("Chat")
    await desk.button("New session…").click()
    await desk.attach(tmp_path / NAME, NOTES)
    await desk.attach(tmp_path / "film.bin", bytes(11 * 2**20))
    await desk.look("attached")
    await desk.button("New session on Other").click()
    await expect(desk.main).to_contain_text("New session on Other in")

    await desk.say("Read these")
    await expect(desk.replies).to_contain_text("film.bin is over the 10 MB limit")
    await expect(desk.page.get_by_role("textbox")).to_have_value("Read these")
    await desk.button("Remove film.bin").click()
    await desk.page.get_by_role("textbox").evaluate(PASTE)
    await desk.button("Send").click()
    await expect(desk.main.locator(".answer")).to_contain_text("Echo: Read these")
    assert other.files == {NAME: NOTES, "pasted.txt": b"two"}
    await expect(desk.page.get_by_label("Attached files")).to_have_count(0)


async def test_a_project_is_read_and_started_on_the_board_and_a_turn_is_undone(gateway, site, open_dashboard):
    (site.root / ".ai/projects/ai-dev/gateway/plan.md").write_text("First the socket.\n")
    desk = await open_dashboard(await link_for(gateway, "--print"))  # noqa: F811
    await desk.sign_in()
    await desk.go("Projects")
    await desk.main.get_by_role("button", name=re.compile("^0012 Slack gateway")).click()
    for kind in ("Spec", "Plan"):
        await desk.main.get_by_role("button", name=re.compile(f"^{kind} ")).click()
    await expect(desk.main.locator(".paper")).to_have_text(["Gateway", "First the socket."])
    await desk.look("project")
    await desk.row("0012 Slack gateway").get_by_role("button", name="Start", exact=True).click()
    await desk.main.get_by_role("link", name=f"Builder {BUILDER}").click()

    made = site.builders / BUILDER / "ai-dev/made.txt"
    await desk.button("Prompt…").click()
    await desk.dialog.get_by_role("textbox").fill(
        script({"tools": [bash("seq 3 >ai-dev/made.txt")]}, {"text": "Made."})
    )
    await desk.button("Send").click()
    await desk.button("Undo…").click()
    await expect(desk.replies).to_contain_text("made.txt")
    await desk.look("undo")
    assert made.exists()
    await desk.replies.get_by_role("button", name="Confirm").click()
    await desk.main.get_by_role("button", name="Put it back…").click()
    assert not made.exists()
    await desk.replies.get_by_role("button", name="Confirm").click()
    await eventually(made.exists)


async def test_now_says_how_many_pull_requests_it_leaves_out(desk):  # noqa: F811
    rest = Card(rows=(Row(text="and 2 more requests"), Row(text="and 3 more pull requests")))
    await desk.page.route("**/card?command=needs", lambda route: route.fulfill(body=rest.to_json()))
    await desk.page.reload()
    await desk.go("Now")
    await expect(desk.section("Needs you")).to_contain_text("and 3 more pull requests")
    await expect(desk.section("Needs you")).not_to_contain_text("and 2 more requests")  # they are all drawn whole
