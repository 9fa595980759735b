"""What `patchbay whatsapp link` and `groups` do, each with a child of its own."""

import asyncio
from collections.abc import Awaitable, Callable

import click

from adapters.whatsapp.identities import AllowedPeople, identity_at
from adapters.whatsapp.linked.disconnects import KEEP_USING, NOT_LINKED, advice
from adapters.whatsapp.linked.folder import Account, DeviceFolder, InUse
from adapters.whatsapp.linked.process import ChildClient, Spawn, running
from adapters.whatsapp.linked.wire import Call, Group
from gateway.contracts.errors import PatchbayError, Refused

PATIENCE = 170
"""WhatsApp stops offering codes after about 160 seconds."""
RISK = "A linked device breaks WhatsApp's terms, and the number can be banned. A spare number is safest."
WHERE = "On the phone: WhatsApp > Linked devices > Link a device"
PASSKEY = """\
If the phone asks for a passkey, or to continue on another device, Patchbay cannot do that step.
Remove the passkey under Settings > Account > Passkeys, link again, and then add it back.
If WhatsApp insists on one, use another number or the Cloud API."""
OWN_NUMBER = """\
This is a person's own number, so:
- Patchbay's messages count as sent by you, and may not notify you. Approvals can arrive silently.
- Any other bot on this number would be heard as you, and could prompt and approve.
- Talk to Patchbay in "Message yourself", or in a group with @patchbay. Your other chats are left alone."""
SPARE_NUMBER = """\
This number is not among the people, so it is Patchbay's own: their messages to it are prompts.
If it is yours, run `patchbay pair`, and send the code in "Message yourself" before anyone else pairs.
Its messages then count as sent by you, and may not notify you."""
TEST_MESSAGE = "Patchbay is linked. Once the gateway runs, send `!help` here."


class _LoggedOut(Refused):
    pass


async def link(folder: DeviceFolder, people: AllowedPeople, phone: str, spawn: Spawn) -> None:
    """With `phone`, by a pair code; else by a QR code."""
    click.echo(RISK)
    try:
        try:
            await _link(folder, people, phone, spawn)
        except _LoggedOut:  # the library has now dropped the old keys
            await _link(folder, people, phone, spawn)
    except InUse:
        if not (account := folder.account()):
            raise
        click.echo(f"{identity_at(account.phone)} is linked, and a running gateway is using it.")


async def groups(folder: DeviceFolder, people: AllowedPeople, spawn: Spawn) -> tuple[Group, ...]:
    async def not_linked(_: str) -> None:
        raise Refused(NOT_LINKED)

    if not folder.account():
        raise Refused(NOT_LINKED)
    try:
        async with running(folder, people, spawn) as child:
            await _connected(child, folder, not_linked)
            return (await child.call(Call(do="list_groups"))).groups
    except InUse:
        if not (kept := folder.groups()):
            raise Refused("The gateway has not fetched the groups yet. Try again shortly.") from None
        return kept.groups


async def _link(folder: DeviceFolder, people: AllowedPeople, phone: str, spawn: Spawn) -> None:
    pair_code, is_first = "", True

    async def show(code: str) -> None:
        nonlocal pair_code, is_first
        if is_first:
            is_first = False
            click.echo(f"\n{PASSKEY}")
        if not phone:
            import segno

            click.echo(f"\n{WHERE}, and scan this. A new code follows if it runs out.")
            segno.make_qr(code).terminal(compact=True)
        elif not pair_code:
            pair_code = (await child.call(Call(do="pair", chat=phone))).text
            click.echo(f"\n{WHERE} > Link with phone number instead, and enter: {pair_code}")

    async with running(folder, people, spawn) as child:
        account = await _connected(child, folder, show)
        folder.save_account(account)  # a gateway that was waiting for this sees that the file is new
        personal = folder.is_personal()
        click.echo(f"\nLinked {identity_at(account.phone)}.\n{OWN_NUMBER if personal else SPARE_NUMBER}\n{KEEP_USING}")
        owners = (owner for owner in people.owners if not personal and (owner.startswith("+") or "@" in owner))
        to = next(owners, account.phone)
        try:
            await child.call(Call(do="send", chat=to, text=TEST_MESSAGE))
        except PatchbayError as error:
            raise Refused(f"The device is linked, but the test message failed. {error}") from error
        click.echo(f"\nSent a test message to {identity_at(to)}. Check that the phone notified you.")


async def _connected(child: ChildClient, folder: DeviceFolder, on_code: Callable[[str], Awaitable[None]]) -> Account:
    hint = ""
    try:
        async with asyncio.timeout(PATIENCE):
            while True:
                report = await child.reports.get()
                if report.what == "connected" and (account := folder.account()):
                    return account
                if report.what == "code":
                    await on_code(report.detail)
                    hint = f"\n{PASSKEY}"  # the library does not report that step: the linking just stalls
                elif report.what == "logged out":
                    folder.forget_account()
                    raise _LoggedOut(advice(report))
                elif report.what not in ("caught up", "disconnected", "spooled", "stranger"):
                    raise Refused(advice(report) + hint)
    except TimeoutError:
        raise Refused(f"WhatsApp did not connect in time. Run it again.{hint}") from None
