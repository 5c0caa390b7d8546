"""Calls to one daemon, within one project."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeVar

import grpc
from google.protobuf.message import Message

from hack._errors import HackError, InvalidInput, NotFound, Unavailable
from hack._text import from_wire, to_wire
from hack.v1 import daemon_service_pb2, dataset_service_pb2, job_service_pb2, model_service_pb2, scoring_service_pb2

Response = TypeVar("Response", bound=Message)

CONNECT_SECONDS = 15
# As hackctl's, in client/connection/channel.cc.
CHANNEL_OPTIONS = [
    ("grpc.max_receive_message_length", -1),
    ("grpc.enable_http_proxy", 0),
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.keepalive_time_ms", 60_000),
]
# Each RPC has a request type of its own.
PATHS = {
    method.input_type.name: f"/{service.full_name}/{method.name}"
    for module in (daemon_service_pb2, dataset_service_pb2, job_service_pb2, model_service_pb2, scoring_service_pb2)
    for service in module.DESCRIPTOR.services_by_name.values()
    for method in service.methods
}
ERRORS: dict[grpc.StatusCode, type[HackError]] = {
    grpc.StatusCode.INVALID_ARGUMENT: InvalidInput,
    grpc.StatusCode.NOT_FOUND: NotFound,
}
UNREACHABLE = {grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED, grpc.StatusCode.CANCELLED}


def start_private_daemon() -> str:
    """Has hackctl start the daemon that its own commands share, and returns the address."""
    if not shutil.which("hackctl"):
        raise Unavailable(
            "name a daemon, as Client('HOST:PORT') or in HACK_SERVER, or put hackctl on PATH to start one"
        )
    done = subprocess.run(["hackctl", "--json", "status"], capture_output=True, check=False)
    if done.returncode != 0:
        raise Unavailable(os.fsdecode(done.stderr).strip())
    return str(json.loads(done.stdout)["server"])


class Connection:
    def __init__(self, server: str | None, project: str) -> None:
        named = server or os.environ.get("HACK_SERVER")
        self.is_private = not named
        self.address = named or start_private_daemon()
        self.project = f"projects/{to_wire(project)}"
        with ExitStack() as resources:
            target = self.address
            if self.is_private:  # a socket's path has room for 107 bytes, and the folder's may be longer
                socket = Path(self.address.removeprefix("unix:"))
                folder = os.open(socket.parent, os.O_RDONLY)
                resources.callback(os.close, folder)
                target = f"unix:/proc/self/fd/{folder}/{socket.name}"
            self._channel: Any = resources.enter_context(grpc.insecure_channel(target, CHANNEL_OPTIONS))
            if self.is_private:  # with a call in flight it does not leave for being idle
                watch: Any = self._channel.unary_stream("/grpc.health.v1.Health/Watch")
                self._hold = watch(b"")
            status = daemon_service_pb2.GetStatusRequest()
            self.limits = self.call(status, daemon_service_pb2.GetStatusResponse, CONNECT_SECONDS).limits
            self._resources = resources.pop_all()

    def close(self) -> None:
        self._resources.close()

    def name_in(self, collection: str, name: object) -> str:
        return f"{self.project}/{collection}/{to_wire(str(name))}"

    def call(self, request: Message, response: type[Response], seconds: float | None = None) -> Response:
        with self._translating():
            answer: bytes = self._channel.unary_unary(PATHS[request.DESCRIPTOR.name])(
                request.SerializeToString(), timeout=seconds
            )
        return response.FromString(answer)

    def stream(self, request: Message, response: type[Response]) -> Iterator[Response]:
        answers = self._channel.unary_stream(PATHS[request.DESCRIPTOR.name])(request.SerializeToString())
        try:
            with self._translating():
                yield from map(response.FromString, answers)
        finally:
            answers.cancel()

    def pages(self, request: Any, response: type[Response]) -> Iterator[Response]:
        while True:
            page: Any = self.call(request, response)
            yield page
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    @contextmanager
    def _translating(self) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as error:
            message = from_wire(error.details() or "")
            if error.code() in UNREACHABLE:
                raise Unavailable(f"cannot reach hackd at {self.address}: {message}") from None
            raise ERRORS.get(error.code(), HackError)(message) from None
