"""A daemon of the part's own, which can be killed and started again."""

import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Self, TypeVar

import grpc
from google.protobuf.message import Message

import hack
from hack.v1 import daemon_service_pb2, model_service_pb2
from hack_daemon.prove.processes import POLL_SECONDS, ending, started, wait_for_session
from hack_daemon.prove.trial import FailureError, Trial

Response = TypeVar("Response", bound=Message)

PROJECT = "projects/default"
LONGEST_SOCKET_PATH = 107
LEAVING_SECONDS = 25  # as the daemon promises
IDLE_SECONDS = 3600  # so that it gives the card back even if this program is killed
GPU_TROUBLE = re.compile(r"^\S+ \S+ (?:warning|error|critical): (.*(?:GPU|CUDA).*)", re.MULTILINE)


class Daemon:
    """Runs within a `with` block. Use one at a time, because a card may take only one process."""

    def __init__(
        self, trial: Trial, device: str, *flags: object, has_backbone: bool = False, serves: Sequence[Path] = ()
    ) -> None:
        """With `serves`, it is a replica that only scores with those model files."""
        setting = trial.setting
        self.trial = trial
        self.quoted: set[str] = set()  # the messages from its logs that the trial has already
        self._device = device
        self._log = trial.new_log(f"hackd on {device}")
        self._environment = dict(os.environ)
        self._command = [setting.programs / "hackd", "--device", device, "--idle-exit", IDLE_SECONDS, *flags]
        self._command += ["--import-root", setting.photo_folder()]
        if serves:
            self._command += [f"--serve={file}" for file in serves]
        elif has_backbone and setting.random_weights:
            self._command.append("--random-weights")
            self._environment.pop("HACK_WEIGHTS_DIR", None)
        else:
            self._command += ["--data-dir", setting.new_folder()]
        self._running = ExitStack()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        with self._running:
            if (status := self._process.poll()) is not None:
                self.trial.check(False, f"hackd on {self._device} ended early, with {ending(status)}")
            elif kind is None:
                self._stop()
        for message in GPU_TROUBLE.findall(self._logged()):
            if not any(known in message for known in self.quoted):
                self.quoted.add(message)
                self.trial.check(False, f'hackd logged "{message}"')

    def start(self) -> None:
        with ExitStack() as resources:
            folder = str(self.trial.setting.new_folder())
            if len(os.fsencode(folder + "/s")) > LONGEST_SOCKET_PATH:
                folder = resources.enter_context(tempfile.TemporaryDirectory(prefix="hack-prove-", dir="/tmp"))
            address, earlier = f"unix:{folder}/s", len(self._logged())
            command = [*self._command, "--listen", address]
            self._process = resources.enter_context(started(command, self._log, self._environment))
            while "listening on" not in self._logged()[earlier:]:
                if (status := self._process.poll()) is not None:
                    lines = [line for line in self._logged()[earlier:].strip().splitlines() if " info: " not in line]
                    said = " ".join(lines[-2:])
                    raise FailureError(f"hackd did not start, and ended with {ending(status)}: {said}")
                time.sleep(POLL_SECONDS)
            self._connections = resources.enter_context(ExitStack())
            self.client = self._connections.enter_context(hack.Client(address, retry_seconds=1))
            options = [("grpc.enable_http_proxy", 0), ("grpc.max_receive_message_length", -1)]
            self._channel: Any = self._connections.enter_context(grpc.insecure_channel(address, options))
            self._running = resources.pop_all()

    def kill(self) -> None:
        """Sends SIGKILL to the daemon alone. Its workers must die by themselves."""
        with self._running:
            self._process.kill()
            if not wait_for_session(self._process.pid):
                self.trial.check(False, "a worker outlived the daemon that was killed")

    def call(self, method: str, request: Message, response: type[Response]) -> Response:
        """For what the client does not offer, or would add its own time to. `method` is SERVICE/METHOD."""
        with self._translating(method):
            return response.FromString(self._channel.unary_unary(f"/hack.v1.{method}")(request.SerializeToString()))

    def stream(self, method: str, request: Message, response: type[Response]) -> Iterator[Response]:
        with self._translating(method):
            answers = self._channel.unary_stream(f"/hack.v1.{method}")(request.SerializeToString())
            try:
                yield from map(response.FromString, answers)
            finally:
                answers.cancel()

    def status(self) -> daemon_service_pb2.GetStatusResponse:
        request = daemon_service_pb2.GetStatusRequest()
        return self.call("DaemonService/GetStatus", request, daemon_service_pb2.GetStatusResponse)

    def precision_of(self, model: hack.Model) -> str:
        request = model_service_pb2.GetModelRequest(name=f"{PROJECT}/models/{model.name}")
        answer = self.call("ModelService/GetModel", request, model_service_pb2.GetModelResponse)
        return answer.model.options.precision or "float32"

    def scores_on_the_cpu(self) -> bool:
        """It does, beside a GPU, if that one takes only one process and so is left to the jobs."""
        return "scoring uses the CPU" in self._logged()

    def _stop(self) -> None:
        """A process that ends by itself lets compute-sanitizer finish its report."""
        self._connections.close()  # or gRPC would print that the daemon has gone
        self._process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(LEAVING_SECONDS)
        if (status := self._process.poll()) != 0:
            outcome = "did not leave" if status is None else f"ended with {ending(status)}"
            self.trial.check(False, f"after SIGTERM, hackd on {self._device} {outcome}")

    def _logged(self) -> str:
        return self._log.read_text(errors="replace")

    @contextmanager
    def _translating(self, method: str) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as error:
            raise FailureError(f"{method} gave {error.code().name}: {error.details()}") from None
