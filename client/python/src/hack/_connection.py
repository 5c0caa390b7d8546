"""Calls to one daemon, within one project."""

import atexit
import json
import os
import subprocess
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar

import grpc
from google.protobuf.message import Message

from hack._access import Access
from hack._errors import Denied, Exhausted, HackError, InvalidInput, NotFound, Unavailable, Unsupported
from hack._program import find_hackctl
from hack._text import from_wire, to_wire
from hack.v1 import (
    daemon_service_pb2,
    dataset_service_pb2,
    job_service_pb2,
    model_service_pb2,
    review_service_pb2,
    scoring_service_pb2,
)
from hack.v1.images_pb2 import Input

Response = TypeVar("Response", bound=Message)

CONNECT_SECONDS = 15
GLANCE_SECONDS = 10
PAUSE_SECONDS = 0.2
MOST_CUTS = 3  # by a proxy, with nothing new received
STEADY_SECONDS = 10  # a call that lasts this long had its daemon back
# As hackctl's, in client/connection/channel.cc.
CHANNEL_OPTIONS = [
    ("grpc.max_receive_message_length", -1),
    ("grpc.enable_http_proxy", 0),
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.keepalive_time_ms", 60_000),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 2000),
]
# Each RPC has a request type of its own.
PATHS = {
    method.input_type.name: f"/{service.full_name}/{method.name}"
    for module in (
        daemon_service_pb2,
        dataset_service_pb2,
        job_service_pb2,
        model_service_pb2,
        review_service_pb2,
        scoring_service_pb2,
    )
    for service in module.DESCRIPTOR.services_by_name.values()
    for method in service.methods
}
ERRORS: dict[grpc.StatusCode, type[HackError]] = {
    grpc.StatusCode.INVALID_ARGUMENT: InvalidInput,
    grpc.StatusCode.NOT_FOUND: NotFound,
    grpc.StatusCode.UNAUTHENTICATED: Denied,
    grpc.StatusCode.PERMISSION_DENIED: Denied,
    grpc.StatusCode.RESOURCE_EXHAUSTED: Exhausted,
    grpc.StatusCode.UNIMPLEMENTED: Unsupported,
}
UNREACHABLE = {grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED, grpc.StatusCode.CANCELLED}
OPEN: "weakref.WeakSet[Connection]" = weakref.WeakSet()


@atexit.register
def close_all() -> None:
    """gRPC's own finalisers run after its threads have been stopped, and may then fail or wait for ever."""
    for connection in list(OPEN):
        connection.close()


os.register_at_fork(after_in_child=OPEN.clear)  # they are the parent's to close


def start_private_daemon(environment: dict[str, str] | None = None) -> str:
    """Has hackctl start the daemon that its own commands share, and returns the address."""
    if not (hackctl := find_hackctl()):
        raise Unavailable(
            "name a daemon, as Client('HOST:PORT') or in HACK_SERVER, or put hackctl on PATH to start one"
        )
    done = subprocess.run([hackctl, "--json", "status"], capture_output=True, check=False, env=environment)
    if done.returncode != 0:
        raise Unavailable(os.fsdecode(done.stderr).strip())
    return str(json.loads(done.stdout)["server"])


class TooLarge(Exhausted):
    """A proxy has refused a request for its size."""


def proxy_status(error: Any) -> str:
    """A proxy answers with a status of HTTP's, or resets a stream that has begun. Empty for any other error."""
    details = error.details() or ""
    if error.code() == grpc.StatusCode.INTERNAL and "RST_STREAM" in details:
        return "reset"
    return details.partition("http2 header with status: ")[2][:3]


def was_cut_short(error: Any) -> bool:
    return proxy_status(error) in ("reset", "504")


def is_loss(error: Any) -> bool:
    return error.code() in UNREACHABLE or proxy_status(error) == "reset"


def is_busy(error: Any) -> bool:
    marked = any(key == "grpc-retry-pushback-ms" for key, _ in error.trailing_metadata() or ())
    return marked or error.details() == "Server Threadpool Exhausted"


class Connection:
    """A call that finds the daemon gone or busy is made again, so each must be safe to repeat."""

    def __init__(self, server: str | None, project: str, access: Access, retry_seconds: float) -> None:
        named = server or os.environ.get("HACK_SERVER")
        self.is_private = not named
        self.address = named or start_private_daemon()
        self.project = f"projects/{to_wire(project)}"
        self._retry_seconds = retry_seconds
        self._has_answered = False  # until then its address is more likely wrong, and it is not waited for
        credentials = None if self.is_private else access.credentials()
        self._metadata = [] if self.is_private else access.metadata(self.address, credentials is not None)
        self._variables = {"HACK_PROJECT": project, "HACK_RETRY_SECONDS": f"{min(max(retry_seconds, 0), 1e6):f}"}
        self._is_closed = False
        self._most_request_bytes: int | None = None
        with ExitStack() as resources:
            target = self.address
            if self.is_private:  # a socket's path has room for 107 bytes, and the folder's may be longer
                socket = Path(self.address.removeprefix("unix:"))
                folder = os.open(socket.parent, os.O_RDONLY)
                resources.callback(weakref.finalize(self, os.close, folder))
                target = f"unix:/proc/self/fd/{folder}/{socket.name}"
                self._variables |= {"HACK_SERVER": "", "HACK_HOME": str(socket.parent)}
            else:
                self._variables |= {"HACK_SERVER": self.address, **access.variables()}
            self._channel: Any = resources.enter_context(
                grpc.secure_channel(target, credentials, CHANNEL_OPTIONS)
                if credentials
                else grpc.insecure_channel(target, CHANNEL_OPTIONS)
            )
            self._hold_private_daemon()
            status = daemon_service_pb2.GetStatusRequest()
            self.limits = self.call(status, daemon_service_pb2.GetStatusResponse, CONNECT_SECONDS).limits
            self._has_answered = True
            self._resources = resources.pop_all()
        OPEN.add(self)

    def close(self) -> None:
        self._is_closed = True
        self._resources.close()

    def hackctl_environment(self) -> dict[str, str]:
        """In which hackctl reaches the same daemon as the same caller. A command line would show the token."""
        self._check_open()
        merged = os.environ | self._variables
        return {name: value for name, value in merged.items() if value or name not in self._variables}

    def name_in(self, collection: str, name: object) -> str:
        return f"{self.project}/{collection}/{to_wire(str(name))}"

    def call(
        self, request: Message, response: type[Response], seconds: float | None = None, *, once: bool = False
    ) -> Response:
        self._check_open()
        method = self._channel.unary_unary(PATHS[request.DESCRIPTOR.name])
        failures: list[float] = []
        while True:
            try:
                return response.FromString(method(request.SerializeToString(), seconds, self._metadata))
            except grpc.RpcError as error:
                if once or not self._ride_out(error, failures):
                    raise self._translated(error) from None

    def glance(self, request: Message, response: type[Response]) -> Response:
        """For showing an object, which should not wait for a daemon to come back."""
        return self.call(request, response, GLANCE_SECONDS, once=True)

    def stream(self, request: Message, response: type[Response], *, repeats: bool = True) -> Iterator[Response]:
        """After a loss it skips what it has yielded if the stream `repeats`; otherwise the caller updates `request`."""
        self._check_open()
        method = self._channel.unary_stream(PATHS[request.DESCRIPTOR.name])
        failures: list[float] = []
        yielded = 0
        while True:
            answers = method(request.SerializeToString(), metadata=self._metadata)
            start, before = time.monotonic(), yielded
            try:
                for answer in islice(answers, yielded if repeats else 0, None):
                    yielded += 1
                    yield response.FromString(answer)
                return
            except grpc.RpcError as error:
                if yielded > before if was_cut_short(error) else time.monotonic() - start > STEADY_SECONDS:
                    failures.clear()
                if not self._ride_out(error, failures):
                    raise self._translated(error) from None
            finally:
                answers.cancel()

    def send(self, first: Message, rest: Iterator[Message], response: type[Response]) -> Response:
        """A stream of requests, which is sent only once. If `rest` raises, the call is cancelled."""
        self._check_open()
        # gRPC reads the requests in a thread of its own, and would only log what is raised there.
        waiting: SimpleQueue[bytes | None] = SimpleQueue()
        room = threading.Semaphore(2)

        def requests() -> Iterator[bytes]:
            while (request := waiting.get()) is not None:
                yield request
                room.release()

        call = self._channel.stream_unary(PATHS[first.DESCRIPTOR.name]).future(requests(), metadata=self._metadata)
        call.add_done_callback(lambda _: room.release())
        try:
            for request in chain([first], rest):
                room.acquire()
                if call.done():
                    break
                waiting.put(request.SerializeToString())
            waiting.put(None)
            return response.FromString(call.result())
        except grpc.RpcError as error:
            raise self._translated(error) from None
        finally:
            call.cancel()
            waiting.put(None)

    def in_pieces(self, inputs: list[Input], send: Callable[[list[Input]], object]) -> None:
        """Calls `send` with the inputs in order: all at once, or as many as a proxy has been seen to let through."""
        most = self._most_request_bytes
        try:
            if len(inputs) == 1 or most is None or sum(made.ByteSize() for made in inputs) <= most:
                send(inputs)
                return
        except TooLarge as refusal:
            size = sum(made.ByteSize() for made in inputs)
            if len(inputs) == 1:
                raise Exhausted(f"cannot send '{from_wire(inputs[0].id)}', of {size} bytes: {refusal}") from None
            self._most_request_bytes = size // 2
        self.in_pieces(inputs[: len(inputs) // 2], send)
        self.in_pieces(inputs[len(inputs) // 2 :], send)

    def pages(self, request: Any, response: type[Response]) -> Iterator[Response]:
        while True:
            page: Any = self.call(request, response)
            yield page
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def _check_open(self) -> None:
        if not self._is_closed:
            return
        if not threading.main_thread().is_alive() and threading.current_thread().daemon:
            raise SystemExit  # the program is ending, and this ends a thread in silence
        raise InvalidInput("the client is closed")

    def _hold_private_daemon(self) -> None:
        if self.is_private:  # with a call in flight it does not leave for being idle
            self._hold = self._channel.unary_stream("/grpc.health.v1.Health/Watch")(b"", wait_for_ready=True)

    def _ride_out(self, error: grpc.RpcError, failures: list[float]) -> bool:
        """Pauses, and returns whether to try again. `failures` keeps the times of the call's earlier ones."""
        self._check_open()
        failures.append(time.monotonic())
        if was_cut_short(error):
            return len(failures) < MOST_CUTS and self._retry_seconds > 0
        is_lost = self._has_answered and is_loss(error)
        if not (is_lost or is_busy(error)) or failures[-1] - failures[0] >= self._retry_seconds:
            return False
        time.sleep(PAUSE_SECONDS)
        self._check_open()
        if is_lost and self.is_private:
            start_private_daemon(self.hackctl_environment())
            self._hold_private_daemon()
        return True

    def _translated(self, error: grpc.RpcError) -> HackError:
        message = from_wire(error.details() or "")
        if "CERTIFICATE_VERIFY_FAILED" in message:
            message = "its certificate is not trusted, or has expired; give the daemon's cert.pem as tls_ca"
        if proxy_status(error) == "413":
            return TooLarge(
                "a proxy in front of hackd refuses a request of this size (HTTP 413); "
                "in nginx, set client_max_body_size 0"
            )
        if was_cut_short(error):
            message = (
                "a proxy ended the call, perhaps for its time or size; "
                "in nginx see grpc_read_timeout and client_max_body_size"
            )
        if is_loss(error):
            return Unavailable(f"cannot reach hackd at {self.address}: {message}")
        if error.code() == grpc.StatusCode.UNIMPLEMENTED and not message:
            message = f"hackd at {self.address} does not have this call; it may be of an older release"
        return ERRORS.get(error.code(), HackError)(message)
