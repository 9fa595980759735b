"""The `[acp.NAME]` sections."""

import re
import shlex
from typing import Self

from pydantic import ConfigDict, Field, field_validator, model_validator

from gateway.contracts.settings import Names, Section


class AgentSettings(Section):
    command: str = Field(min_length=1, description="What starts the agent, with its arguments.")
    mode: str = Field(
        "", description="The one of its own modes that sessions start in. Without it, one that asks, if that is known."
    )
    env: dict[str, str] = Field(default_factory=dict, description="Variables for it, beside the gateway's own.")
    fallback: Names = Field((), description="Its models that stand in, in this order, for one that is out of quota.")
    idle_after: float = Field(
        600, ge=1, description="Seconds without work after which a session's process is shut down, until next needed."
    )

    @field_validator("command")
    @classmethod
    def _can_be_split(cls, command: str) -> str:
        shlex.split(command)
        return command


class AcpSettings(Section):
    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, AgentSettings]

    @property
    def agents(self) -> dict[str, AgentSettings]:
        return self.__pydantic_extra__

    @model_validator(mode="after")
    def _names_can_be_typed(self) -> Self:
        for name in self.agents:
            if not re.fullmatch(r"\w{1,40}", name, re.ASCII):
                raise ValueError(f"{name!r} cannot name an agent. Use up to 40 letters, digits and dashes")
        return self
