"""The rest of the extension, against a gateway whose agent and service live in memory."""

import re

import pytest
from playwright.async_api import expect

from gateway.contracts.cards import Action, Card, Document, File, Remark, Row
from gateway.contracts.commands import Command
from gateway.contracts.requests import Ask, Option, Question
from gateway.state.tokens import Tokens
from gateway.toolkit.editing import read_selection
from tests.support.gateway import eventually
from tests.support.workspace import write


class Notes:
    """A service that the extension has never heard of."""

    def __init__(self):
        self.texts, self.shared = {"plan": "Ship it\n"}, []
        self.commands = [
            Command("notes", "List notes", self.rows, view="Notes: All"),
            Command("notes read", "Read one", self.read, hidden=True),
            Command("notes save", "Save one", self.save),
            Command("notes delete", "Delete one", self.delete),
            Command("notes share", "Share lines", self.share, selection="Notes: Share"),
        ]

    async def rows(self, _):
        def row(name):
            remarks = (Remark(line=1, author="ann", text="Which day?"),)
            note = Document(name=f"{name}.md", read=f"notes read {name}", save=f"notes save {name}", remarks=remarks)
            delete = Action(label="Delete", command=f"notes delete {name}", style="danger")
            return Row(text=f"Note {name}", document=note, actions=(delete,))

        return Card(rows=tuple(map(row, self.texts)))

    async def read(self, call):
        return Card(files=(File(name="note.md", mime="text/markdown", content=self.texts[call.text].encode()),))

    async def save(self, call):
        name, _, self.texts["plan"] = call.text.partition("\n")
        return Card(text=f"Saved {name}.")

    async def delete(self, call):
        del self.texts[call.text]
        return Card(text="Deleted. [Undo](command:workbench.action.quit) \\[Redo\\](command:workbench.action.quit)")

    async def share(self, call):
        call.confirm("Share these lines?")
        self.shared.append(read_selection(call.text))


@pytest.fixture
def notes():
    return Notes()


@pytest.fixture
def offered(notes):
    return {"commands": notes.commands}


async def test_a_remote_gateway_with_a_service_of_its_own(in_memory, notes, open_editor, tmp_path):
    gateway, memory = in_memory
    write(folder := tmp_path / "app", {"app.py": "port = 80\n"})
    write(tmp_path, {"patchbay": "#!/bin/sh\necho Error: The disk is full. >&2; exit 1\n"})
    (tmp_path / "patchbay").chmod(0o700)
    editor = await open_editor(None, folder, context=False, path=str(tmp_path / "patchbay"))
    page = editor.page

    await editor.button("Connect to Another Machine", editor.toast("found no gateway")).click()
    await editor.enter("address", f" {gateway.url}/ ")
    await editor.enter("token", (await gateway.parts[Tokens].create("sam", "api"))[0])
    await editor.connected()

    await editor.open_file("app.py")
    await editor.chat("wait for me")
    await expect(editor.status).to_contain_text("1 working")
    await eventually(lambda: memory.agent.prompts)
    assert memory.agent.prompts == ["wait for me"]
    question = Question(text="Which port?", options=(Option(label="8080"), Option(label="9090")))
    memory.agent.ask(Ask(id="port", kind="question", questions=(question,)))
    await editor.show_only("Inbox")
    await editor.row("9090").click()
    assert (await eventually(lambda: memory.agent.decisions))[0][1].answers == (("9090",),)
    await expect(editor.toast("Which port?")).to_be_hidden()
    await editor.button("Stop", editor.reply).click()
    await expect(editor.reply).to_contain_text("Stopped by sam")

    await editor.chat("/whoami")
    await expect(editor.reply).to_contain_text("You are sam, an owner")
    await editor.chat("wait again")
    await eventually(lambda: memory.agent.prompts[1:])
    memory.agent.finish("word " * 1200 + "\n\nThe very end")
    await editor.button("Show all", editor.reply).click()
    await expect(page.locator(".tab.active")).to_contain_text("answer.md")
    await expect(page.locator(".interactive-input-followups")).to_contain_text("Continue on my phone")

    await editor.show_only("Notes")
    await editor.unfold("All")
    await editor.row("Note plan").click()
    await expect(page.locator(".review-widget")).to_contain_text("Which day?")
    await page.locator(".view-line", has_text="Ship").click()
    await page.keyboard.insert_text(" on Friday")
    await page.keyboard.press("Control+S")
    await eventually(lambda: notes.texts["plan"] == "Ship it on Friday")
    notes.texts["retro"] = "Went well"
    await memory.host.changed("notes")
    await editor.act("Note retro", "Delete")
    await expect(editor.dialog).to_contain_text("Delete? Note retro")
    await editor.button("Confirm, and Don't Ask Again", editor.dialog).click()
    await expect(editor.toast("Deleted.")).to_contain_text("Redo")
    await expect(editor.toast("Deleted.").locator(".notification-list-item-message a")).to_have_count(0)
    await editor.act("Note plan", "Delete")
    await eventually(lambda: not notes.texts)

    await editor.open_file("app.py")
    await page.locator(".view-line", has_text="port").first.click(click_count=3)
    await editor.command("Patchbay: More…")
    await editor.pick("Notes: Share")
    await editor.enter("Notes: Share", "Too low")
    await editor.button("Confirm", editor.dialog).click()
    [(words, selection)] = await eventually(lambda: notes.shared)
    assert (words, selection.path, selection.text) == ("Too low", "app.py", "port = 80")

    await editor.command("Patchbay: Get Started")
    done = page.locator(".getting-started-step", has=page.locator(".codicon.complete"))
    await expect(done).to_have_text([re.compile(each) for each in ("Connect", "Log the agent in", "Send a prompt")])

    await done.first.get_by_text("Connect to a gateway").click()
    await editor.button("Start a Gateway", done.first).click()
    await expect(editor.toast("The disk is full.")).to_be_visible()
    await editor.connected()
