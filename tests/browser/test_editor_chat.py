"""The Chat view and the panel take files, show all of a request, and stop a turn. The agents live in memory."""

import base64
import re

import pytest
from playwright.async_api import expect

from gateway.contracts.requests import Ask, Option, Question
from gateway.contracts.settings import Section
from tests.support.gateway import Gateway, eventually
from tests.support.memory import Memory, MemoryAgent, offering
from tests.support.pictures import PNG
from tests.support.workspace import write

LONG = f"find . -name '*.log' -mtime +30 -print0 | xargs -0 gzip --suffix=.{'z' * 60} && rm -rf THE-END"
PASTE = """(box, content) => {
  const data = new DataTransfer();
  data.items.add(new File([Uint8Array.from(atob(content), (c) => c.charCodeAt(0))], "shot.png", { type: "image/png" }));
  box.dispatchEvent(new ClipboardEvent("paste", { clipboardData: data, bubbles: true, cancelable: true }));
}"""
COPY = """(content) => {
  const picture = new Blob([Uint8Array.from(atob(content), (c) => c.charCodeAt(0))], { type: "image/png" });
  return navigator.clipboard.write([new ClipboardItem({ "image/png": picture })]);
}"""
IS_IN_SIGHT = """(place, words) => {
  const walker = document.createTreeWalker(place, NodeFilter.SHOW_TEXT), range = document.createRange();
  while (walker.nextNode() && !walker.currentNode.data.includes(words));
  const node = walker.currentNode, end = node.data.indexOf(words) + words.length;
  range.setStart(node, end - 1);
  range.setEnd(node, end);
  const { right, top, height } = range.getBoundingClientRect();
  return node.parentElement.contains(document.elementFromPoint(right - 1, top + height / 2));
}"""


@pytest.fixture
async def agents(tmp_path):
    """A gateway, its default agent, and another."""
    memory, other = Memory(), MemoryAgent("other")
    gateway = Gateway(
        tmp_path / "gateway", workspace=str(tmp_path), people={"sam": {"role": "owner"}}, default_agent="memory"
    )
    await gateway.start_here({"memory": (memory.adapter, Section()), **offering(other)})
    yield gateway, memory.agent, other
    await gateway.close()


async def test_files_requests_stops_and_fresh_sessions(agents, open_editor, tmp_path):
    gateway, agent, other = agents
    write(
        folder := tmp_path / "app", {"notes.txt": "Ship on Friday\n", "open.txt": "Mine\n", "AGENTS.md": "Be brief\n"}
    )
    editor = await open_editor(gateway, folder, context=False)
    await editor.page.set_viewport_size({"width": 1280, "height": 1000})
    await editor.show_only("Inbox")
    await attach_in_the_chat(editor, agent)
    await editor.command("Patchbay: Open Session Panel")
    await attach_in_the_panel(editor, agent, folder)
    await editor.chat("wait for me")
    await eventually(lambda: "wait for me" in agent.prompts)
    await deny_a_long_command(editor, agent)
    await answer_two_questions(editor, agent)
    agent.finish("Thank you.")
    await expect(editor.reply).to_contain_text("Thank you.")
    await cancel_at_the_quiet_level(editor, agent)

    await editor.panel.get_by_role("button", name="Actions…").click()
    await editor.pick("New session on Other")
    await expect(editor.panel.locator("article")).to_have_text([re.compile("New session on Other")])
    await editor.write_in_panel("Hello")
    await eventually(lambda: other.prompts)


async def attach_in_the_chat(editor, agent):
    await editor.open_file("notes.txt")
    await editor.command("Chat: Add File to Chat")
    await editor.open_file("open.txt")
    await editor.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    await editor.page.evaluate(COPY, base64.b64encode(PNG).decode())
    await editor.page.locator(".interactive-input-part .monaco-editor").click()
    await editor.page.keyboard.press("Control+V")
    await expect(editor.page.locator(".interactive-input-part")).to_contain_text("Pasted Image")
    await editor.chat("Read these")
    await expect(editor.reply).to_contain_text("Echo: Read these")
    assert agent.files.pop("notes.txt") == b"Ship on Friday\n"
    assert [content[:4] for content in agent.files.values()] == [b"\x89PNG"]
    agent.files.clear()


async def attach_in_the_panel(editor, agent, folder):
    panel = editor.panel
    await expect(panel.locator("header strong")).to_be_visible()
    async with editor.page.expect_file_chooser() as choosing:
        await panel.get_by_role("button", name="Attach…").click()
    await (await choosing.value).set_files([folder / "notes.txt", folder / "open.txt"])
    await panel.get_by_role("button", name="Remove open.txt").click()
    await panel.locator("textarea").evaluate(PASTE, base64.b64encode(PNG).decode())
    await expect(panel.locator("aside button")).to_have_text(["notes.txt ×", "shot.png ×"])
    await editor.screenshot("attached")
    await editor.write_in_panel("And these")
    await expect(panel.locator(".answer").last).to_contain_text("Echo: And these")
    assert agent.files == {"notes.txt": b"Ship on Friday\n", "shot.png": PNG}
    await expect(panel.locator("aside button")).to_have_count(0)


async def deny_a_long_command(editor, agent):
    agent.ask(Ask(id="long", kind="permission", title="run a command", targets=(LONG,)))
    inbox, toast = editor.page.locator(".part.sidebar"), editor.toast("THE-END")
    for place in (editor.reply, editor.panel.locator(".request"), inbox, toast):
        await expect(place).to_contain_text("THE-END")
        await eventually(lambda place=place: place.evaluate(IS_IN_SIGHT, "THE-END"))
    await editor.screenshot("long-command")
    await editor.button("Deny", toast).click()
    assert not (await eventually(lambda: agent.decisions))[0][1].accepted
    await expect(editor.dialog).to_have_count(0)


async def answer_two_questions(editor, agent):
    asked = {"Which port?": ("80", "8080"), "Which host?": ("here", "there")}
    questions = [Question(text=text, options=tuple(Option(label=it) for it in each)) for text, each in asked.items()]
    agent.ask(Ask(id="two", kind="question", questions=tuple(questions)))
    await editor.panel.get_by_role("button", name="8080").click()
    await expect(editor.row("Which host?")).to_be_visible()
    await expect(editor.button("there", editor.reply)).to_be_visible()
    await expect(editor.toast("Which port?")).to_be_hidden()
    await expect(editor.button("there", editor.toast("Which host?"))).to_be_visible()
    await editor.screenshot("second-question")
    await editor.panel.get_by_role("button", name="there").click()
    assert (await eventually(lambda: agent.decisions[1:]))[0][1].answers == (("8080",), ("there",))


async def cancel_at_the_quiet_level(editor, agent):
    await editor.chat("/level quiet")
    await expect(editor.reply).to_contain_text("The level is now quiet")
    await editor.chat("wait quietly")
    await eventually(lambda: "wait quietly" in agent.prompts)
    await expect(editor.button("Stop", editor.reply)).to_be_visible()
    await expect(editor.panel.get_by_role("button", name="Stop")).to_be_visible()
    # VS Code shows its own button only while the box is empty.
    await editor.page.locator(".interactive-input-part .monaco-editor").click()
    await editor.page.keyboard.press("Control+A")
    await editor.page.keyboard.press("Delete")
    await editor.page.locator('.interactive-input-part [aria-label^="Cancel"]').click()
    await expect(editor.panel.locator("main")).to_contain_text("Stopped by sam")
