"""What the dashboard and the editor show of the workspace is what is there. Real gateway, OpenCode and git."""

import re

import pytest
from playwright.async_api import expect

from tests.browser.test_dashboard import BUILDER, link_for
from tests.support.workspace import LIST, commit, git, write

ODD_NAME = 'größe "1".txt'


@pytest.fixture
def workspace(site):
    return site.root


async def test_changes_apply_and_an_approval_is_for_what_was_read(gateway, site, open_dashboard, tmp_path):
    commit(source := site.repos / "ai-dev", {"ends.txt": "one\ntwo\n"})
    git(source, "push")
    desk = await open_dashboard(await link_for(gateway, "--print"))
    page = desk.page
    await desk.sign_in()
    await desk.go("Chat")
    await desk.say("!builder start 12 --idle")
    await expect(desk.main.locator(".notice", has_text=BUILDER)).to_be_visible()
    await desk.say("!to 12 by name")
    await expect(desk.main.locator(".answer")).to_contain_text("Echo: by name")
    await expect(page.get_by_label(f"Reply to {BUILDER}")).to_be_checked()
    await desk.look("reply")
    await desk.say("beneath its answer")
    await expect(desk.main.locator(".answer").last).to_contain_text(re.compile(f"{BUILDER}.*beneath its answer"))

    edits = {"ai-dev/ends.txt": "one\r\ntwo\r\n", f"ai-dev/{ODD_NAME}": "no last line end", "notes.txt": "Outside\n"}
    write(site.builders / BUILDER, edits)
    await desk.go("Now")
    await desk.main.get_by_role("link", name=BUILDER).click()
    await desk.section("Changes").get_by_role("button").click()
    for name, added in {"ends.txt": "+one‹CR›", ODD_NAME: "+no last line end", "notes.txt": "+Outside"}.items():
        await desk.row(name).get_by_role("button").first.click()
        await expect(desk.row(name).locator("ins").first).to_have_text(added)
    await desk.look("changes")
    for name in ("ends.txt", ODD_NAME):
        async with page.expect_download() as download:
            await desk.row(name).get_by_role("button", name="Download").click()
        await (await download.value).save_as(patch := tmp_path / "change.diff")
        git(source, "apply", patch)
        assert (source / name).read_bytes() == edits[f"ai-dev/{name}"].encode()

    await desk.go("Projects")
    await desk.main.get_by_role("button", name=re.compile("^0015 Rate limits")).click()
    await desk.main.get_by_role("button", name=re.compile("^Spec")).click()
    await expect(desk.main).to_contain_text("Ten a second.")
    write(site.root, {".ai/projects/ai-dev/limits/spec.md": "# Rate limits\n\nNone at all.\n"})
    await desk.act("0015 Rate limits", "Mark as specified")
    await expect(desk.replies).to_contain_text(re.compile("nothing was approved.*None at all"))
    assert "status: conceived" in site.list.read_text()
    await desk.look("changed-spec")
    await desk.button("Approve").click()
    await expect(desk.replies).to_contain_text("is now specified")


async def test_the_editor_reaches_every_project(gateway, site, open_editor):
    more = "".join(f'  - id: "{n:04}"\n    title: "Idea {n}"\n    status: conceived\n' for n in range(100, 123))
    site.list.write_text(LIST.removesuffix("```\n") + more + "```\n")
    editor = await open_editor(gateway, site.root)
    await editor.page.set_viewport_size({"width": 1280, "height": 1000})
    await editor.show_only("Projects")
    await editor.unfold("and 2 more")
    await expect(editor.page.locator(".part.sidebar").get_by_role("treeitem").filter(has_text="Idea")).to_have_count(23)
    await expect(editor.row("Rate limits")).to_be_visible()
