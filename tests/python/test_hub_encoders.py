"""--encoder hf:OWNER/NAME, against a stand-in for the hub. tests/parity checks the networks' arithmetic."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pytest
from daemon import Daemon, run
from hub import serving, variables
from safetensors.numpy import save

import hack

CONFIG = {"model_type": "resnet", "embedding_size": 8, "hidden_sizes": [8], "depths": [1], "layer_type": "basic"}
QUICK = {"encoder": "hf:lab/tiny", "epochs": 2, "progress": False}


def weights_of(seed):
    tensors, draws = {}, np.random.default_rng(seed)
    block = "encoder.stages.0.layers.0.layer"
    for name, shape in {
        "embedder.embedder": (8, 3, 7, 7),
        f"{block}.0": (8, 8, 3, 3),
        f"{block}.1": (8, 8, 3, 3),
    }.items():
        tensors[f"{name}.convolution.weight"] = draws.normal(0, 0.1, shape).astype(np.float32)
        for statistic, value in {"weight": 1, "bias": 0, "running_mean": 0, "running_var": 1}.items():
            tensors[f"{name}.normalization.{statistic}"] = np.full(8, value, np.float32)
    return save(tensors)


class Hub:
    """It has one repository, lab/tiny, and redirects to large files as the real one does."""

    def __init__(self):
        self.commits, self.asked = {}, []
        self.first = self.publish()

    def publish(self, config=CONFIG):
        self.main = f"{len(self.commits):x}" * 40
        self.commits[self.main] = {
            "config.json": json.dumps(config).encode(),
            "preprocessor_config.json": b'{"size": {"shortest_edge": 40}}',
            "model.safetensors": weights_of(len(self.commits)),
        }
        return self.main

    def answer(self, path):
        self.asked.append(path)
        if path.startswith("/large/"):
            return 200, {"ETag": '"other"'}, self.commits[path.removeprefix("/large/")]["model.safetensors"]
        revision, _, name = path.removeprefix("/lab/tiny/resolve/").partition("/")
        commit = self.main if revision == "main" else revision
        if (file := self.commits.get(commit, {}).get(name)) is None:
            return 404, {"X-Error-Code": "EntryNotFound"}, b""
        if name.endswith(".json"):
            return 200, {}, file
        linked = {"X-Linked-ETag": f'"{hashlib.sha256(file).hexdigest()}"', "X-Linked-Size": len(file)}
        return 302, linked | {"X-Repo-Commit": commit, "Location": f"/large/{commit}"}, b""


@pytest.fixture
def hub(tmp_path):
    made = Hub()
    with serving(made.answer) as (made.url, _):
        made.env = variables(tmp_path / "cache", made.url)
        yield made


def test_a_model_keeps_to_its_commit_wherever_it_goes(tmp_path, hub, pairs):
    with Daemon(tmp_path / "a", env=hub.env) as daemon, daemon.client() as client:
        model = client.rank(*pairs, name="d", **QUICK)
        norms = [row.norm for row in model.score(pairs[0][:5] // 2)]
        second = hub.publish()
        assert not np.allclose(client.train("d", **QUICK).embeddings(), model.embeddings(), atol=1e-2)
        pinned = client.train("d", **QUICK | {"encoder": f"hf:lab/tiny@{hub.first}"})
        assert pinned.ranking() == model.ranking()
        shown = [
            json.loads(daemon.hackctl("--json", "model", "show", name).stdout)["options"] for name in ("d@1", "d@2")
        ]
        assert [(each["encoder"], each["size"]) for each in shown] == [
            (f"hf:lab/tiny@{commit}", 40) for commit in (hub.first, second)
        ]
        model.export(tmp_path / "model")
    with Daemon(tmp_path / "b", env=variables(tmp_path / "empty", hub.url)) as daemon, daemon.client() as client:
        assert [row.norm for row in client.import_model(tmp_path / "model").score(pairs[0][:5] // 2)] == norms


@pytest.mark.parametrize("has_settings", [True, False])
def test_what_was_fetched_serves_with_no_hub(tmp_path, hub, pairs, has_settings):
    if not has_settings:
        del hub.commits[hub.main]["preprocessor_config.json"]
    for flags in ([], ["--weights-dir", tmp_path / "folder"]):
        fetched = run("hackd", "fetch", "hf:lab/tiny", *flags, env=hub.env)
        assert fetched.returncode == 0, fetched.stderr
        hub.asked.clear()
        env = hub.env | {"HF_HUB_OFFLINE": "" if flags else "1"}
        with Daemon(tmp_path / str(len(flags)), *flags, env=env) as daemon, daemon.client() as client:
            assert len(client.rank(*pairs, name="d", **QUICK).ranking()) == 80
            with pytest.raises(hack.HackError, match=r"lab/other(@main)? is not (in|cached)"):
                client.start("d", encoder="hf:lab/other")
        assert not hub.asked


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"model_type": "swin"}, "cannot build the architecture 'swin'"),
        ({"architecture": "convnext_tiny"}, "cannot build timm's architecture 'convnext_tiny'"),
        (CONFIG | {"auto_map": {"AutoModel": "their.Model"}}, "code of its own"),
        (CONFIG | {"num_channels": 13}, "num_channels is 13"),
        (CONFIG | {"depths": [10**9]}, "depths is"),
        ({"model_type": "vit", "hidden_size": "wide"}, 'hidden_size is "wide"'),
        ({"model_type": "vit", "num_attention_heads": 7}, "num_attention_heads is 7"),
        ({"model_type": "vit", "layer_norm_eps": -1}, "layer_norm_eps is -1"),
        ({"model_type": "vit", "hidden_act": "mish"}, 'hidden_act is "mish"'),
    ],
)
def test_a_network_that_cannot_be_built_is_refused_before_its_weights_are_fetched(tmp_path, hub, config, cause):
    hub.publish(config)
    assert cause in run("hackd", "fetch", "hf:lab/tiny", env=hub.env).stderr
    assert not list((tmp_path / "cache").glob("*/blobs/*"))


def test_wrong_names_options_and_weights_are_named(tmp_path, hub, pairs):
    with Daemon(tmp_path, env=hub.env) as daemon, daemon.client() as client:
        client.submit(*pairs, name="d", progress=False)
        for name in ("hf:tiny", "hf:../tiny", "hf:lab/tiny@../x", "hf:lab/a/b", "hf:lab/tiny@"):
            assert "is hf:OWNER/NAME" in daemon.hackctl("train", "d", "--encoder", name).stderr
        assert not hub.asked
        assert "404. Check the name" in daemon.hackctl("train", "d", "--encoder", "hf:lab/tinny").stderr
        with pytest.raises(hack.InvalidInput, match="cannot run in int8"):
            client.train("d", precision="int8", **QUICK)
        hub.publish(CONFIG | {"depths": [2]})
        with pytest.raises(hack.JobFailed, match=r"layers\.1\.layer\.0\.normalization\.\w+ is missing"):
            client.train("d", **QUICK)


def test_a_cache_whose_blobs_are_links_serves_when_the_hub_refuses(tmp_path, hub):
    blob = Path(run("hackd", "fetch", "hf:lab/tiny", env=hub.env).stdout.strip())
    blob.symlink_to(blob.rename(tmp_path / ("e" * 64)))
    with serving(lambda _: (401, {}, b"")) as (gated, _):
        fetched = run("hackd", "fetch", "hf:lab/tiny", env=variables(tmp_path / "cache", gated))
    assert fetched.stdout.strip() == str(blob), fetched.stderr


@pytest.mark.parametrize(("patterns", "is_allowed"), [([], False), (["hf:else/*"], False), (["hf:lab/*"], True)])
def test_a_daemon_with_tokens_uses_only_what_its_operator_lists(tmp_path, hub, pairs, patterns, is_allowed):
    with Daemon(tmp_path / "own", env=hub.env) as daemon, daemon.client() as client:
        client.rank(*pairs, name="d", **QUICK).export(tmp_path / "model")
    hub.asked.clear()
    token = run("hackd", "token", "add", "user", "--tokens", tmp_path / "tokens", "--project", "default").stdout.strip()
    flags = ["--tokens", tmp_path / "tokens", *(f"--allow-encoder={pattern}" for pattern in patterns)]
    with Daemon(tmp_path / "shared", *flags, env=hub.env) as daemon, daemon.client(token=token) as client:
        for use in (
            lambda: client.rank(*pairs, name="d", **QUICK).ranking(),
            lambda: client.import_model(tmp_path / "model").score(pairs[0]),
        ):
            if is_allowed:
                assert len(use()) == 80
            else:
                with pytest.raises(hack.HackError, match="--allow-encoder hf:lab/tiny"):
                    use()
        assert len(client.models()) == 2 * is_allowed
    assert bool(hub.asked) == is_allowed
