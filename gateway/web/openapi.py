"""The OpenAPI document of `/api/v1`, from its routes and their models."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from pydantic import TypeAdapter

from gateway.contracts.api import CONVERSATION_NAME, Problem
from gateway.web.route import PREFIX, Route

Json = dict[str, Any]


def document(routes: Sequence[Route]) -> Json:
    types = dict.fromkeys([Problem, *(each for route in routes for each in (route.takes, route.gives) if each)])
    found, shared = TypeAdapter.json_schemas(
        [(each, "validation", TypeAdapter(each)) for each in types], ref_template="#/components/schemas/{model}"
    )
    schemas = {each: schema for (each, _), schema in found.items()}
    paths: dict[str, Json] = {}
    for route in routes:
        paths.setdefault(PREFIX + route.path, {})[route.method.lower()] = _operation(route, schemas)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Patchbay", "version": version("patchbay")},
        "security": [{"token": []}],
        "paths": paths,
        "components": {"schemas": shared["$defs"], "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


def _operation(route: Route, schemas: dict[Any, Json]) -> Json:
    def content(of: object, mime: str = "application/json") -> Json:
        return {"content": {mime: {"schema": schemas[of]}}} if of else {}

    parameters: list[Json] = [
        {"name": name, "in": "query", "description": description, "schema": {"type": "string"}}
        for name, description in route.query.items()
    ]
    if "{conversation}" in route.path:
        name = {"type": "string", "pattern": f"^{CONVERSATION_NAME}$"}
        parameters.append({"name": "conversation", "in": "path", "required": True, "schema": name})
    if "{session}" in route.path:
        parameters.append({"name": "session", "in": "path", "required": True, "schema": {"type": "string"}})
    success = content(route.gives, "text/event-stream") if route.events else content(route.gives)
    return {
        "summary": route.summary,
        "parameters": parameters,
        **({"requestBody": {"required": True, **content(route.takes)}} if route.takes else {}),
        "responses": {
            str(route.status): {"description": "Done", **success},
            "default": {"description": "Refused", **content(Problem)},
        },
    }
