"""Putting the linked device's parts together."""

from functools import partial

from adapters.whatsapp.linked import process
from adapters.whatsapp.linked.channel import LinkedChannel
from adapters.whatsapp.linked.folder import DeviceFolder
from adapters.whatsapp.linked.intake import Intake, SentMessages
from adapters.whatsapp.linked.relay import DeviceRelay
from adapters.whatsapp.linked.supervisor import Supervisor
from adapters.whatsapp.settings import WhatsAppSettings
from gateway.contracts.adapter import Host, Offer


def wire_device(settings: WhatsAppSettings, host: Host, spawn: process.Spawn = process.spawn) -> Offer:
    folder, sent = DeviceFolder(settings.device_folder(host.settings)), SentMessages(host)
    folder.prepare()  # so that a wrong device_dir stops the start
    intake = Intake(folder, host, sent)
    supervisor = Supervisor(folder, host, spawn, intake.spooled.set)
    relay = DeviceRelay(host) if host.settings.redis_url else None  # a private Redis has one gateway
    channel = LinkedChannel(supervisor, relay, intake, sent, host, settings.send_every)
    return Offer(channels=[channel], jobs=[partial(intake.run, supervisor.catch_up), *([relay.watch] if relay else [])])
