"""A word that matches nothing is named. It is neither passed over, nor answered as if the list were empty."""

from adapters.oxygenhub.offer import adapter as hub_adapter
from adapters.oz.offer import adapter as oz_adapter
from adapters.spectra.offer import adapter as spectra_adapter
from gateway.toolkit.commands import CommandRegistry
from tests.advice.reader import in_a_dm

FILTERED = (
    *("builders", "projects", "status", "queue", "help", "reconcile", "inbox", "history"),
    *("spectra decisions", "spectra log", "hub issues", "oz models", "oz environments", "oz profiles"),
)


async def test_every_command_that_takes_no_words_or_a_filter(hub, spectra, section, start):
    sections = {
        "oxygenhub": (hub_adapter, {"hubs": {"work": hub.settings}}),
        "spectra": (spectra_adapter, spectra.settings),
        "oz": (oz_adapter, section),
    }
    office = await start({name: (adapter, adapter.settings(**given)) for name, (adapter, given) in sections.items()})
    sam, mia = in_a_dm(office, "sam"), in_a_dm(office, "mia")
    await sam.do("!builder start 12 --idle")
    await mia.do("hello")
    await office.idle()

    for command in office.parts[CommandRegistry]._commands:
        if not (command.usage or command.hidden):
            await sam.do("!whoami please")  # refusals in a row would be folded into one
            assert (await sam.say(f"!{command.name} zzz")).is_error, command.name
    for name in FILTERED:
        await sam.do("!whoami")
        await sam.is_told(f"!{name} zzz", "zzz`")
    assert "0012-slack-gateway" in (await sam.gets_on("!builders zzz", "There is 1 builder")).text
    await mia.is_told("!sessions zzz", "No sessions match")
    await mia.is_told("!sessions HELLO", "this one")
