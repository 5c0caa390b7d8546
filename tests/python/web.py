"""Calls a daemon over HTTP, with nothing between the test and the wire."""

import http.client
import json
import socket
import subprocess
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

LISTEN = ("--http-listen", "127.0.0.1:0")


@dataclass
class Answer:
    code: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self) -> Any:
        return json.loads(self.body)

    @property
    def status(self) -> str:
        """As gRPC names it."""
        return "OK" if self.code < 400 else str(self.json["error"]["status"])

    @property
    def message(self) -> str:
        return str(self.json["error"]["message"])


def fetch(
    url: str, body: Any = None, *, method: str = "", token: str | None = None, headers: dict[str, str] | None = None
) -> Answer:
    """A GET, or with a body a POST. A body that is a dict goes as JSON."""
    parts = urlsplit(url)
    sent = {"Authorization": f"Bearer {token}"} if token else {}
    if isinstance(body, dict):
        body, sent["Content-Type"] = json.dumps(body), "application/json"
    connection = http.client.HTTPConnection(parts.netloc, timeout=120)
    try:
        target = url.removeprefix(f"http://{parts.netloc}")
        connection.request(method or ("GET" if body is None else "POST"), target, body, sent | (headers or {}))
        response = connection.getresponse()
        return Answer(response.status, response.headers, response.read())
    finally:
        connection.close()


def curl(*arguments: object) -> subprocess.CompletedProcess[str]:
    command = ["curl", "--disable", "--silent", "--show-error", "--noproxy", "*", "--globoff", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, timeout=120)


def connect(url: str, first_bytes: str = "") -> socket.socket:
    parts = urlsplit(url)
    connection = socket.create_connection((parts.hostname, parts.port), timeout=60)
    connection.sendall(first_bytes.encode())
    return connection


def head(method: str, path: str, *headers: str) -> str:
    return "\r\n".join([f"{method} {path} HTTP/1.1", "Host: localhost", *headers, "", ""])


def read_answer(connection: socket.socket) -> Answer:
    response = http.client.HTTPResponse(connection)
    response.begin()
    return Answer(response.status, response.headers, response.read())
