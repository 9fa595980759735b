"""What the built-in groups of commands share."""

from abc import ABC, abstractmethod

from bindings.bindings import Binding
from bindings.sessions import Session
from gateway.app.core import Core
from gateway.commands.naming import Naming
from gateway.contracts.commands import Call, Command
from gateway.contracts.errors import Refused
from gateway.contracts.people import Role
from gateway.projects.builders import Workshop
from gateway.sessions.prompts import Prompts


class Group(ABC):
    def __init__(self, core: Core) -> None:
        self.core, self.prompts, self.naming = core, Prompts(core), Naming(core)

    @abstractmethod
    def commands(self) -> list[Command]: ...

    async def here(self, call: Call, role: Role) -> tuple[Binding, Session]:
        """This conversation's session, if the person may use it in that role."""
        found = await self.prompts.bound(call)
        if not found:
            raise Refused("There is no session here yet. Send a prompt to start one.")
        await self.core.access.require(call.person, role, found[1], call.conversation)
        return found


class WorkshopGroup(Group):
    """Commands about projects and builders."""

    def __init__(self, shop: Workshop) -> None:
        super().__init__(shop.core)
        self.shop = shop
