"""Reading a builder's changes and a project's spec in the dashboard, and acting on exactly what was read."""

import pytest
from playwright.async_api import expect

from tests.browser.test_dashboard import BUILDER, http, link_for  # noqa: F401
from tests.support.workspace import git, write


@pytest.fixture
def workspace(site):
    return site.root


async def test_a_patch_applies_and_a_changed_spec_is_not_approved(make_gateway, site, http, open_dashboard, tmp_path):  # noqa: F811
    gateway = await make_gateway(http=http).start_here()
    await (await gateway.terminal()).ask("!builder start 12 --idle")
    (site.builders / BUILDER / "ai-dev/README.md").write_bytes(b"# ai-dev\r\n")
    write(site.builders / BUILDER, {"notes.md": "beside\n"})
    desk = await open_dashboard(await link_for(gateway, "--print"))
    await desk.sign_in()
    await desk.main.get_by_role("link", name=BUILDER).click()
    changes = desk.section("Changes")
    await changes.get_by_role("button").click()
    await expect(changes).to_contain_text("notes.md")
    await changes.get_by_role("button", name="README.md").click()
    await expect(changes).to_contain_text("Only its line ends changed")
    async with desk.page.expect_download() as downloading:
        await changes.get_by_role("button", name="Download").click()
    await (await downloading.value).save_as(tmp_path / "patch")
    git(site.repos / "ai-dev", "apply", tmp_path / "patch")
    assert (site.repos / "ai-dev/README.md").read_bytes() == b"# ai-dev\r\n"

    await desk.go("Projects")
    await desk.main.get_by_role("button", name="Rate limits").first.click()
    await desk.main.get_by_role("button", name="spec.md").click()
    await expect(desk.main).to_contain_text("Ten a second.")
    write(site.root, {".ai/projects/ai-dev/limits/spec.md": "No limit at all."})
    await desk.act("0015 Rate limits", "Mark as specified")
    await expect(desk.page.get_by_text("nothing was approved")).to_be_visible()
    await expect(desk.page.get_by_text("No limit at all.").first).to_be_visible()
    assert "status: conceived" in site.list.read_text()
    await desk.look("changed-spec")
    await desk.button("Approve").click()
    await expect(desk.page.get_by_text("is now specified")).to_be_visible()
