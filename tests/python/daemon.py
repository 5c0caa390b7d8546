"""A real daemon that a test can kill and start again, and ways to call it."""

import os
import re
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import grpc
from google.protobuf import message_factory

import hack
from hack.v1 import (
    daemon_service_pb2,
    dataset_service_pb2,
    job_service_pb2,
    model_service_pb2,
    review_service_pb2,
    scoring_service_pb2,
)

METHODS = {
    method.name: method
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


def run(*command, env=None):
    return subprocess.run(
        list(map(str, command)), capture_output=True, text=True, check=False, env=os.environ | (env or {}), timeout=300
    )


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.01)
    return found


def request_for(method, **fields):
    return message_factory.GetMessageClass(METHODS[method].input_type)(**fields)


def stub(channel, method):
    described = METHODS[method]
    arity = "_".join(
        "stream" if streams else "unary" for streams in (described.client_streaming, described.server_streaming)
    )
    return getattr(channel, arity)(
        f"/{described.containing_service.full_name}/{method}",
        lambda request: request.SerializeToString(),
        message_factory.GetMessageClass(described.output_type).FromString,
    )


class Daemon:
    """It listens on a socket in `folder` unless `listen` is given. `launcher` is a command to start it through.

    With `data=False` it is told of no data folder.
    """

    def __init__(self, folder, *flags, listen=None, data=None, env=None, launcher=()):
        folder.mkdir(parents=True, exist_ok=True)
        self.data = data or folder / "data"
        self.address = listen or f"unix:{folder}/s"
        self._log = folder / "log"
        self._command = [*launcher, "hackd", *([] if data is False else ["--data-dir", self.data]), *flags]
        self._env = os.environ | (env or {})
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self.channel.close()

    def start(self):
        with self._log.open("w") as errors:
            command = [*map(str, self._command), "--listen", self.address]
            self.process = subprocess.Popen(command, stderr=errors, env=self._env)
        found = wait_until(
            lambda: re.search(r'listening on ([^\s"]+)[\n"]', self.log()) or self.process.poll() is not None
        )
        assert self.process.poll() is None, self.log()
        self.address = found[1]
        self.channel = grpc.insecure_channel(
            self.address, [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0)]
        )

    def kill(self):
        self.process.kill()
        self.process.wait()

    def log(self):
        return self._log.read_text()

    @property
    def url(self):
        """Of its HTTP server, once that listens."""
        return re.search(r'review app on ([^\s"]+)', self.log())[1]

    def workers(self):
        """Not a child that has yet to start its program, for which the daemon is still waiting."""
        found, own = [], Path(f"/proc/{self.process.pid}/cmdline").read_bytes()
        for thread in Path(f"/proc/{self.process.pid}/task").iterdir():
            with suppress(OSError):  # a thread may end meanwhile
                for pid in (thread / "children").read_text().split():
                    with suppress(OSError):
                        found += [int(pid)] if Path(f"/proc/{pid}/cmdline").read_bytes() != own else []
        return found

    def client(self, **options):
        return hack.Client(self.address, **options)

    def hackctl(self, *arguments, env=None):
        return run("hackctl", "--server", self.address, *arguments, env=env)

    def spawn(self, *arguments, **options):
        command = ["hackctl", "--server", self.address, *map(str, arguments)]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)

    def call(self, method, token=None, **fields):
        """Returns the response, or a list of a stream's."""
        request, described = request_for(method, **fields), METHODS[method]
        metadata = [("authorization", f"Bearer {token}")] if token else []
        answer = stub(self.channel, method)(
            iter([request]) if described.client_streaming else request, metadata=metadata
        )
        return list(answer) if described.server_streaming else answer

    def refusal(self, method, token=None, **fields):
        """Returns the name of the status, and its message."""
        try:
            self.call(method, token, **fields)
        except grpc.RpcError as error:
            return error.code().name, error.details()
        return "OK", ""

    def progress(self, job, project="default"):
        return self.call("GetJob", name=f"projects/{project}/jobs/{job.id}").job.progress
