"""hackd --serve, and the health check that probes use."""

import re

import pytest
from daemon import Daemon, run

import hack


@pytest.fixture(scope="module")
def model_file(client, hackctl, pairs, tmp_path_factory):
    client.rank(*pairs, name="clothes", epochs=2, progress=False)
    path = tmp_path_factory.mktemp("models") / "exported.hack"
    hackctl("model", "export", "clothes", path)
    return path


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


def test_probes_need_no_tls_and_reach_nothing_else(tmp_path):
    run("hackd", "init", tmp_path / "access")
    flags = ["--config", tmp_path / "access/hackd.toml", "--health-listen", "127.0.0.1:0"]
    with Daemon(tmp_path, *flags, listen="127.0.0.1:0") as daemon:
        probe = ["hackctl", "--server", re.search(r"health on (\S+)", daemon.log())[1]]
        assert run(*probe, "health").stdout == "serving\n"
        assert run(*probe, "status").returncode == 1
        assert daemon.hackctl("--tls-ca", tmp_path / "access/cert.pem", "health").returncode == 0
    assert run(*probe, "health").returncode == 1
