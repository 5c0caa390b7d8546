"""hackctl's way from findings to a clean data set: decide, decisions, apply, diff, select and ui."""

import csv
import io
import json
import os
import shlex
import shutil
import signal
import stat
import subprocess
import urllib.parse
import urllib.request
import zipfile
from contextlib import suppress
from pathlib import Path

import grpc
import numpy as np
import pytest
from daemon import Daemon, request_for, run, stub, wait_until
from model_file import PLANTED, replace_results
from PIL import Image

LATIN = os.fsdecode(b"=x/caf\xe9.png")
ODD_PATHS = ["=x/-1.png", '=x/a, "b".png', "=x/edge.png ", LATIN]
HEADER = "path,decision,class\n"


class User:
    """Runs hackctl in a folder of their own."""

    def __init__(self, folder, **variables):
        self.folder = folder
        self.env = {**os.environ, "LOGNAME": "ann", "HACK_HOME": str(folder / "home"), **variables}

    def attempt(self, *arguments, text=""):
        command = ["hackctl", *map(str, arguments)]
        options = {"capture_output": True, "errors": "surrogateescape", "timeout": 300}
        return subprocess.run(command, cwd=self.folder, env=self.env, input=text, check=False, **options)

    def __call__(self, *arguments, text=""):
        outcome = self.attempt(*arguments, text=text)
        assert outcome.returncode == 0, outcome.stderr
        return outcome.stdout

    def rows(self, *arguments):
        return list(csv.DictReader(io.StringIO(self(*arguments))))

    def refusal(self, *arguments, text="", status=1):
        outcome = self.attempt(*arguments, text=text)
        assert outcome.returncode == status, outcome.stdout + outcome.stderr
        return outcome.stderr

    def classes(self, model):
        rows = map(json.loads, self("--json", "ranking", model).splitlines())
        return {row["path"]: row["class"] for row in rows}


@pytest.fixture(scope="module")
def ann(server, project, fashion, tmp_path_factory):
    """She has ranked shop/, which has a class and some files with awkward names."""
    user = User(tmp_path_factory.mktemp("ann"), HACK_SERVER=server, HACK_PROJECT=project)
    paths = [f"{name}/{index}.png" for name in ("trouser", "=x") for index in range(20)] + ODD_PATHS
    for index, path in enumerate(paths):
        (user.folder / "shop" / path).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(fashion[1 if index < 20 else 7][index]).save(user.folder / "shop" / path, "PNG")
    assert user("rank", "shop", "--epochs", 2, "--out", "results").endswith("\n  hackctl ui shop@1\n")
    return user


@pytest.fixture
def decide(ann):
    """Takes the rows of a decisions file. Afterwards nothing is decided."""
    yield lambda rows: ann("decide", "shop@1", "-", text=HEADER + rows)
    ann(
        "decide",
        "shop@1",
        "-",
        text=ann("decisions", "shop@1").replace(",decision,", ",old,", 1).replace("\n", ",decision\n", 1),
    )


def decided(ann, model="shop@1"):
    rows = map(json.loads, ann("--json", "decisions", model).splitlines())
    return {row["path"]: (row["decision"], row["class"]) for row in rows}


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_what_decisions_prints_decide_reads(ann, decide):
    printed = decide(
        f'./=x/-1.png,drop,\n"=x/a, ""b"".png",keep,\n"=x/edge.png ",drop,\n{LATIN},relabel,trouser\n'
        "./trouser/1.png,relabel,'=x\n"
    )
    assert "5 decisions about shop@1: 1 to keep, 2 to drop, 2 to relabel" in printed
    verdicts = [("drop", None), ("keep", None), ("drop", None), ("relabel", "trouser"), ("relabel", "=x")]
    expected = dict(zip([*ODD_PATHS, "trouser/1.png"], verdicts, strict=True))
    assert decided(ann) == expected
    saved = ann("decisions", "shop@1")
    assert saved.startswith("path,decision,class,author,time,old_class\n./=x/-1.png,drop,,ann,")
    assert ",'=x," in saved
    decide("".join(f"{path},,\n" for path in ["=x/-1.png", LATIN, "trouser/1.png"]))
    assert len(decided(ann)) == 2
    ann("decide", "shop@1", "/dev/stdin", text=saved)
    assert decided(ann) == expected


def test_select_follows_decisions_and_decide_counts_those_that_it_changes(ann, decide):
    decide("".join(f"trouser/{index}.png,drop,\n" for index in range(18)) + "trouser/18.png,relabel,shorts\n")
    chosen = {row["path"]: row["class"] for row in ann.rows("select", "shop@1", "--count", 26, "--format", "csv")}
    assert len(chosen) == 26
    assert {path: name for path, name in chosen.items() if "trouser" in path} == {
        "trouser/18.png": "shorts",
        "trouser/19.png": "trouser",
    }
    text = f"{HEADER}trouser/0.png,drop,\ntrouser/1.png,keep,\ntrouser/18.png,relabel,jeans\ntrouser/19.png,drop,\n"
    assert "changed 2 earlier decisions" in ann.attempt("decide", "shop@1", "-", text=text).stderr
    decide("trouser/1.png,drop,\ntrouser/18.png,drop,\n")
    assert len(ann.rows("select", "shop@1", "--fraction", 0.5, "--format", "csv")) == 12


def test_a_path_in_two_classes_keeps_a_decision_for_each(ann):
    rows = [f"shop/trouser/{index}.png,{'ab'[index % 2]}\n" for index in range(20)]
    (ann.folder / "twice.csv").write_text("".join(["path,label\n", *rows, "shop/trouser/0.png,b\n"]))
    ann("rank", "twice.csv", "--epochs", 1, "--out", "twice-results")
    ann("decide", "twice", "-", text="path,decision,old_class\nshop/trouser/0.png,keep,a\nshop/trouser/0.png,drop,b\n")
    ann("decide", "twice", "-", text=ann("decisions", "twice"))
    assert [(row["old_class"], row["decision"]) for row in ann.rows("decisions", "twice")] == [
        ("a", "keep"),
        ("b", "drop"),
    ]
    ann("train", "twice", "--epochs", 1, "--use-decisions")
    assert "lacks what was dropped" in ann.attempt("decisions", "twice").stderr
    assert "name the version that you reviewed" in ann.refusal("decide", "twice", "-", text=f"{HEADER}gone.png,keep,\n")


def test_decide_reads_what_a_spreadsheet_writes(ann, decide):
    text = "\ufeffNorm;Class;Path;Decision\r\n1,5;trouser;trouser/2.png;Drop\r\n;;;\r\n"
    text += "2;trousers;trouser/3.png; RELABEL \r\n"
    (ann.folder / "sheet.txt").write_bytes(text.encode())
    assert "1 class is new to shop@1: 'trousers'" in ann.attempt("decide", "shop@1", "sheet.txt").stderr
    assert decided(ann) == {"trouser/2.png": ("drop", None), "trouser/3.png": ("relabel", "trousers")}
    decide("")
    assert len(decided(ann)) == 2


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("trouser/absent.png,drop,", "no image 'trouser/absent.png'"),
        ("trouser/5.png,delete,", "'delete', and not keep, drop or relabel"),
        ("trouser/5.png,relabel,", "no class"),
        ("trouser/5.png,relabel," + "x" * 5000, "nothing was recorded"),
        (",drop,", "no path"),
    ],
    ids=["path", "verdict", "no class", "long class", "no path"],
)
def test_one_wrong_row_is_named_and_nothing_is_recorded(ann, row, cause):
    text = f"{HEADER}trouser/1.png,drop,\n\ntrouser/2.png,keep,\n{row}\ntrouser/3.png,drop,\n"
    error = ann.refusal("decide", "shop@1", "-", text=text)
    assert "line 5" in error and cause in error
    assert not decided(ann)


def test_a_file_that_takes_several_requests_is_all_or_nothing_too(ann, server, project):
    # Long paths make a file large with few images.
    folder, count = "d" * 3000, 2200
    ids = [f"{folder}/{index}" for index in range(count)]
    vectors = np.random.default_rng(0).normal(size=(count, 4)).astype(np.float32)
    inputs = [{"id": ids[row], "class_name": "a", "embedding": {"values": vectors[row]}} for row in range(count)]
    with grpc.insecure_channel(server, [("grpc.enable_http_proxy", 0)]) as channel:
        request = request_for("CreateUpload", parent=f"projects/{project}", dataset_id="large")
        upload = stub(channel, "CreateUpload")(request).upload
        stub(channel, "AppendInputs")(request_for("AppendInputs", upload=upload, inputs=inputs))
        stub(channel, "FinishUpload")(request_for("FinishUpload", upload=upload))
    ann("train", "large", "--epochs", 1)
    text = HEADER + "".join(f"{path},drop,\n" for path in ids)
    assert f"line {count + 2} of" in ann.refusal("decide", "large", "-", text=text + "absent,drop,\n")
    assert not decided(ann, "large")
    ann("decide", "large", "-", text=text)
    assert len(decided(ann, "large")) == count


def test_files_that_hold_no_decisions_are_refused(ann):
    assert "No such file" in ann.refusal("decide", "shop@1", "absent.csv")
    assert "no column 'decision'" in ann.refusal("decide", "shop@1", "results/ranking.csv")
    assert "no header" in ann.refusal("decide", "shop@1", "-", text="trouser/1.png,drop,\n")


@pytest.mark.parametrize("target", [("--out", "clean.csv"), ("--out", "far/away.csv"), ("--link-into", "links")])
def test_the_command_that_apply_prints_trains_on_the_cleaned_set(ann, decide, target):
    decide("trouser/1.png,drop,\ntrouser/2.png,relabel,=x\n=x/3.png,relabel,new\ntrouser/4.png,keep,\n")
    before = snapshot(ann.folder / "shop")
    summary, *_, command = ann("apply", "shop@1", *target).splitlines()
    assert "43 images" in summary and "1 dropped and 2 relabelled" in summary
    assert "--name shop --use-decisions --epochs 2" in command
    ann(*shlex.split(command)[1:])
    assert snapshot(ann.folder / "shop") == before
    assert json.loads(ann("--json", "model", "show", "shop"))["options"]["use_decisions"]
    assert sorted(ann.classes("shop").values()) == ["=x"] * 24 + ["new"] + ["trouser"] * 18
    assert ("keep", None) in decided(ann, "shop").values()

    rows = ann.rows("diff", "shop@1", "shop", "--format", "csv")
    moves = {(row["old_class"], row["new_class"]) for row in rows if "moved" in row["changes"].split()}
    assert moves == {("trouser", "'=x"), ("'=x", "new")}
    assert [row["path"] for row in rows if row["changes"] == "removed"] == ["trouser/1.png"]
    assert sum("renamed" in row["changes"] for row in rows) == (target[0] == "--link-into")  # to 2-2.png
    assert "(43 images): 1 removed, 2 moved to another class" in ann("diff", "shop@1", "shop")
    if target[0] == "--out":
        assert "43 images" in ann("apply", "shop", *target, "--overwrite", "--source", "shop")
        assert "41 renamed" in ann("diff", "shop@1", "shop", "--all")


def test_apply_replaces_a_file_only_when_told_and_asks_for_what_it_cannot_know(ann, tmp_path):
    bo = User(tmp_path, **{name: ann.env[name] for name in ("HACK_SERVER", "HACK_PROJECT")})
    source = ["--source", ann.folder / "shop"]
    assert "--source names the folder" in bo.refusal("apply", "shop@1", "--out", "clean.csv")
    assert "cannot find" in bo.refusal("apply", "shop@1", "--out", "clean.csv", "--source", ".")
    assert "is inside the source" in ann.refusal("apply", "shop@1", "--link-into", "shop/clean")
    assert "--link-into" in bo.refusal("apply", "shop@1", status=2)
    assert not list(tmp_path.iterdir())
    for name, text in [("notes.csv", "mine\n"), ("labels.csv", "path,label\n")]:
        (tmp_path / name).write_text(text)
        assert "add --overwrite" in bo.refusal("apply", "shop@1", "--out", name, *source)
        assert (tmp_path / name).read_text() == text
    bo("apply", "shop@1", "--out", "clean.csv", *source)
    assert os.fsencode(ann.folder / "shop/trouser/1.png,trouser\n") in (tmp_path / "clean.csv").read_bytes()
    bo("apply", "shop@1", "--out", "clean.csv", "--keep-paths", "--overwrite")
    assert b"\ntrouser/1.png,trouser\n" in (tmp_path / "clean.csv").read_bytes()


def test_accepted_findings_act_where_nobody_has_decided(ann, photos):
    ann("rank", photos, "--epochs", 1, "--out", "planted")
    ann("model", "export", "photos", "planted.hack")
    replace_results(ann.folder / "planted.hack", PLANTED)
    ann("model", "import", "planted.hack")
    ann("decide", "photos", "-", text=HEADER + "trouser/1.png,keep,\n")
    flags = "--accept", "mislabelled,off-topic", "--link-into", "accepted", "--source", photos
    outcome = json.loads(ann("--json", "apply", "photos", *flags))
    assert (outcome["decided"], outcome["accepted"]) == (1, {"mislabelled": 2, "off-topic": 1})
    assert (ann.folder / "accepted/sneaker/misfiled.png").resolve() == photos / "trouser/misfiled.png"
    linked = {link.resolve(): link.parent.name for link in (ann.folder / "accepted").glob("*/*")}
    assert (linked[photos / "trouser/1.png"], linked[photos / "sneaker/1.png"]) == ("trouser", "trouser")
    assert photos / "trouser/3.png" not in linked


def test_rows_and_archives_are_listed_but_not_linked(ann, pairs):
    np.savez(ann.folder / "rows.npz", images=pairs[0], labels=pairs[1])
    ann("rank", "rows.npz", "--epochs", 1, "--out", "rows-results")
    ann("decide", "rows", "-", text=HEADER + "3,drop,\n")
    assert "no file that could be linked" in ann.refusal("apply", "rows", "--link-into", "none")
    ann(*shlex.split(ann("apply", "rows", "--out", "kept.csv").splitlines()[-1])[1:])
    with (ann.folder / "kept.csv").open() as file:
        kept = {row["path"]: row["label"] for row in csv.DictReader(file)}
    assert kept == ann.classes("rows@2") and len(kept) == 79 and "3" not in kept

    with zipfile.ZipFile(ann.folder / "packed.zip", "w") as archive:
        for index in range(10):
            archive.write(ann.folder / f"shop/trouser/{index}.png", f"a/{index}.png")
    ann("rank", "packed.zip", "--epochs", 1, "--out", "packed-results")
    assert "lie in an archive" in ann.refusal("apply", "packed", "--out", "members.csv")
    assert "hackctl train packed@1" in ann("apply", "packed", "--out", "members.csv", "--source", "packed.zip")


def test_select_takes_a_count_and_new_images(ann, fashion):
    assert len(ann.rows("select", "shop@1", "--count", 7, "--format", "csv")) == 7
    assert "--fraction or --count" in ann.refusal("select", "shop@1", status=2)
    assert "--count" in ann.refusal("select", "shop@1", "--from", "shop", status=2)
    incoming = ann.folder / "incoming"
    incoming.mkdir()
    for index in range(20):
        Image.fromarray(fashion[1 if index % 2 else 7][100 + index]).save(incoming / f"{index}.png")
    shutil.copy(ann.folder / "shop/trouser/1.png", incoming / "copy.png")
    (incoming / "notes.png").write_text("hello")

    outcome = ann.attempt("select", "shop@1", "--count", 100, "--from", "incoming", "--format", "csv")
    assert "copy (1)" in outcome.stderr and "'notes.png'" in outcome.stderr
    assert "copy.png" not in outcome.stdout
    choose = "select", "shop@1", "--count", 5, "--format", "csv", "--from"
    chosen = {incoming / row["path"] for row in ann.rows(*choose, "incoming", "--link-into", "to-label")}
    assert len(chosen) == 5
    assert {link.resolve() for link in (ann.folder / "to-label").glob("*/*")} == chosen
    paths = "".join(f"incoming/{file.name}\n" for file in sorted(incoming.iterdir()))
    ann(*choose, "-", "--link-into", "piped", text=paths)
    assert {link.resolve() for link in (ann.folder / "piped").rglob("*.png")} == chosen
    assert "nothing could be scored" in ann.refusal(*choose, "incoming/notes.png")
    assert "no file or folder" in ann.refusal(*choose, "absent")


def browser_in(folder):
    """A program that notes its arguments and its environment."""
    (folder / "browser").write_text(f'#!/bin/sh\nenv > {folder}/env\necho "$@" > {folder}/opened\n')
    (folder / "browser").chmod(0o755)
    return str(folder / "browser")


def trade(address):
    """Gives the address's ticket to its daemon, as the app does."""
    url, fragment = address.split("/#")
    body = json.dumps({"ticket": urllib.parse.parse_qs(fragment)["ticket"][0]}).encode()
    request = urllib.request.Request(f"{url}/v1/sessions", body, {"Content-Type": "application/json"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
        return json.load(answer)


def test_the_private_daemon_knows_the_source_and_stays_for_the_app(ann, tmp_path):
    for_others = {"HACKD_HTTP_LISTEN": "nonsense", "HACKD_HTTP_HOST": "no good", "HACKD_SERVE_ALIAS": "prod"}
    cy = User(tmp_path, BROWSER=browser_in(tmp_path), HACK_IDLE_SECONDS="1", LOGNAME="cy & co", **for_others)
    cy.env.pop("HACK_SERVER", None)
    command = ["hackctl", "ui", "--no-browser"]
    with subprocess.Popen(command, env=cy.env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as holder:
        try:
            first = holder.stdout.readline().strip()
            assert "&project=default&author=cy%20%26%20co" in first
            cy("rank", ann.folder / "shop", "--name", "é #1", "--epochs", 1, "--out", "results")
            assert "44 images" in cy("apply", "é #1", "--out", "clean.csv")
            assert not (tmp_path / "opened").exists()
            with suppress(subprocess.TimeoutExpired):
                holder.wait(2.5)  # past the daemon's idle time
            assert trade(first)["token"]

            with subprocess.Popen(["hackctl", "ui", "é #1"], env=cy.env, stdout=subprocess.PIPE, text=True) as opener:
                address = opener.stdout.readline().strip()
                opened = wait_until(lambda: (tmp_path / "opened").exists() and (tmp_path / "opened").read_text())
                opener.terminate()
            assert "&model=%C3%A9%20%231%401&" in address
            page = Path(urllib.parse.unquote(opened.strip().removeprefix("file://")))
            assert stat.S_IMODE(page.stat().st_mode) == 0o600
            assert f'url={address.replace("&", "&amp;")}"' in page.read_text()
        finally:
            holder.send_signal(signal.SIGINT)
        assert "ssh -L" in holder.stderr.read()
    assert holder.returncode == 0
    wait_until(lambda: "stopping: no work" in (tmp_path / "home/hackd.log").read_text())


def test_ui_on_a_shared_daemon_returns_and_keeps_the_token_from_the_browser(ann, tmp_path):
    assert "--http-listen" in ann.refusal("ui", "--no-browser")
    assert "no model 'absent'" in ann.refusal("ui", "absent", "--no-browser")
    tokens = ["--tokens", tmp_path / "tokens.jsonl"]
    token = run("hackd", *tokens, "token", "add", "di", "--project", "default").stdout.strip()
    with Daemon(tmp_path, *tokens, "--http-listen", "127.0.0.1:0") as daemon:
        di = User(
            tmp_path, HACK_SERVER=daemon.address, HACK_TOKEN=token, BROWSER=f"absent:{browser_in(tmp_path)} %s -x"
        )
        address = json.loads(di("--json", "ui"))["url"]
        assert trade(address)["token"]
        wait_until(lambda: (tmp_path / "opened").exists() and (tmp_path / "opened").read_text().endswith(".html -x\n"))
        assert token not in address + (tmp_path / "env").read_text()
        di.env["BROWSER"] = "false"
        assert "no browser could be started" in di.attempt("ui").stderr
