"""The `[whatsapp]` section. It means a linked device, unless it has a `cloud` table."""

from pathlib import Path
from typing import Self

from pydantic import Field, SecretStr, field_validator, model_validator

from gateway.contracts.settings import LocalPath, Secret, Section, Settings, Token, Url


class CloudSettings(Section):
    token: Token = Field(
        description="A system user's token with `whatsapp_business_messaging` and `whatsapp_business_management`."
    )
    app_secret: Secret = Field(description="The Meta app's secret, with which webhooks are signed.")
    verify_token: Secret = Field(description="Any long random text. Enter the same in the app's webhook settings.")
    phone_number_id: str = Field(description="The Phone number ID from the app's API Setup page.")
    api_url: Url = Field("https://graph.facebook.com/v26.0", description="Meta's Graph API, with the version.")
    template: str = Field(
        "", description="An approved template with no variables, for writing outside the 24-hour window."
    )
    template_language: str = Field("en_US", description="That template's language.")

    @field_validator("app_secret", "verify_token")
    @classmethod
    def _is_not_blank(cls, secret: SecretStr) -> SecretStr:
        if not secret.get_secret_value():
            raise ValueError("must not be empty")
        return secret

    @field_validator("phone_number_id")
    @classmethod
    def _is_an_id(cls, id: str) -> str:
        if not id.isalnum():
            raise ValueError("must be the Phone number ID from the app's API Setup page, not the number itself")
        return id


class WhatsAppSettings(Section):
    cloud: CloudSettings | None = Field(None, description="Use the Cloud API in place of a linked device.")
    device_dir: LocalPath | None = Field(
        None, description="A linked device's keys, spool and log. Without it, `whatsapp` in `state_dir`."
    )
    send_every: float | None = Field(
        None,
        ge=0,
        description="Seconds between messages. Without it, 2 after a burst of 8 on a linked device, and 6 to one "
        "person after a burst of 30 on the Cloud API.",
    )

    @model_validator(mode="after")
    def _has_one_transport(self) -> Self:
        if self.cloud and self.device_dir:
            raise ValueError("device_dir is for a linked device, and cloud for the Cloud API. Keep one of them")
        return self

    def device_folder(self, settings: Settings) -> Path:
        return self.device_dir or settings.state_dir / "whatsapp"
