"""The open folder picks its session."""

import pytest

from bindings.builders import Builder, BuilderStore
from bindings.projects import parse
from bindings.sessions import Session, SessionStore
from bindings.store import Store, Transaction
from gateway.contracts.errors import Refused
from gateway.web.folders import project_of
from tests.support.memory import HERE
from tests.support.workspace import LIST

AGENTS_FOLDERS = {"/ws", "/ws/repos/web", "/ws/repos/web/src", "/home/sam/notes"}


@pytest.fixture
async def remote(start):
    """The agent has a disk of its own."""

    async def check_folder(folder):
        if folder not in AGENTS_FOLDERS:
            raise Refused("There is no such folder.")
        return folder

    memory = await start(workspace="/ws")
    memory.agent.check_folder = check_folder
    return memory


async def test_a_folder_is_found_where_the_agent_has_it(remote, connect):
    editor = await connect(remote)
    for opened, located in {
        "/home/sam/notes/": "/home/sam/notes",
        "/Users/sam/src/repos/web/src": "/ws/repos/web/src",
        "C:\\code\\web": "/ws/repos/web",
        "/Users/sam/elsewhere": "/ws",
        "": "/ws",
    }.items():
        given = await editor.post("conversations", folder=opened)
        assert given["folder"] == (await editor.get(f"conversations/{given['conversation']}"))["folder"] == located
        assert await editor.post("conversations", folder=opened) == given


async def test_a_builders_folder_gives_its_session_even_after_new(remote, connect):
    parts, tx = remote.parts, Transaction()
    parts[SessionStore].add(tx, Session(key="k", agent="memory", folder="/ws/.builders/0012-x", title="0012-x"))
    parts[BuilderStore].put(tx, Builder(name="0012-x", project="0012", session="k", home=HERE))
    await parts[Store].commit(tx)
    editor = await connect(remote)
    opened = await editor.post("conversations", folder="/mnt/src/.builders/0012-x/web")
    assert opened == {"conversation": await editor.open(session="k"), "folder": "/ws/.builders/0012-x/web"}
    await editor.ask(opened["conversation"], "!new")
    again = await editor.open(folder="/mnt/src/.builders/0012-x")
    assert (await editor.get(f"conversations/{again}"))["title"] == "0012-x"


@pytest.mark.parametrize(
    ("path", "id"),
    [("repos/ai-dev/src", "0012"), (".ai/projects/ai-dev/limits", "0015"), ("repos/web", None), (".", None)],
)
def test_a_folder_belongs_to_a_project_only_if_just_one_names_it(path, id):
    project = project_of(path, parse(LIST).projects)
    assert (project and project.id) == id
