"""Holds requests and replies to GitHub's OpenAPI description."""

import json
import re
from functools import cache

from jsonschema import Draft4Validator

from support.forges.tools import rest_description


class Operation:
    def __init__(self, verb, template):
        self._spec = rest_description()["paths"][template][verb.lower()]
        self.name = self._spec["operationId"]
        self._pattern = re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", template))
        self._verb = verb

    def match(self, verb, path):
        found = self._pattern.fullmatch(path) if verb == self._verb else None
        return found and found.groupdict()

    def request_faults(self, parameters, body):
        declared = {
            p["name"]: p["schema"] for p in map(_resolved, self._spec.get("parameters", ()))
        }
        for name, text in parameters.items():
            if name not in declared:
                yield f"{self.name} has no parameter {name}"
                continue
            is_number = _resolved(declared[name]).get("type") == "integer" and text.isdecimal()
            yield from self._faults(declared[name], int(text) if is_number else text)
        content = self._spec.get("requestBody", {}).get("content")
        if body is not None and content is None:
            yield f"{self.name} takes no body"
        elif content:
            schema = content["application/json"]["schema"]
            yield from self._faults(schema, body)
            for key in set(body) - set(schema.get("properties", body)):
                yield f"{self.name} takes no field {key}"

    def reply_faults(self, status, body):
        if str(status) not in self._spec["responses"]:
            # The description leaves out, for most operations, what any of them may answer.
            if status not in (401, 403, 404, 429, 502):
                yield f"{self.name} never answers {status}"
            yield from self._faults({"$ref": "#/components/schemas/basic-error"}, body)
        elif content := _resolved(self._spec["responses"][str(status)]).get("content"):
            yield from self._faults(content["application/json"]["schema"], body)

    @cache  # noqa: B019 (operations last as long as the process)
    def example(self, status=200):
        """GitHub's own, with the required keys that it forgot. Of a list, the first item."""
        content = _resolved(self._spec["responses"][str(status)])["content"]["application/json"]
        value = _resolved(next(iter(content["examples"].values())))["value"]
        value = _completed(value, content["schema"])
        return value[0] if isinstance(value, list) else value

    def _faults(self, schema, value):
        return (f"{self.name}: {each}" for each in _errors(json.dumps(schema), json.dumps(value)))


@cache
def _errors(schema, value):
    """Many replies come again, and GitHub's schemas are big."""
    errors = Draft4Validator(_as_json_schema(json.loads(schema))).iter_errors(json.loads(value))
    return [f"{error.json_path}: {error.message[:200]}" for error in errors]


def _resolved(node):
    while "$ref" in node:
        _, _, kind, name = node["$ref"].split("/")
        node = rest_description()["components"][kind][name]
    return node


@cache
def _component(reference):
    return _as_json_schema(_resolved({"$ref": reference}))


def _as_json_schema(node):
    """OpenAPI 3.0 has its own word for null."""
    if isinstance(node, list):
        return list(map(_as_json_schema, node))
    if not isinstance(node, dict):
        return node
    if isinstance(node.get("$ref"), str):
        return _component(node["$ref"])
    schema = {key: _as_json_schema(value) for key, value in node.items()}
    return {"anyOf": [schema, {"type": "null"}]} if node.get("nullable") is True else schema


def _completed(value, schema):
    schema = _resolved(schema)
    if isinstance(value, list):
        return [_completed(item, schema.get("items", {})) for item in value]
    if not isinstance(value, dict):
        return value
    known = schema.get("properties", {})
    missing = (key for key in schema.get("required", ()) if key not in value)
    full = {key: _blank(known[key]) if key in known else None for key in missing}
    return {key: _completed(item, known.get(key, {})) for key, item in (value | full).items()}


def _blank(schema):
    schema = _resolved(schema)
    blanks = {"string": "", "integer": 0, "boolean": False, "array": [], "object": {}}
    return None if schema.get("nullable") else schema.get("enum", [blanks[schema["type"]]])[0]
