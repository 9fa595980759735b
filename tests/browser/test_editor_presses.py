"""A press in the editor does what it was meant to, and loses nothing. The agent lives in memory."""

import re

from playwright.async_api import expect

from gateway.contracts.requests import Ask, Option, Question
from tests.support.gateway import eventually
from tests.support.workspace import write

NOTE_WHAT_IT_SAYS = """header => {
  header.said = [];
  new MutationObserver(() => header.said.push(header.textContent)).observe(header, { childList: true });
}"""


async def test_requests_and_queued_words_in_the_panel_and_the_inbox(in_memory, open_editor, tmp_path):
    gateway, memory = in_memory
    write(folder := tmp_path / "app", {"app.py": ""})
    editor = await open_editor(gateway, folder, context=False, notifications="none")
    agent, panel = memory.agent, editor.panel
    await editor.command("Patchbay: Open Session Panel")
    await editor.write_in_panel("wait")
    await eventually(lambda: agent.prompts)

    async def ask(*commands):
        for command in commands:
            agent.ask(Ask(id=command, kind="permission", title="run a command", targets=(command,)))
            await expect(panel.locator(".request.live").last).to_contain_text(command)

    await ask("ls", "rm -rf data")
    allow = panel.get_by_role("button", name="Allow", exact=True)
    await allow.first.click()
    await expect(allow).to_have_count(1)
    await allow.click(force=True)
    await editor.write_in_panel("no")
    await eventually(lambda: agent.decisions[1:])

    await editor.show_only("Inbox")
    await ask("pwd", "rm -rf home")
    await expect(editor.row("rm -rf home")).to_be_visible()
    await editor.act("pwd", "Allow")
    await expect(editor.row("pwd")).to_have_count(0)
    await editor.row("Allow").click()
    await expect(editor.dialog).to_contain_text("rm -rf home")
    await editor.screenshot("moved")
    await editor.button("Cancel", editor.dialog).click()
    await editor.write_in_panel("no")
    await eventually(lambda: agent.decisions[3:])
    assert [id for id, decision in agent.decisions if decision.accepted] == ["ls", "pwd"]

    options = tuple(Option(label=label) for label in ("1", "5", "10"))
    agent.ask(Ask(id="q", kind="question", questions=(Question(text="Which waits?", options=options, multiple=True),)))
    await panel.get_by_role("button", name="10", exact=True).click()
    await editor.row("✓ 10").wait_for()
    await editor.row("Other…").click()
    await editor.enter("Which waits?", "2")
    assert (await eventually(lambda: agent.decisions[4:]))[0][1].answers == (("10", "2"),)

    await editor.write_in_panel("Then tidy up")
    await expect(panel.locator("main")).to_contain_text("Queued")
    await editor.chat("And ship it")
    await expect(panel.get_by_text("Queued")).to_have_count(2)
    await editor.write_in_panel("/stop")
    await expect(panel.locator("textarea")).to_have_value("Then tidy up")
    await editor.screenshot("given-back")
    await panel.locator("textarea").press("Enter")
    await expect(panel.locator(".answer")).to_contain_text("Echo: Then tidy up")
    await editor.close_all()
    await editor.button("Edit and Resend", editor.reply).click()
    await expect(panel.locator("textarea")).to_have_value("And ship it")
    await press_where_a_request_pushed_a_failure_down(editor, memory)
    await panel.locator("header").evaluate(NOTE_WHAT_IT_SAYS)
    await gateway.stop()
    gone = re.compile(r"(went away|check the address|Start a Gateway”)\. Reconnecting…")
    await expect(panel.locator("header")).to_have_text(gone)
    assert "terminated" not in "".join(await panel.locator("header").evaluate("header => header.said"))


async def press_where_a_request_pushed_a_failure_down(editor, memory):
    await editor.write_in_panel("wait and fail")
    await eventually(lambda: "wait and fail" in memory.agent.prompts)
    memory.agent.finish("", state="failed")
    await expect(editor.row("Dismiss")).to_be_visible()
    await memory.host.ask(Ask(id="late", kind="permission", title="wipe it"))
    await editor.row("Allow").click()
    await expect(editor.dialog).to_contain_text("This has just moved here.")
    await editor.button("Cancel", editor.dialog).click()
