"""GitHub's own description of its API, from npm, as the judge of the stand-in. Run as a module, it is fetched."""

import json
import os
import re
import subprocess
import tarfile
from functools import cache
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from gateway.toolkit.programs import programs_folder

PACKAGE = "@octokit/openapi@24.0.0"
OPERATIONS = (
    "actions/download-job-logs-for-workflow-run",
    "actions/list-workflow-runs-for-repo",
    "checks/get",
    "checks/list-for-ref",
    "issues/list-comments",
    "pulls/create",
    "pulls/get",
    "pulls/list",
    "pulls/list-commits",
    "pulls/list-review-comments",
    "pulls/list-reviews",
    "pulls/merge",
    "repos/get",
    "repos/get-collaborator-permission-level",
    "repos/get-combined-status-for-ref",
    "users/get-authenticated",
)
ANYWHERE = (301, 304, 307, 401, 403, 404, 429, 502)
"""GitHub's guides give these for every operation, and its description only for some."""
_BLANKS = {"integer": 0, "number": 0, "boolean": False, "array": [], "string": ""}
_FORMATS = {"date-time": "2020-01-01T00:00:00Z"}


def fetch():
    """The package unpacks to 400 MB, so only the operations that are used are kept."""
    kept = programs_folder() / f"github-api-{sha256(repr((PACKAGE, OPERATIONS)).encode()).hexdigest()[:12]}.json"
    if not kept.exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory() as folder:
            subprocess.run(["npm", "pack", "--silent", PACKAGE], cwd=folder, check=True, stdout=subprocess.DEVNULL)
            with tarfile.open(next(Path(folder).glob("*.tgz")), "r|gz") as archive:
                member = next(each for each in archive if each.name == "package/generated/api.github.com.json")
                whole = json.load(archive.extractfile(member))
        wanted = {
            operation["operationId"]: {"method": method.upper(), "path": path, **_inlined(operation, whole)}
            for path, methods in whole["paths"].items()
            for method, operation in methods.items()
            if operation["operationId"] in OPERATIONS
        }
        (partial := kept.with_suffix(f".{os.getpid()}")).write_text(json.dumps(wanted))
        partial.replace(kept)
    return kept


def _inlined(node, whole, are_names=False):
    """Without references and prose, and with OpenAPI's `nullable` as JSON Schema says it."""
    if isinstance(node, list):
        return [_inlined(each, whole) for each in node]
    if not isinstance(node, dict):
        return node
    if are_names:
        return {name: _inlined(value, whole) for name, value in node.items()}
    if "$ref" in node:
        _, _, kind, name = node["$ref"].split("/")
        return _inlined(whole["components"][kind][name], whole)
    prose = ("description", "example", "examples")
    node = {key: _inlined(value, whole, key == "properties") for key, value in node.items() if key not in prose}
    return {"if": {"type": "null"}, "else": node} if node.pop("nullable", False) else node


class Operation:
    def __init__(self, name, described):
        self.name, self.method, self._described = name, described["method"], described
        self.pattern = re.compile(re.sub(r"{(\w+)}", r"(?P<\1>[^/]+)", described["path"]))
        self._parameters = {(each["in"], each["name"]): each["schema"] for each in described.get("parameters", ())}
        self._completed = {}

    def check_request(self, parts, query, body):
        for place, given in (("path", parts), ("query", query)):
            for name, text in given.items():
                assert (place, name) in self._parameters, f"{self.name} takes no {name}"
                schema = self._parameters[place, name]
                _validate(schema, text if schema.get("type") == "string" else json.loads(text))
        if schema := _json_schema(self._described.get("requestBody", {})):
            _validate(schema, body)
            assert body.keys() <= _plain(schema)["properties"].keys(), f"{self.name} does not take all of {list(body)}"
        else:
            assert body is None, f"{self.name} takes no body"

    def reply(self, status, value):
        """With the fields that GitHub always sends and that the stand-in has no use for."""
        described = self._described["responses"].get(str(status))
        assert described is not None or status in ANYWHERE, f"{self.name} never answers {status}"
        if not (schema := _json_schema(described or {})):
            return value
        if schema.get("type") == "array":
            return [self._whole(status, schema["items"], each) for each in value]
        return self._whole(status, schema, value)

    def _whole(self, status, schema, value):
        if (key := (status, json.dumps(value))) not in self._completed:  # validating is slow, and most replies repeat
            whole = _completed(schema, value)
            _validate(schema, whole)
            self._completed[key] = whole
        return self._completed[key]


@cache
def operations():
    return [Operation(name, described) for name, described in json.loads(fetch().read_text()).items()]


def _validate(schema, value):
    from jsonschema import Draft7Validator  # every test run loads this module, and few need that

    Draft7Validator(schema).validate(value)


def _json_schema(described):
    return described.get("content", {}).get("application/json", {}).get("schema")


def _plain(schema):
    schema = schema.get("else", schema)
    choices = schema.get("oneOf") or schema.get("anyOf")
    return _plain(choices[-1]) if choices and "properties" not in schema else schema


def _completed(schema, value):
    schema = _plain(schema)
    if isinstance(value, list):
        return [_completed(schema["items"], each) for each in value]
    if not isinstance(value, dict):
        return value
    fields = schema.get("properties", {})
    assert value.keys() <= fields.keys(), f"GitHub sends no {value.keys() - fields.keys()} in {schema.get('title')}"
    blanks = {name: _blank(fields.get(name, {})) for name in schema.get("required", ()) if name not in value}
    return blanks | {name: _completed(fields[name], each) for name, each in value.items()}


def _blank(schema):
    if "else" in schema:
        return None
    schema = _plain(schema)
    if "enum" in schema:
        return schema["enum"][0]
    return _FORMATS.get(schema.get("format")) or _BLANKS.get(schema.get("type"), _completed(schema, {}))


if __name__ == "__main__":
    fetch()
