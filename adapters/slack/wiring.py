"""Putting the adapter's parts together."""

import asyncio

from adapters.slack.api import Api
from adapters.slack.backfill import Backfill
from adapters.slack.channel import SlackChannel
from adapters.slack.connection import Connection
from adapters.slack.cursor import BackfillCursor
from adapters.slack.home import HomeTab
from adapters.slack.listeners import Listeners
from adapters.slack.responses import ResponseUrls
from adapters.slack.settings import SlackSettings
from adapters.slack.status_line import StatusLine
from adapters.slack.webhook import webhook
from gateway.contracts.adapter import Host, Offer


def wire(settings: SlackSettings, host: Host) -> Offer:
    api = Api(settings)
    cursor = BackfillCursor(host)
    backfill = Backfill(api, host, cursor)
    responses = ResponseUrls(api, host)
    home, status_line = HomeTab(api, host), StatusLine(api)
    app = Listeners(api, host, cursor, backfill, responses, home, status_line).app()
    connection = Connection(api, app, backfill, settings.app_token)

    async def run() -> None:
        await cursor.load()  # records a first start, even if Slack cannot be reached
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(backfill.run())
            tasks.create_task(connection.run())

    return Offer(
        channels=[SlackChannel(api, host, backfill, responses, status_line, connection.health)],
        routes=[webhook(app, settings.signing_secret)] if settings.signing_secret else [],
        jobs=[run, home.run],
        close=api.aclose,
    )
