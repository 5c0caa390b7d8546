"""Lets Schemathesis check a stream, whose schema is that of one line."""

import json
from typing import Any

import schemathesis


@schemathesis.deserializer("application/x-ndjson")
def merged_lines(_context: schemathesis.DeserializationContext, response: schemathesis.Response) -> dict[str, Any]:
    """One message that has the repeated fields of all the lines, and the last value of each other field."""
    merged: dict[str, Any] = {}
    for line in response.content.splitlines():
        for name, value in json.loads(line).items():
            merged[name] = merged.get(name, []) + value if isinstance(value, list) else value
    return merged
