"""Aliases of models' versions, through hackctl and the API."""

import json
import subprocess
import threading
import uuid

import pytest
from daemon import Daemon, run
from PIL import Image
from traffic import Traffic, as_png

pytestmark = pytest.mark.filterwarnings("ignore::hack.HackWarning")
MODELS = "projects/default/models"


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    with Daemon(tmp_path_factory.mktemp("aliases")) as started:
        yield started


@pytest.fixture(scope="module")
def files(daemon, pairs, tmp_path_factory):
    """Two models that give different norms."""
    folder = tmp_path_factory.mktemp("files")
    with daemon.client() as client:
        for version, count in [(1, 80), (2, 70)]:
            client.rank(pairs[0][:count], pairs[1][:count], name="trained", epochs=2, progress=False)
            done(daemon, "model", "export", "trained", folder / f"{version}.hack")
    return [folder / "1.hack", folder / "2.hack"]


@pytest.fixture
def name(daemon, files):
    """A new model with three versions."""
    made = f"m{uuid.uuid4().hex[:8]}"
    for file in (*files, files[0]):
        done(daemon, "model", "import", file, "--name", made)
    return made


def done(daemon, *arguments, env=None):
    outcome = daemon.hackctl(*arguments, env=env)
    assert outcome.returncode == 0, outcome.stderr
    return outcome.stdout


def refused(daemon, *arguments, status=1):
    outcome = daemon.hackctl(*arguments)
    assert outcome.returncode == status, outcome.stdout + outcome.stderr
    return outcome.stderr


def version_of(daemon, model):
    return daemon.call("GetModel", name=f"{MODELS}/{model}").model.version


def move(daemon, model, alias="prod"):
    daemon.call("SetAlias", model=f"{MODELS}/{model}", alias=alias)


def test_an_alias_works_wherever_a_version_does(daemon, name, pairs, tmp_path):
    assert done(daemon, "model", "alias", f"{name}@2", "prod") == f"{name}@prod is now {name}@2\n"
    done(daemon, "model", "alias", f"{name}@prod", "canary")
    Image.fromarray(pairs[0][0]).save(tmp_path / "new.png")
    for command, *rest in [
        ("ranking",),
        ("score", tmp_path / "new.png"),
        ("similar", "3"),
        ("explain", "3"),
        ("select", "--fraction", "0.2"),
    ]:
        by_alias, second, newest = (done(daemon, "--json", command, name + end, *rest) for end in ("@prod", "@2", ""))
        assert by_alias == second != newest
    assert json.loads(done(daemon, "--json", "model", "show", f"{name}@prod"))["aliases"] == ["canary", "prod"]
    listed = [line for line in done(daemon, "model", "list").splitlines() if line.startswith(name)]
    assert [line.endswith("canary,prod") for line in listed] == [False, True, False]


def test_wrong_names_are_explained(daemon, name):
    assert "no model" in refused(daemon, "model", "alias", f"{name}@9", "prod")
    assert "an alias is a letter" in refused(daemon, "model", "alias", name, "2", status=2)
    assert daemon.refusal("SetAlias", model=f"{MODELS}/{name}", alias="")[0] == "INVALID_ARGUMENT"
    assert "with an alias 'prod'" in refused(daemon, "ranking", f"{name}@prod")
    assert "MODEL@NAME" in refused(daemon, "model", "rollback", name, status=2)
    assert "no model 'absent'" in refused(daemon, "model", "history", "absent")
    move(daemon, "trained")
    assert daemon.refusal("GetDataset", name="projects/default/datasets/trained@prod")[0] == "INVALID_ARGUMENT"
    assert "with an alias 'prod'" in refused(daemon, "--project", "other", "ranking", "trained@prod")


def test_rollbacks_go_back_move_by_move_and_the_record_outlives_a_crash(daemon, name):
    for version, author in [(1, "ann"), (2, "bo"), (2, "repeated"), (3, "ann")]:
        done(daemon, "model", "alias", f"{name}@{version}", "prod", env={"LOGNAME": author})
    for version in (2, 1):
        done(daemon, "model", "rollback", f"{name}@prod", env={"LOGNAME": "cy"})
        assert version_of(daemon, f"{name}@prod") == version
    assert "no move to take back" in refused(daemon, "model", "rollback", f"{name}@prod")
    move(daemon, name, "other")
    done(daemon, "model", "alias", "--delete", f"{name}@prod", env={"LOGNAME": "di"})
    daemon.kill()
    daemon.start()
    record = json.loads(done(daemon, "--json", "model", "history", f"{name}@prod"))
    assert [(row["action"], row["old_version"], row["new_version"], row["author"]) for row in record] == [
        ("set", None, 1, "ann"),
        ("set", 1, 2, "bo"),
        ("set", 2, 3, "ann"),
        ("roll-back", 3, 2, "cy"),
        ("roll-back", 2, 1, "cy"),
        ("delete", 1, None, "di"),
    ]
    assert version_of(daemon, f"{name}@other") == 3
    move(daemon, f"{name}@2")
    assert "no move to take back" in refused(daemon, "model", "rollback", f"{name}@prod")


def test_what_an_alias_names_is_not_deleted(daemon, name):
    move(daemon, f"{name}@1")
    move(daemon, f"{name}@2")
    for arguments in ([f"{name}@2"], [name, "--all"]):
        assert "in use as 'prod'" in refused(daemon, "model", "delete", *arguments)
    for arguments in ([f"{name}@prod"], [f"{name}@prod", "--all"]):
        assert "is an alias" in refused(daemon, "model", "delete", *arguments)
    assert [version_of(daemon, f"{name}@{version}") for version in (1, "prod", 3)] == [1, 2, 3]
    done(daemon, "model", "delete", f"{name}@1")
    assert f"{name}@1, which has been deleted" in refused(daemon, "model", "rollback", f"{name}@prod")
    assert version_of(daemon, f"{name}@prod") == 2
    done(daemon, "model", "alias", "--delete", name, "prod")
    done(daemon, "model", "delete", name, "--all")


def test_of_a_move_and_a_deletion_at_once_exactly_one_succeeds(daemon, name):
    outcomes = []
    for version in (1, 2, 3):
        model = f"{MODELS}/{name}@{version}"
        deleter = threading.Thread(target=lambda at=model: outcomes.append(daemon.refusal("DeleteModel", name=at)[0]))
        deleter.start()
        moved = daemon.refusal("SetAlias", model=model, alias=f"v{version}")[0]
        deleter.join()
        assert (moved, outcomes.pop()) in [("OK", "FAILED_PRECONDITION"), ("NOT_FOUND", "OK")]


def test_a_listing_stays_on_one_version(daemon, name):
    move(daemon, f"{name}@1")
    rows, token = [], ""
    for _ in range(4):
        page = daemon.call("ListRanking", parent=f"{MODELS}/{name}@prod", page_size=20, page_token=token)
        rows, token = rows + list(page.images), page.next_page_token
        move(daemon, f"{name}@2")
    assert rows == list(daemon.call("ListRanking", parent=f"{MODELS}/{name}@1").images)
    foreign = daemon.call("ListRanking", parent=f"{MODELS}/trained", page_size=1).next_page_token
    assert daemon.refusal("ListRanking", parent=f"{MODELS}/{name}@prod", page_token=foreign)[0] == "INVALID_ARGUMENT"


def test_a_hundred_moves_under_load_fail_no_call(daemon, name, pairs):
    move(daemon, f"{name}@1")
    with Traffic(daemon, as_png(pairs[0][45]), *[f"{name}@prod"] * 4) as traffic:
        for count in range(100):
            version = f"{name}@{2 - count % 2}"
            move(daemon, version)
            traffic.wait_for(version)
        # Straight after a move the old version is deleted, while calls still have it.
        for old, new in [(1, 2), (2, 3)]:
            move(daemon, f"{name}@{new}")
            daemon.call("DeleteModel", name=f"{MODELS}/{name}@{old}")
            traffic.wait_for(f"{name}@{new}")
    (first,), (second,), (third,) = (traffic.answers[f"{name}@{version}"] for version in (1, 2, 3))
    assert first == third != second
    assert "copy" in second[1]  # which takes the rows that deleting removes


def test_a_watch_follows_the_alias(daemon, name, pairs, tmp_path):
    Image.fromarray(pairs[0][0]).save(tmp_path / "new.png")
    move(daemon, f"{name}@1")
    with daemon.spawn("--json", "score", f"{name}@prod", "-", stdin=subprocess.PIPE) as watch:
        for version in (1, 3, 2):
            move(daemon, f"{name}@{version}")
            print(tmp_path / "new.png", file=watch.stdin, flush=True)
            assert json.loads(watch.stdout.readline())["model"] == f"{name}@{version}"
        watch.communicate()
    assert watch.returncode == 0


def test_a_version_that_cannot_be_served_does_not_go_live_and_a_token_signs(daemon, files, fashion, tmp_path):
    tokens = ["--tokens", tmp_path / "tokens.jsonl"]
    token = run("hackd", *tokens, "token", "add", "deployer", "--project", "default").stdout.strip()
    env = {"HACK_TOKEN": token, "LOGNAME": "somebody-else"}
    size = daemon.call("GetModel", name=f"{MODELS}/trained").model.size_bytes
    assert size < 2**20 < 2 * size  # so a move must pass the budget for a moment
    with (
        Daemon(tmp_path, *tokens, "--model-memory", "1MiB") as small,
        small.client(token=token) as client,
    ):
        for file in files:
            done(small, "model", "import", file, "--name", "m", env=env)
        images = [image for label in range(10) for image in fashion[label][:8]]
        client.rank(images, [str(index // 8) for index in range(80)], name="m", epochs=1, progress=False)
        for version in (1, 2):
            done(small, "model", "alias", f"m@{version}", "prod", env=env)
        assert "m@3 cannot be served" in small.hackctl("model", "alias", "m@3", "prod", env=env).stderr
        record = json.loads(done(small, "--json", "model", "history", "m", env=env))
        assert [(row["new_version"], row["author"]) for row in record] == [(1, "deployer"), (2, "deployer")]
