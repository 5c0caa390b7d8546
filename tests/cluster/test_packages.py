"""Installs outside the checkout, and ranks where the checkout cannot be seen."""

import os
import shutil
import subprocess

import pytest
from daemon import run
from programs import DEMO, ROOT, assert_ranks_the_demo, output


def with_mounts(script, *command):
    """A command that runs after `script` has mounted things for it alone."""
    return ["unshare", "--mount", "sh", "-ec", f'{script}; exec "$@"', ROOT, *command]


def assert_ranks_without_the_checkout(prefix, folder):
    shutil.copytree(DEMO, folder / "demo")
    env = {"PATH": "/usr/bin:/bin", "HOME": str(folder), "HACK_IDLE_SECONDS": "1"}
    hackctl = with_mounts('mount -t tmpfs none "$0"', prefix / "bin/hackctl")
    assert_ranks_the_demo(hackctl, folder / "out", env=env, cwd=folder)


@pytest.fixture
def clone(scratch):
    """Of the last commit."""
    output("git", "clone", "--quiet", ROOT.as_uri(), scratch / "clone")
    return scratch / "clone"


def install(clone, *arguments):
    """At the checkout's path, so that its compiler cache serves."""
    (clone / ".tools/ccache").mkdir(parents=True)
    script = 'mount --bind "$0/.tools/ccache" .tools/ccache; mount --rbind . "$0"'
    output(*with_mounts(script, ROOT / "run", "install", *arguments), cwd=clone)


def test_from_a_clone(clone, scratch):
    install(clone, scratch / "installed")
    shutil.rmtree(clone)
    tree = (scratch / "installed").rename(scratch / "moved")
    assert_ranks_without_the_checkout(tree, scratch)

    script = "mount --bind bin /usr/local/bin; systemd-analyze verify lib/systemd/system/hackd.service 2>&1"
    assert output(*with_mounts(script, "true"), cwd=tree) == ""


def test_the_client_alone_builds_without_libtorch(clone, scratch):
    install(clone, scratch / "installed", "hackctl")
    assert not list(clone.glob(".tools/*/lib/libtorch*"))
    shutil.rmtree(clone)
    assert [path.name for path in (scratch / "installed/bin").iterdir()] == ["hackctl"]
    assert run(scratch / "installed/bin/hackctl", "--version").returncode == 0


def test_from_the_conda_packages(clone, scratch):
    channel = scratch / "channel"
    flags = ["--recipe", clone / "deploy/conda", "--channel", "conda-forge", "--output-dir", channel]
    subprocess.run(["rattler-build", "build", *flags], check=True)
    shutil.rmtree(clone)
    create = [os.environ["HACK_TEST_INSTALLER"], "create", "--yes", "--quiet", "--override-channels"]
    for name in ("hackctl", "hackd"):
        output(*create, "--channel", channel.as_uri(), "--channel", "conda-forge", "--prefix", scratch / name, name)
    assert not list(scratch.glob("hackctl/lib/libtorch*"))
    assert_ranks_without_the_checkout(scratch / "hackd", scratch)
    print(output("du", "--human-readable", *channel.glob("*/*.conda")))
