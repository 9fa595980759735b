"""Addresses in the dashboard. All that they say follows a `#`, which a browser sends to no server."""


def sign_in_link(base: str, code: str) -> str:
    return f"{base.rstrip('/')}/#sign-in={code}"


def timeline_link(base: str, session: str, turn: str) -> str:
    return f"{base.rstrip('/')}/#session={session}&turn={turn}"
