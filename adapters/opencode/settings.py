"""The `[opencode]` section."""

import shlex

from pydantic import Field, field_validator

from gateway.contracts.settings import Names, Secret, Section, Url


class Server(Section):
    url: Url | None = Field(None, description="The server to attach to. Without it, Patchbay starts one.")
    password: Secret | None = Field(None, description="That server's password.")
    username: str = Field("opencode", description="The user name that goes with the password.")
    callback_url: Url | None = Field(
        None,
        description="How that server reaches the gateway, for the assistant's tools. Without it, the gateway's own "
        "address.",
    )
    fallback: Names = Field(
        (),
        description="Models, each as `provider/model`, that stand in for one that is at its provider's "
        "limit. They are tried in order.",
    )
    stall_after: float = Field(
        25,
        gt=0,
        description="Seconds of silence after which the stream is reopened. The server's heartbeat comes every 10.",
    )

    @field_validator("fallback")
    @classmethod
    def _name_their_providers(cls, models: tuple[str, ...]) -> tuple[str, ...]:
        for model in models:
            if not all(model.partition("/")):
                raise ValueError(f"{model} is not provider/model, as `!model` lists them")
        return models


class FurtherServer(Server):
    url: Url = Field(description="The server to attach to.")


class OpenCodeSettings(Server):
    command: str = Field("", description="What to start instead of Patchbay's own copy of OpenCode, such as a fork.")
    env_prefix: str = Field("OPENCODE", pattern=r"^\w+$", description="The prefix of that program's variables.")
    servers: dict[str, FurtherServer] = Field(
        default_factory=dict, description="Further servers, for the builders that `projects.servers` gives them."
    )

    @field_validator("command")
    @classmethod
    def _can_be_split(cls, command: str) -> str:
        shlex.split(command)
        return command
