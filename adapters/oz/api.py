"""Warp's HTTP API. No call is ever repeated here, since a repeated launch is paid for twice."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, Literal

import httpx
from pydantic import ValidationError

from adapters.oz import advice, wire
from adapters.oz.settings import OzSettings
from gateway.contracts.errors import Refused
from gateway.toolkit.masking import Masker
from gateway.toolkit.paging import Page, pages
from gateway.toolkit.service import Mask, Rejected, Service, UnexpectedShape, route

PAGE = 100
MAX_PAGES = 5


class _Warp(Service):
    def rejection(self, response: httpx.Response) -> Rejected:
        """Warp's refusal word for word, and then our advice."""
        error_code = "authentication_required" if response.status_code == 401 else ""
        with suppress(ValidationError):
            error_code = error_code or wire.Problem.from_json(response.text).type.rpartition("/")[2]
        return Rejected(advice.then(str(super().rejection(response)), advice.for_code(error_code)), response)


def moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class Api:
    def __init__(self, settings: OzSettings, mask: Mask | None = None) -> None:
        self._settings, self._mask = settings, mask or Masker()
        self._opened: Service | None = None

    @property
    def has_key(self) -> bool:
        return bool(self._settings.api_key)

    async def aclose(self) -> None:
        if self._opened:
            await self._opened.close()

    async def launch(self, launch: wire.Launch) -> str:
        return (await self._warp.read(wire.Launched, "POST", "/agent/runs", wire.body(launch))).run_id

    async def follow_up(self, run_id: str, message: str) -> str:
        """How Warp routed it, or nothing if it said yes in words that we cannot read."""
        path, body = route("/agent/runs/{}/followups", run_id), wire.body(wire.FollowUp(message=message))
        with suppress(UnexpectedShape):
            return (await self._warp.read(wire.FollowedUp, "POST", path, body)).outcome
        return ""

    async def cancel(self, run_id: str) -> None:
        await self._warp.call("POST", route("/agent/runs/{}/cancel", run_id))

    async def run(self, run_id: str) -> wire.Run:
        return await self._warp.read(wire.Run, "GET", route("/agent/runs/{}", run_id))

    async def runs(self, most: int = PAGE * MAX_PAGES, **filters: Any) -> list[wire.Run]:
        """Cloud runs, the last changed first."""
        query = filters | {"execution_location": "REMOTE", "limit": min(most, PAGE)}

        async def read(cursor: str | None) -> Page[wire.Run, str]:
            page = await self._warp.read(wire.Runs, "GET", "/agent/runs", cursor=cursor, **query)
            return page.runs, page.next_cursor

        found: list[wire.Run] = []
        async for runs in pages(read, MAX_PAGES):
            found += runs
            if len(found) >= most:
                break
        return found[:most]

    async def messages(self, run_id: str) -> list[wire.Message]:
        return (await self._warp.read(wire.Conversation, "GET", route("/agent/runs/{}/conversation", run_id))).messages

    async def schedules(self) -> Sequence[wire.Schedule]:
        return (await self._warp.read(wire.Schedules, "GET", "/agent/schedules")).schedules

    async def add_schedule(self, schedule: wire.NewSchedule) -> None:
        await self._warp.call("POST", "/agent/schedules", wire.body(schedule))

    async def switch_schedule(self, id: str, verb: Literal["pause", "resume"]) -> None:
        await self._warp.call("POST", route("/agent/schedules/{}/{}", id, verb))

    async def delete_schedule(self, id: str) -> None:
        await self._warp.call("DELETE", route("/agent/schedules/{}", id))

    async def environments(self) -> Sequence[wire.Environment]:
        return (await self._warp.read(wire.Environments, "GET", "/agent/environments")).environments

    async def models(self) -> wire.Models:
        return await self._warp.read(wire.Models, "GET", "/agent/models")

    @property
    def _warp(self) -> Service:
        if not (key := self._settings.api_key):
            raise Refused(advice.NO_KEY)
        self._opened = self._opened or _Warp("Oz", self._settings.api_url, key.get_secret_value(), self._mask)
        return self._opened
