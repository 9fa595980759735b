"""A builder's changes as documents, with real git and OpenCode."""

import pytest

from tests.support.workspace import commit, write


@pytest.fixture
def workspace(site):
    return site.root


async def test_changes_are_read_and_selections_are_sent(gateway, site, connect):
    editor = await connect(gateway)
    await editor.ask("editor", "!builder start 12 --idle")
    repo = site.builders / "0012-slack-gateway/ai-dev"
    commit(repo, {"read me.md": "Größe\n"})
    write(repo, {"build/.env": "ignored\n", "build/out.log": "ignored\n"})
    (repo / "README.md").unlink()
    (repo / "link").symlink_to(site.list)

    async def content(command):
        return (await editor.read(command)).files[0].content.decode()

    [builder] = (await editor.read("builders")).rows
    documents = [row.document for row in (await editor.read(builder.more)).rows]
    assert {each.name: (await content(each.before), await content(each.read)) for each in documents} == {
        "ai-dev/README.md": ("# ai-dev\n", ""),
        "ai-dev/link": ("", str(site.list)),
        "ai-dev/read me.md": ("", "Größe\n"),
    }
    assert await content("side 12 new ai-dev/build/out.log") == ""
    assert "secret" in await editor.read("side 12 new ai-dev/build/.env")
    assert "inside its folder" in await editor.read("side 12 new ../../.ai/projectlist.md")
    assert "Add a comment" in (await editor.ask("editor", "!feedback 12 looks fine")).text

    selection = "```python app.py:3-3\nport = 80\n```"
    assert "port = 80" in (await editor.ask("editor", f"!builder send Raise this\n{selection}")).text
    added = await editor.ask("editor", f"!project new Ports\n{selection}")
    assert "**0016 Ports**" in added.text
    assert "port = 80" in (site.root / added.text.split("`")[1]).read_text()
    spec = next(row for row in (await editor.read("projects")).rows if "Rate limits" in row.text).document
    assert "Ten a second." in await content(spec.read)
