"""Enabling, disabling and deleting Spectra's schedules."""

from tests.support.gateway import words


async def pressed(room, action):
    return await room.card(f"!{action.command}", pressed=True)


async def test_a_schedule_is_switched_and_deleted_from_its_row(spectra, room):
    name = "Sam's “big” a/b? #1 *run*"
    spectra.schedules = {name: {"name": name, "when": "0 2 * * *", "enabled": False}}
    enable, delete = (await room.run("!spectra schedules")).rows[0].menu
    assert "Enabled" in (await pressed(room, enable)).text and spectra.schedules[name]["enabled"]
    assert "enabled already" in (await pressed(room, enable)).text
    disable, _ = (await room.run("!spectra schedules")).rows[0].menu
    assert "Disabled" in (await pressed(room, disable)).text and not spectra.schedules[name]["enabled"]

    question = await pressed(room, delete)
    assert "cannot be undone" in question.text and spectra.schedules
    await room.press(question.actions, "Confirm")
    await room.shows("Deleted the schedule")
    assert not spectra.schedules

    spectra.schedules[name.upper()] = {"name": name.upper()}
    for action in (delete, disable):
        late = await pressed(room, action)
        assert (late.kind, "gone already" in late.text) == ("notice", True)
    assert [call.split()[0] for call in spectra.calls if not call.startswith("GET")] == ["PATCH", "PATCH", "DELETE"]


async def test_a_schedule_is_named_as_people_type_and_only_by_who_may_act(spectra, start):
    room = await start(read="member")
    assert "nightly" in await room.words("!spectra schedules", sender="mia")
    assert "Only an owner" in await room.words("!spectra schedule enable nightly", sender="mia")
    assert "Did you mean `nightly`?" in await room.words("!spectra schedule delete nihgtly")
    assert "Name the schedule" in await room.words("!spectra schedule disable")
    assert "Enabled" in await room.words("!Spectra Schedules Enable “Nightly”")
    assert "disabled" not in words(await room.run("!spectra schedules")).partition("`!spectra")[0]

    spectra.reply_once("PATCH /schedules/nightly", {"error": "it is running now"}, 409)
    assert "Spectra says: it is running now" in await room.words("!spectra schedule disable nightly")
    await room.card("!spectra schedule delete nightly")
    spectra.schedules.clear()
    assert "gone already" in await room.words("yes")
