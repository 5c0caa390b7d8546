"""Runs the commands of docs/tasks/, in a folder that holds photos/."""

import csv
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT
from daemon import Daemon, wait_until
from PIL import Image
from plates import dirty_set, plate, scratched


def blocks(guide, language="sh"):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / f"docs/tasks/{guide}.md").read_text(), re.DOTALL)


def shell(*scripts):
    return subprocess.check_output(["bash", "-e", "-o", "pipefail", "-c", "".join(scripts)], text=True)


@pytest.fixture(autouse=True)
def in_a_users_folder(server, photos, tmp_path, monkeypatch):
    shutil.copytree(photos, tmp_path / "photos")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HACK_SERVER", server)


def test_clean(tmp_path, monkeypatch):
    shutil.copytree("photos", "shop/train")
    Path("shop/val/trouser").mkdir(parents=True)
    shutil.copy("photos/trouser/7.png", "shop/val/trouser/leak.png")
    Path("decisions.csv").write_text(blocks("clean", "csv")[0])
    monkeypatch.setenv("BROWSER", "true")
    with Daemon(tmp_path, "--http-listen", "127.0.0.1:0") as daemon:
        monkeypatch.setenv("HACK_SERVER", daemon.address)
        monkeypatch.setenv("HACK_HOME", str(tmp_path / "home"))
        printed = shell(*blocks("clean"))
    assert f"{daemon.url}/#" in printed
    assert re.search(r"trouser/3.png\W+removed", printed)
    with Path("clean.csv").open() as rows:
        labels = {row["path"]: row["label"] for row in csv.DictReader(rows)}
    assert labels["photos/trouser/misfiled.png"] == "sneaker"
    assert "photos/trouser/3.png" not in labels and "photos/sneaker/copy.png" not in labels
    assert len(list(Path("clean").glob("*/*"))) == len(labels) == 240
    assert "trouser/misfiled.png" in Path("relabel.csv").read_text()
    assert "train/trouser/7.png" in Path("val.csv").read_text()
    assert np.load("features.npy").shape == (241, 28 * 28)
    assert "trouser/misfiled.png" in Path("results/report.html").read_text()
    assert "trouser/1.png" not in Path("sneaker.html").read_text()
    assert Image.open("disk.png").size == (1600, 1600)


def test_subset(fashion):
    Path("unlabelled").mkdir()
    for index, pixels in enumerate([*fashion[1][130:160], *fashion[7][130:160]]):
        Image.fromarray(pixels).save(f"unlabelled/{index}.png")
    shell(*blocks("subset"))
    assert len(list(Path("to-label").glob("*/*.png"))) == 20
    with Path("subset.csv").open() as rows:
        assert [row["class"] for row in csv.DictReader(rows)] == ["sneaker"] * 12 + ["trouser"] * 12
    assert [link.resolve().parents[1] for link in Path("subset").glob("*/*")] == [Path.cwd() / "photos"] * 72


def test_unlabelled():
    assert re.search(r"photos/sneaker/1.png +all ", shell(*blocks("unlabelled")))
    assert Image.open("kinds.png").size == (1600, 1600)


@pytest.mark.skipif(not shutil.which("inotifywait") and not os.environ.get("CI"), reason="it needs inotify-tools")
def test_watch(fashion):
    train, watch, carry = blocks("watch")
    shell(train)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(["bash", "-c", watch], start_new_session=True, **pipes) as watcher:
        try:
            assert "Watches established.\n" in watcher.stderr
            for name, pixels, is_odd in [("sneaker", fashion[7][3], False), ("bag", fashion[8][0], True)]:
                Image.fromarray(pixels).save(f"incoming/{name}.png")
                answer = json.loads(watcher.stdout.readline())
                assert (answer["path"], answer["outlier"]) == (f"incoming/{name}.png", is_odd)
        finally:
            os.killpg(watcher.pid, signal.SIGTERM)
    assert "photos@1" in shell(carry)


def start_as_in(block, addresses):
    """Starts a guide's daemon on free ports, and notes which of the guide's addresses they stand for."""
    grpc_address, http_address = (re.search(f" --{flag} (\\S+)", block)[1] for flag in ("listen", "http-listen"))
    flags = shlex.split(block.replace(f"--listen {grpc_address}", "").replace(http_address, "127.0.0.1:0"))[1:]
    daemon = Daemon(Path.cwd() / grpc_address, *flags, listen="127.0.0.1:0", data=False)
    addresses |= {grpc_address: daemon.address, http_address: re.search(r"on http://([\d.:]+)", daemon.log())[1]}
    return daemon


def test_gate(fashion, monkeypatch):
    serve, train, call, stage, promote, roll_back, export, replicate, swap, ask = blocks("gate")
    Image.fromarray(fashion[8][0]).save("new.png")  # a bag, among trousers and sneakers
    monkeypatch.setenv("no_proxy", "*")
    addresses = {}

    def follow(script):
        return shell(re.sub(r"127\.0\.0\.1:\d+", lambda found: addresses[found[0]], script))

    def versions_in(printed):
        return re.findall(r'"projects/default/models/photos@(\d+)"', printed)

    with start_as_in(serve, addresses) as daemon:
        monkeypatch.setenv("HACK_SERVER", daemon.address)
        follow(train)
        assert len(re.findall(r'"outlier": ?true', follow(call))) == 2
        assert re.search(r"\d+ an outlier in only one", follow(stage))
        assert versions_in(follow(call)) == ["1", "1"]
        assert versions_in(follow(promote)) == ["2"]
        assert "roll-back" in follow(roll_back)
        assert versions_in(follow(call)) == ["1", "1"]
        follow(export)
        with start_as_in(replicate, addresses):
            assert versions_in(follow(ask)) == ["1"]
            follow(swap)
            wait_until(lambda: versions_in(follow(ask)) == ["2"])


def test_inspect(tmp_path, monkeypatch):
    dirty_set(Path("parts"), good=60, flawed=3)
    Path("today").mkdir()
    scratched(plate(np.random.default_rng(1)), 110, 100).save("today/17.png")
    monkeypatch.setenv("BROWSER", "true")
    monkeypatch.setenv("no_proxy", "*")
    with Daemon(tmp_path, "--http-listen", "127.0.0.1:0") as daemon:
        monkeypatch.setenv("HACK_SERVER", daemon.address)
        monkeypatch.setenv("HACK_HOME", str(tmp_path / "home"))
        printed = shell("".join(blocks("inspect")).replace("http://127.0.0.1:8080", daemon.url))
        subprocess.run([sys.executable, "-c", *blocks("inspect", "python")], check=True)
    assert "plate/flawed-2.png" in printed and "defect: " in printed and '"oddestRegion"' in printed
    with Path("today.csv").open() as rows:
        assert [(row["findings"], int(row["region_left"]) < 110) for row in csv.DictReader(rows)] == [("defect", True)]
    assert Image.open("why.png").height > 400 and Image.open("flaw.png").width < 100


def test_python():
    program = "\n".join([*blocks("python", "python"), "print(len(frame) - len(keep) >= 2, train_on[0].shape)"])
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert re.search(r"trouser/misfiled.png [\d.]+ sneaker", printed)
    assert "mislabelled: Its label is probably wrong" in printed
    assert printed.endswith("True (20, 32)\n")
