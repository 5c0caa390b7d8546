"""What the cluster tests share: the demo's ten classes, and the local executor's answer for them."""

import os
import shutil

import pytest
from daemon import Daemon
from programs import DEMO, OPTIONS, ROOT, output

os.environ["PATH"] = f"{ROOT / 'build/bin'}{os.pathsep}{os.environ['PATH']}"


@pytest.fixture(scope="session")
def local_ranking(tmp_path_factory):
    with Daemon(tmp_path_factory.mktemp("local"), "--threads-per-class", 1) as daemon:
        hackctl = ["hackctl", "--server", daemon.address]
        output(*hackctl, "dataset", "submit", DEMO, "--name", "d")
        output(*hackctl, "train", "d", *OPTIONS)
        return output(*hackctl, "ranking", "d", "--format", "csv")


@pytest.fixture
def scratch(tmp_path):
    """For gigabytes, which pytest would keep."""
    yield tmp_path
    shutil.rmtree(tmp_path)
