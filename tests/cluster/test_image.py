"""Builds the Dockerfile with buildah over a base from debootstrap, and runs the image as an engine would."""

import json
import os
import shutil
import signal
import ssl
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from daemon import run, wait_until
from programs import DEMO, ROOT, assert_ranks_the_demo, free_port, output, running

# As process 1, with a read-only root. buildah's own chroot isolation gives neither.
ENGINE = """
root=$1 data=$2 user=$3; shift 3
mount --bind "$root" "$root"
mount -t proc proc "$root/proc"
for folder in /dev /sys; do mount --rbind $folder "$root$folder"; done
mount --bind "$data" "$root/data"
mount -o remount,bind,ro "$root"
exec chroot --userspec="$user" "$root" env --ignore-environment --chdir=/data "$@"
"""


@pytest.fixture(scope="module")
def buildah(tmp_path_factory):
    folder = tmp_path_factory.mktemp("buildah")
    command = ["buildah", "--storage-driver=vfs", f"--root={folder}/images", f"--runroot={folder}/run"]
    output("debootstrap", "--variant=minbase", "bookworm", folder / "base")
    container = output(*command, "from", "scratch").strip()
    output(*command, "add", container, folder / "base", "/")
    output(*command, "commit", "--rm", container, "localhost/base")
    yield command
    shutil.rmtree(folder)


class Image:
    def __init__(self, buildah, variant, folder):
        # This machine's installer and authorities, which may be needed to reach packages, and its compiler cache.
        cache = ROOT / ".tools/ccache"
        installer = Path(os.environ["HACK_TEST_INSTALLER"])
        mounts = [f"{installer}:/usr/local/bin/{installer.name}:ro", f"{cache}:{cache}"]
        mounts.append(f"{ssl.get_default_verify_paths().cafile}:/usr/local/share/authorities.pem:ro")
        arguments = {"BASE": "localhost/base", "VARIANT": variant, "SOURCE": ROOT}
        arguments["AUTHORITIES"] = "/usr/local/share/authorities.pem"
        flags = [f"--volume={mount}" for mount in mounts] + [f"--build-arg={k}={v}" for k, v in arguments.items()]
        flags += ["--isolation=chroot", "--pull-never", "--format=docker", f"--tag=localhost/{variant}"]
        subprocess.run([*buildah, "build", *flags, ROOT], check=True)
        self.config = json.loads(output(*buildah, "inspect", "--type=image", variant))["Docker"]["config"]
        self.root = Path(output(*buildah, "mount", output(*buildah, "from", "--pull-never", variant).strip()).strip())
        self.data = folder / "data"
        output("cp", "--archive", self.root / "data", self.data)

    def command(self, *words):
        engine = ["unshare", "--mount", "--pid", "--fork", "--kill-child", "sh", "-ec", ENGINE, "sh"]
        return [*engine, self.root, self.data, self.config["User"], *self.config["Env"], *words]

    @contextmanager
    def serving(self):
        """Yields a client outside."""
        entry, address = self.config["Entrypoint"], f"127.0.0.1:{free_port()}"
        check = self.command(*self.config["Healthcheck"]["Test"][1:])
        output(*self.command(*entry, "init", "/data/access"))
        access = ["--tls-ca", self.data / "access/cert.pem", "--token-file", self.data / "access/admin.token"]
        log = self.data.parent / "log"
        with running(log, *self.command(f"HACKD_LISTEN={address}", *entry, *self.config["Cmd"])) as engine:
            wait_until(lambda: run(*check).returncode == 0 or engine.poll() is not None)
            assert engine.poll() is None, log.read_text()
            yield ["hackctl", "--server", address, *access]
            pid = int(Path(f"/proc/{engine.pid}/task/{engine.pid}/children").read_text())
            assert Path(f"/proc/{pid}").stat().st_uid != 0
            os.kill(pid, signal.SIGTERM)
            assert engine.wait(30) == 0
        assert run(*check).returncode == 1


@pytest.mark.parametrize("variant", ["cpu", "cuda"])
def test_the_daemon_in_it_ranks_for_a_client_outside(buildah, variant, scratch):
    image = Image(buildah, variant, scratch)
    assert not [path for name in ("cc1*", "*g++", "nvcc") for path in image.root.rglob(name)]
    assert (image.root / "opt/hack/lib/hack/libtorch_cuda.so").exists() == (variant == "cuda")
    shutil.copytree(DEMO, scratch / "demo")
    with image.serving() as hackctl:
        assert_ranks_the_demo(hackctl, scratch / "out")
    print(output("du", "--summarize", "--human-readable", image.root))
