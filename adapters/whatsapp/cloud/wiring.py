"""Putting the Cloud API's parts together."""

from adapters.whatsapp.cloud.channel import CloudChannel
from adapters.whatsapp.cloud.inbound import Intake
from adapters.whatsapp.cloud.webhook import Webhook
from adapters.whatsapp.settings import CloudSettings
from gateway.contracts.adapter import Host, Offer


def wire_cloud(settings: CloudSettings, send_every: float | None, host: Host) -> Offer:
    channel = CloudChannel(settings, send_every, host)
    webhook = Webhook(settings, Intake(host, channel.windows, channel.recent), channel.statuses)
    return Offer(channels=[channel], routes=webhook.routes(), jobs=[channel.account.watch], close=channel.graph.close)
