"""hackd --serve, and the health check that probes use."""

import re
import shutil
import time
import urllib.request

import pytest
from daemon import Daemon, run, wait_until
from traffic import Traffic, as_png

import hack

pytestmark = pytest.mark.filterwarnings("ignore::hack.HackWarning")


@pytest.fixture(scope="module")
def model_file(client, hackctl, pairs, tmp_path_factory):
    client.rank(*pairs, name="clothes", epochs=2, progress=False)
    path = tmp_path_factory.mktemp("models") / "exported.hack"
    hackctl("model", "export", "clothes", path)
    return path


@pytest.fixture(scope="module")
def later_file(model_file, client, hackctl, pairs):
    """Version 2 of the same name, which gives other norms. The daemon keeps only version 1."""
    client.rank(pairs[0][:70], pairs[1][:70], name="clothes", epochs=2, progress=False)
    hackctl("model", "export", "clothes@2", model_file.with_name("later.hack"))
    hackctl("model", "delete", "clothes@2")
    return model_file.with_name("later.hack")


def rename_onto(path, content):
    path.with_name("part").write_bytes(content)
    path.with_name("part").replace(path)


def versions_on(replica):
    return [model.version for model in replica.call("ListModels", parent="projects/default").models]


def test_a_replica_scores_alike_with_the_same_tokens_and_stores_nothing(client, model_file, pairs, tmp_path):
    tokens = ["--tokens", tmp_path / "tokens.jsonl"]
    own, other = (run("hackd", *tokens, "token", "add", name, "--project", name).stdout.strip() for name in "ab")
    with Daemon(tmp_path, *tokens, "--serve", model_file, "--serve-project", "a") as replica:
        with replica.client(project="a", token=own) as caller:
            assert caller.model("clothes").score(pairs[0][::8]) == client.model("clothes").score(pairs[0][::8])
            with pytest.raises(hack.HackError, match="only scores"):
                caller.submit(*pairs, name="d", progress=False)
        assert replica.refusal("GetModel", other, name="projects/a/models/clothes")[0] == "PERMISSION_DENIED"
        assert not replica.data.exists()


def test_a_damaged_or_missing_file_stops_a_replica_from_starting(model_file, tmp_path):
    (tmp_path / "short.hack").write_bytes(model_file.read_bytes()[:-50])
    for files, cause in [
        ([tmp_path / "short.hack"], "cut short"),
        ([tmp_path / "absent.hack"], "No such file"),
        ([model_file, model_file], "so does an earlier one"),
    ]:
        done = run("hackd", "--listen", "127.0.0.1:0", "--serve", *files)
        assert done.returncode == 1
        assert files[-1].name in done.stderr and cause in done.stderr


def test_a_replica_takes_up_each_new_file_with_no_failed_call(model_file, later_file, pairs, tmp_path):
    # As Kubernetes mounts a file: a link that leads through another, to a folder that is swapped whole.
    for folder, file in [("first", model_file), ("second", later_file)]:
        (tmp_path / folder).mkdir()
        shutil.copy(file, tmp_path / folder / "m.hack")
    (tmp_path / "..data").symlink_to("first")
    (tmp_path / "m.hack").symlink_to("..data/m.hack")
    with (
        Daemon(tmp_path, "--serve", tmp_path / "m.hack", "--serve-alias", "prod", "--serve-alias", "live") as replica,
        Traffic(replica, as_png(pairs[0][45]), "clothes", "clothes@prod", "clothes@live") as traffic,
    ):
        traffic.wait_for("clothes@1")
        (tmp_path / "..new").symlink_to("second")
        (tmp_path / "..new").replace(tmp_path / "..data")
        traffic.wait_for("clothes@2")

        rename_onto(tmp_path / "second/m.hack", model_file.read_bytes())  # a rollback
        traffic.wait_for("clothes@1")

        content = later_file.read_bytes()
        with (tmp_path / "m.hack").open("wb", buffering=0) as slowly:
            slowly.write(content[:1000])
            wait_until(lambda: "cut short" in replica.log())
            slowly.write(content[1000:-1000])
            time.sleep(1)
            assert versions_on(replica) == [1]
            slowly.write(content[-1000:])
        traffic.wait_for("clothes@2")
        assert versions_on(replica) == [2]
        assert replica.log().count("still serving") == 1
    (first,), (second,) = traffic.answers.values()
    assert first != second
    assert "copy" in first[1]  # which takes the rows that are freed after a change


def test_a_bad_file_leaves_the_old_model_serving_and_is_logged_once(model_file, later_file, hackctl, pairs, tmp_path):
    hackctl("model", "import", model_file, "--name", "shoes")
    hackctl("model", "export", "shoes", tmp_path / "shoes.hack")
    damaged = bytearray(later_file.read_bytes())
    damaged[-2000] ^= 1
    served = shutil.copy(model_file, tmp_path / "m.hack")
    with Daemon(tmp_path, "--serve", served) as replica, Traffic(replica, as_png(pairs[0][45]), "clothes") as traffic:
        for content, cause in [(damaged, "checksum"), ((tmp_path / "shoes.hack").read_bytes(), "holds 'shoes'")]:
            rename_onto(served, content)
            wait_until(lambda cause=cause: cause in replica.log())
        served.unlink()
        wait_until(lambda: "no such file" in replica.log())
        time.sleep(1)
        assert replica.log().count("still serving clothes@1") == 3
        assert list(traffic.answers) == ["clothes@1"]
        assert list(replica.call("ListProjects").projects) == ["projects/default"]
        rename_onto(served, later_file.read_bytes())
        traffic.wait_for("clothes@2")


def test_a_file_may_bring_another_model_of_the_same_version_and_the_old_one_is_let_go(
    model_file, later_file, server, pairs, tmp_path
):
    # As when each model is trained on a new daemon.
    for name, file in [("a", model_file), ("b", later_file)]:
        command = ["hackctl", "--server", server, "--project", f"{tmp_path.name}-{name}", "model"]
        run(*command, "import", file)
        run(*command, "export", "clothes", tmp_path / f"{name}.hack")
    served = shutil.copy(tmp_path / "a.hack", tmp_path / "m.hack")
    with Daemon(tmp_path, "--serve", served, "--metrics-listen", "127.0.0.1:0") as replica:
        address = "http://127.0.0.1:{}/metrics".format(re.search(r"metrics on port (\d+)", replica.log())[1])

        def loaded_bytes():
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address) as page:
                return float(re.search(rb"^hack_loaded_model_bytes (\S+)", page.read(), re.MULTILINE)[1])

        for_one = loaded_bytes()
        with Traffic(replica, as_png(pairs[0][45]), "clothes", "clothes@1") as traffic:
            traffic.wait_for("clothes@1")
            rename_onto(served, (tmp_path / "b.hack").read_bytes())
            wait_until(lambda: len(traffic.answers["clothes@1"]) == 2)
            wait_until(lambda: loaded_bytes() < 1.5 * for_one)


def test_probes_need_no_tls_and_reach_nothing_else(tmp_path):
    run("hackd", "init", tmp_path / "access")
    flags = ["--config", tmp_path / "access/hackd.toml", "--health-listen", "127.0.0.1:0"]
    with Daemon(tmp_path, *flags, listen="127.0.0.1:0") as daemon:
        probe = ["hackctl", "--server", re.search(r"health on (\S+)", daemon.log())[1]]
        assert run(*probe, "health").stdout == "serving\n"
        assert run(*probe, "status").returncode == 1
        assert daemon.hackctl("--tls-ca", tmp_path / "access/cert.pem", "health").returncode == 0
    assert run(*probe, "health").returncode == 1
