"""The app's subscription to the number's business account, without which Meta calls no webhook."""

from adapters.whatsapp.cloud.errors import AccountTrouble
from adapters.whatsapp.cloud.graph import GraphApi
from bindings.records import Value
from gateway.contracts.checks import Finding
from gateway.contracts.errors import Refused, Unavailable

SUBJECT = "WhatsApp subscription"
_SET_UP = "`patchbay setup whatsapp`"


class _Node(Value):
    id: str = ""
    entity_type: str = ""


class _Health(Value):
    entities: tuple[_Node, ...] = ()


class _Subscriber(Value):
    whatsapp_business_api_data: _Node = _Node()


class Subscription(GraphApi):
    async def finding(self, *, mend: bool) -> Finding:
        try:
            is_subscribed = await self._is_subscribed(mend)
        except (AccountTrouble, Refused):
            advice = f"Give the token `whatsapp_business_management`, then run {_SET_UP}."
        except Unavailable as error:
            advice = f"{error} Then run {_SET_UP}."
        except (KeyError, ValueError):
            advice = "If none does, POST to `/ACCOUNT-ID/subscribed_apps` in Meta's Graph API Explorer."
        else:
            if is_subscribed:
                return Finding(SUBJECT, "ok", "The app gets the number's messages.")
            return Finding(SUBJECT, "fault", f"The app is not subscribed, so no message arrives. Run {_SET_UP}.")
        finally:
            await self.close()
        return Finding(SUBJECT, "warning", f"Meta did not confirm it, and without it no message arrives. {advice}")

    async def _is_subscribed(self, mend: bool) -> bool:
        # A number's health names its account and the token's app, so nobody has to look those up.
        health = (await self._call("GET", self._number, params={"fields": "health_status"}))["health_status"]
        ids = {node.entity_type: node.id for node in _Health.model_validate(health).entities}
        path = f"{ids['WABA']}/subscribed_apps"
        subscribers = map(_Subscriber.model_validate, (await self._call("GET", path))["data"])
        if ids["APP"] in (each.whatsapp_business_api_data.id for each in subscribers):
            return True  # subscribing again would drop a callback address that was set for this account
        return mend and bool((await self._call("POST", path))["success"])
