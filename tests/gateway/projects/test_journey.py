"""The owner's day by thumb: from an idea to a builder whose false "tests pass" is caught, undone and put right."""

import base64
import io
import json
import re
import zipfile

import pytest

from tests.adapters.whatsapp.conftest import cloud, device  # noqa: F401
from tests.support.gateway import eventually
from tests.support.model import bash, script
from tests.support.opencode import offline_environment
from tests.support.thumbs import InSlack, OnBusinessNumber, OnLinkedDevice
from tests.support.workspace import commit, git, write

KEY = "k9Xw2mQ7pL4vZ8rT1nB6"
PICTURE = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)
PACKAGE = {"name": "shop", "version": "1.0.0", "dependencies": {"cents": "file:vendor/cents"}}
LOCK = {
    "": PACKAGE,
    "node_modules/cents": {"resolved": "vendor/cents", "link": True},
    "vendor/cents": {"version": "1.0.0"},
}
SHOP = {
    ".gitignore": "node_modules/\n.env\n",
    ".worktreeinclude": ".env\n",
    ".npmrc": "offline=true\naudit=false\nfund=false\nupdate-notifier=false\n",
    "package.json": json.dumps(PACKAGE | {"scripts": {"test": "node --test"}}),
    "package-lock.json": json.dumps({"name": "shop", "lockfileVersion": 3, "packages": LOCK}),
    "vendor/cents/package.json": '{"name": "cents", "version": "1.0.0"}',
    "vendor/cents/index.js": "module.exports = (dollars) => Math.round(dollars * 100)\n",
    "total.js": "module.exports = (price) => require('cents')(price)\n",
    "total.test.js": """\
const key = require('fs').readFileSync('.env', 'utf8').trim()
require('node:test')('a price without a coupon stays', () => {
  require('node:assert').equal(require('./total')(10), 1000, `charged wrongly with ${key}`)
})
""",
}


def put(path, text):
    return ["write", {"filePath": path, "content": text}]


def agent(prompt):
    """It drafts what it is asked to. As a builder it breaks the test, and says that it passes."""
    if asked := re.match(r"Write the (spec|plan) of project \d+ to (\S+)", prompt):
        text = {"spec": "# Coupons\n\nA coupon takes 10% off.\n", "plan": "1. Change total.js\n\nRepositories: web\n"}
        return [{"tools": [put(asked[2], text[asked[1]])]}, {"text": "Drafted."}]
    work = put("web/total.js", "module.exports = (price) => require('cents')(price * 0.9)\n")
    picture = bash(f"echo {base64.b64encode(PICTURE).decode()} | base64 -d >web/cart.png")
    saved = bash("cd web && git commit -qam 'Add coupons'")
    return [{"tools": [work, picture]}, {"tools": [saved]}, {"text": "All tests pass.\n\n![The cart](web/cart.png)"}]


def zipped(name, text):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr(name, text)
    return content.getvalue()


@pytest.fixture(params=["Slack", "business number", "linked device"])
async def phone(request, make_gateway, slack, cloud, device, site, model, opencode, monkeypatch, tmp_path):  # noqa: F811
    """Slack's gateway starts OpenCode in the sandbox, and the others attach to one."""
    commit(site.repos / "web", SHOP)
    git(site.repos / "web", "push")
    write(site.repos / "web", {".env": f"PAYMENTS_KEY={KEY}\n"})
    monkeypatch.setattr(model, "_default", agent)
    settings = {"repos": {"web": {"setup": "npm ci", "check": "npm test"}}}
    if request.param == "Slack":
        phone = InSlack(slack)
        settings |= {"environment": offline_environment(tmp_path / "home", model.url), "opencode": {}}
    elif request.param == "business number":
        phone = OnBusinessNumber(cloud)
    else:
        phone = OnLinkedDevice(device)
    phone.gateway = await phone.start(make_gateway, **settings)
    return phone


async def test_from_an_idea_to_a_passing_check(phone, site):
    await phone.say("!idea Coupons")
    spec = await phone.sees("A coupon takes 10% off.")
    [path] = site.root.glob(".ai/**/0016-spec.md")
    amended = script({"tools": [put(str(path), "# Coupons\n\nOnly with a code.\n")]}, {"text": "Changed."})
    await phone.say(f"not for everyone {amended}", reply_to=spec)
    spec = await phone.sees("Only with a code.")
    assert "approve spec @" not in spec.text
    await phone.tap(spec, "Approve")
    await phone.tap(await phone.sees("Change total.js"), "Approve")
    await phone.tap(await phone.sees("planned"), "Start")
    assert (phone.typed, phone.taps) == (2, 3)

    await phone.sees("All tests pass.")
    await eventually(lambda: PICTURE in phone.files)
    await phone.sees("charged wrongly with")
    web = site.builders / "0016-coupons" / "web"

    await phone.say("!undo 16")
    await phone.tap(await phone.sees("Undo "), "Confirm")
    await phone.sees("!redo")
    assert git(web, "log", "--format=%s", "origin/main..") == git(web, "status", "--short") == ""

    before = len(phone.posts)
    right = zipped("total.js", "module.exports = (price, off = 0) => require('cents')(price * (1 - off))\n")
    unpack = script({"tools": [bash("python3 -m zipfile -e $(find . -name fix.zip) web")]}, {"text": "Unpacked."})
    await phone.say(f"!to 16 use this {unpack}", file=("fix.zip", right))
    await phone.sees("Unpacked.")
    terminal = await phone.gateway.terminal()
    await terminal.send("!check 16")
    await eventually(lambda: any("The check passed" in card.text for card in terminal.cards()))
    if has_no_footer := isinstance(phone, OnBusinessNumber):  # so the end of the failure is a message
        await phone.sees("The check passed")
    else:
        assert "Unpacked." in (await phone.sees("✓ check passed")).text
    await phone.say("!builders")
    listed = await phone.sees("builder/0016-coupons")
    assert "✓ check passed" in listed.text
    assert phone.posts.index(listed) - before == 2 + has_no_footer
    assert not phone.showing(KEY)
    assert not any(KEY.encode() in file for file in phone.files)
