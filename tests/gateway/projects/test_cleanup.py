"""What becomes of the files that git does not hold."""

import os

import pytest

from gateway.contracts.errors import Refused
from tests.gateway.projects.test_builders import TASKFILE, TASKS
from tests.gateway.projects.test_scripts import KEPT, NAME, make
from tests.support.gateway import eventually, words
from tests.support.workspace import commit, git, write

TAG = "Signature: 8a477f597d28d172789f06886806bc55\n"
DUMP = "cp .builders/{{.DIR}}/ai-dev/build/.env .builders/{{.DIR}}/dump.sql && rm -rf .builders/{{.DIR}}/ai-dev"


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


async def test_all_that_cannot_be_rebuilt_is_set_aside(ops, site):
    folder = site.builders / NAME
    await make(ops, "web")
    web = folder / "web"
    for name in ("lib", "unopened"):
        git(web, "-c", "protocol.file.allow=always", "submodule", "add", site.remotes / "ai-dev.git", name)
    commit(web, {".gitignore": "build/\n*.sqlite\n*.pyc\nnode_modules\ntarget\nenv\n.venv\n", "local.ini": "shared"})
    git(web, "submodule", "deinit", "--force", "unopened")
    git(web, "update-index", "--skip-worktree", "local.ini")
    git(web, "clone", site.remotes / "web.git", "build/a clone")
    odd = ["-rf", "two\nlines", 'a "b"\t\\c', "é *", " ", os.fsdecode(b"\xff")]
    kept = {f"web/{name}.sqlite": str(number) for number, name in enumerate(["notes", *odd])}
    kept |= dict.fromkeys(("web/local.ini", "web/unopened/mine", "web/env/production", "web/build/ends\n"), "mine")
    kept |= dict.fromkeys(("web/lib/build/data", "web/build/a clone/build/data", "web/build/app/.env"), "deep")
    rebuilt = ["web/.venv", "web/build/app/node_modules", "web/node_modules", "web/target"]
    write(folder, kept | {f"{name}/x": "" for name in rebuilt} | {"web/target/CACHEDIR.TAG": TAG, "web/a.pyc": ""})
    (web / "build/link").symlink_to("/nowhere")

    foreseen = await ops.foresee_removal(NAME, by_task=False)
    assert not (site.root / KEPT).exists()
    removal = await ops.remove(NAME, "0012", [], KEPT, by_task=False)
    assert files_in(site.root / KEPT) == kept
    assert str((site.root / KEPT / "web/build/link").readlink()) == "/nowhere"
    assert (removal.kept, removal.rebuilt) == (foreseen.kept, sorted([*rebuilt, "web/a.pyc"]))
    assert (site.built(), git(site.root, "status", "--short")) == ([".kept"], "")
    assert (await ops.remove(NAME, "0012", [], KEPT, by_task=False)).place == KEPT


async def test_nothing_is_deleted_if_it_cannot_be_set_aside(ops, site):
    await make(ops, "web")
    write(site.builders, {f"{NAME}/web/build/data": "mine", ".kept": "in the way"})
    with pytest.raises(Refused, match="Nothing was deleted"):
        await ops.remove(NAME, "0012", [], KEPT, by_task=False)
    assert (site.builders / NAME / "web/build/data").exists()


async def test_a_folder_that_only_looks_like_a_checkout_is_not_passed_over(ops, site):
    await make(ops, "web")
    write(site.builders / NAME, {"notes/.git": "", "notes/mine": "mine"})
    assert [loss.path for loss in (await ops.remove(NAME, "0012", [], KEPT, by_task=False)).losses] == ["notes"]


@pytest.mark.usefixtures("plain_shell")
async def test_a_confirm_is_for_the_list_that_it_showed_and_the_reply_says_where(terminal, site):
    await terminal.ask("!builder start 12 --idle")
    checkout = site.builders / "0012-slack-gateway/ai-dev"
    write(checkout, {"build/notes.sqlite": "mine"})
    cause = await terminal.send("!builder cleanup 12")
    assert "- Set aside in `.builders/.kept/`: `ai-dev/build`" in (await terminal.open_request()).text
    write(checkout, {"build/node_modules/x": ""})
    await terminal.ask("yes")
    [again] = await eventually(lambda: [card for card in terminal.cards("request") if "That changed" in card.text][:1])
    assert "can be rebuilt: `ai-dev/build/node_modules`" in again.text
    assert checkout.exists()

    await terminal.ask("yes")
    reply = words(await terminal.response_to(cause))
    [place] = (site.builders / ".kept").iterdir()
    assert f"Set aside in `.builders/.kept/{place.name}/`: `ai-dev/build/notes.sqlite`" in reply
    assert "can be rebuilt: `ai-dev/build/node_modules`" in reply
    assert files_in(place) == {"ai-dev/build/notes.sqlite": "mine"}


async def test_a_taskfiles_cleanup_still_has_the_files_and_loses_none(make_gateway, site, task):
    write(site.root, {"Taskfile.yaml": TASKFILE.replace("rm -rf .builders/{{.DIR}}", DUMP)})
    terminal = await (await make_gateway(projects=TASKS).start_here()).terminal()
    await terminal.ask("!builder start 12 --idle")
    write(site.builders, {"0012-slack-gateway/ai-dev/build/.env": "mine"})
    await terminal.confirm("!builder cleanup 12")
    [place] = (site.builders / ".kept").iterdir()
    assert files_in(place) == {"ai-dev/build/.env": "mine", "later/dump.sql": "mine"}


@pytest.mark.usefixtures("plain_shell")
async def test_a_half_made_builder_gives_up_its_ignored_files_first(terminal, site):
    git(site.repos / "ai-dev", "worktree", "add", "-b", "mine", site.builders / "0012-slack-gateway/ai-dev")
    marker = {".0012-slack-gateway.unfinished": "0012-slack-gateway\nai-dev main\n"}
    write(site.builders, marker | {"0012-slack-gateway/ai-dev/build/data": "mine"})
    assert "is in `.builders/.kept/0012-slack-gateway-" in await terminal.say("!builder start 12 --idle")
    assert list(files_in(site.builders / ".kept").values()) == ["mine"]
