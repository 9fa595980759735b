"""A permission says where its command would run. Real OpenCode."""

from adapters.opencode.stream import EventStream
from tests.support.model import script


def removing_in(folder):
    folder.mkdir()
    (folder / "junk").touch()
    return {"tools": [["bash", {"command": "rm -f junk", "workdir": folder.name, "description": "Tidy up"}]]}


async def test_allowing_a_command_for_the_session_does_not_allow_it_in_another_folder(gateway, thread, workspace):
    await thread.say(script(removing_in(workspace / "a"), removing_in(workspace / "b"), {"text": "Over."}))
    await thread.press(await thread.shows("run this command in `a`"), "Allow for session")
    await thread.press(await thread.shows("run this command in `b`"), "Deny")

    assert [(workspace / name / "junk").exists() for name in "ab"] == [False, True]


async def test_a_permission_whose_event_was_missed_names_its_folder_too(gateway, thread, workspace, monkeypatch):
    dispatch = EventStream._dispatch

    async def miss_permissions(stream, data):
        reconnected = '{"payload": {"type": "server.connected"}}'
        await dispatch(stream, reconnected if "permission.asked" in data else data)

    monkeypatch.setattr(EventStream, "_dispatch", miss_permissions)
    await thread.say(script(removing_in(workspace / "a"), {"text": "Over."}))
    await thread.press(await thread.shows("run this command in `a`"), "Allow")

    await thread.shows("Over.")
