"""The real FiftyOne, on a database of its own, and a real daemon. Neither is reachable from another machine."""

import importlib
import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from daemon import Daemon, wait_until

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("HACK_TEST_BUILD", ROOT / "build"))
os.environ["PATH"] = f"{BUILD / 'bin'}{os.pathsep}{os.environ['PATH']}"


@pytest.fixture(scope="session")
def database(tmp_path_factory):
    assert shutil.which("mongod"), "these tests need mongod on PATH"
    folder = tmp_path_factory.mktemp("mongo")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    log = folder / "log"
    flags = ["--dbpath", folder, "--logpath", log, "--bind_ip", "127.0.0.1", "--port", str(port), "--nounixsocket"]
    with subprocess.Popen(["mongod", *flags]) as mongod:
        try:
            wait_until(lambda: mongod.poll() is not None or (log.exists() and "Waiting for conn" in log.read_text()))
            assert mongod.poll() is None, log.read_text()
            yield f"mongodb://127.0.0.1:{port}"
        finally:
            mongod.kill()


@pytest.fixture(scope="session")
def fo(database, tmp_path_factory):
    home = tmp_path_factory.mktemp("fiftyone")
    with pytest.MonkeyPatch.context() as patch:  # it reads these as it is imported
        patch.setenv("HOME", str(home))
        patch.setenv("FIFTYONE_DO_NOT_TRACK", "true")
        patch.setenv("FIFTYONE_DATABASE_URI", f"{database}/?serverSelectionTimeoutMS=1000")
        fiftyone = importlib.import_module("fiftyone")
        assert fiftyone.config.do_not_track
        yield fiftyone
        fiftyone.core.odm.database._disconnect()


@pytest.fixture(scope="session")
def client(tmp_path_factory):
    with Daemon(tmp_path_factory.mktemp("daemon")) as daemon, daemon.client() as connected:
        yield connected
