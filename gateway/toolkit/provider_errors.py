"""How models' providers word a used-up quota and a stale login, whichever agent passes that on."""

import re

OUT_OF_QUOTA = re.compile(
    r"(?<!disk )quota|usage.?limit|rate.?limit|too many requests|resource.exhausted"
    r"|credit balance|insufficient.(balance|credit)|billing_error",
    re.IGNORECASE,
)
STALE_LOGIN = re.compile(
    r"token refresh|refresh[ _](\w+ )?token|invalid_grant|token (has |is )?expired|expired credentials|sso session"
    r"|authentication[ _](failed|required|error)|api key not valid",
    re.IGNORECASE,
)
