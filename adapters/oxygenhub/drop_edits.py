"""Changing a drop that exists."""

from functools import partial

from adapters.oxygenhub import wire
from adapters.oxygenhub.drops import check_files, link, named_drop
from adapters.oxygenhub.hubs import Hubs
from gateway.contracts.cards import Action, Card
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.toolkit.markdown import code, plain
from gateway.toolkit.masking import MASK
from gateway.toolkit.operations import Change, one_step, was_shown
from gateway.toolkit.service import Missing
from gateway.toolkit.wording import first_argument, unquote


async def retitle(hubs: Hubs, call: Call) -> Change:
    hub, shown, typed = await named_drop(hubs, call)
    if not (title := unquote(typed)):
        raise Refused("Add the new title: `!hub drops title ID TITLE`.")
    step = partial(hub.send, wire.EDIT_DROP, shown.id, title=title)
    done = f"The drop is now called {link(hub, shown.but(title=title))}."
    return one_step(f"Call the drop {link(hub, shown)} “{plain(title)}”?", step, done)


async def save(hubs: Hubs, call: Call) -> Change:
    """Each save is a change in the drop's history, so one that replaces another's loses nothing."""
    heading, _, text = call.text.partition("\n")
    name, content = first_argument(heading)[1], f"{text}\n"
    if not name or not text.strip():
        raise Refused("Use `!hub drops save ID NAME`, with the file's text on the lines below.")
    if MASK in text:
        raise Refused(f"Not saved: {code(MASK)} stands where a secret was hidden. Take it out, or edit on the hub.")
    check_files([(name, content)])
    hub, shown, _ = await named_drop(hubs, call)
    files, where = [{"name": name, "content": content}], f"{code(name)} in the drop {link(hub, shown)}"
    step = partial(hub.send, wire.EDIT_DROP, shown.id, files=files, message=f"Edit {name}")
    return one_step(f"Save {where}?", step, f"Saved {where}.")


async def set_visibility(visibility: str, hubs: Hubs, call: Call) -> Card | Change:
    hub, shown, _ = await named_drop(hubs, call)
    name, is_public = link(hub, shown), visibility == "public"
    if shown.visibility == visibility:
        return Card(text=f"The drop {name} is {visibility} already.")
    reach = "Anyone can find it." if is_public else "Anyone with the address can still read it."
    step = partial(hub.send, wire.EDIT_DROP, shown.id, visibility=visibility)
    done = f"The drop {name} is {visibility} now. {reach}"
    return one_step(f"Make the drop {name} **{visibility}**? {reach}", step, done, grave=is_public)


async def set_star(starred: bool, hubs: Hubs, call: Call) -> Change:
    hub, shown, _ = await named_drop(hubs, call)
    name, (verb, route) = link(hub, shown), ("Star", wire.STAR_DROP) if starred else ("Unstar", wire.UNSTAR_DROP)
    return one_step(f"{verb} the drop {name}?", partial(hub.send, route, shown.id), f"{verb}red the drop {name}.")


async def fork(hubs: Hubs, call: Call) -> Change:
    hub, shown, _ = await named_drop(hubs, call)

    async def do() -> Card:
        copy = shown.but(id=(await hub.get(wire.FORK_DROP, shown.id)).id)
        show = Action(label="Show", command=f"hub drops {hub.name}:{copy.id}")
        return Card(text=f"Forked it. Your copy is {link(hub, copy)}.", actions=(show,))

    return Change(f"Fork the drop {link(hub, shown)}?", do)


async def delete(hubs: Hubs, call: Call) -> Card | Change:
    try:
        hub, shown, _ = await named_drop(hubs, call)
    except Missing:
        if was_shown(call):
            return Card(text="That drop is deleted already.")
        raise
    step, name = partial(hub.send, wire.DELETE_DROP, shown.id), link(hub, shown)
    return one_step(f"Delete the drop {name}, with its history?", step, f"Deleted the drop {name}.", grave=True)
