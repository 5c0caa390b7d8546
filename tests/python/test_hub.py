"""Downloading weights from a stand-in for the hub, which sends its files from a second server as the real one does."""

from pathlib import Path

import pytest
from daemon import run
from hub import serving, variables


@pytest.fixture(scope="module")
def weights():
    cached = run("hackd", "fetch", "dinov2-small", env={"HF_HUB_OFFLINE": "1"})
    if cached.returncode != 0:
        pytest.skip("the weights of dinov2-small are not cached")
    return Path(cached.stdout.strip()).read_bytes()


def fetch(cache, hub, **env):
    return run("hackd", "fetch", "dinov2-small", env=variables(cache, hub) | env)


def test_a_download_outlasts_passing_faults_and_shows_the_token_to_the_hub_alone(tmp_path, weights):
    parts = iter([(200, {"Content-Length": len(weights)}, weights[:1000]), (200, {}, weights)])
    with serving(lambda _: next(parts)) as (store, seen_by_store):
        moved = (302, {"Location": f"{store}/file"}, b"")
        answers = iter([(429, {"Retry-After": 1}, b"slow down"), (503, {"Retry-After": 1}, b""), moved, moved])
        with serving(lambda _: next(answers)) as (hub, seen_by_hub):
            fetched = fetch(tmp_path, hub, HF_TOKEN="hf_secret", HF_HUB_OFFLINE="false")
    assert fetched.returncode == 0, fetched.stderr
    assert (seen_by_hub, seen_by_store) == (["Bearer hf_secret"] * 4, [None] * 2)
    (snapshot,) = tmp_path.glob("models--facebook--dinov2-small/snapshots/*/model.safetensors")
    assert snapshot.readlink() == Path("../../blobs", Path(fetched.stdout.strip()).name)
    assert snapshot.read_bytes() == weights


@pytest.mark.parametrize(("status", "tries"), [(404, 1), (401, 1), (500, 6)])
def test_a_download_gives_up_with_the_cause(tmp_path, status, tries):
    with serving(lambda _: (status, {"Retry-After": 1}, b"")) as (hub, seen):
        assert f"error: {status}" in fetch(tmp_path, hub, HF_TOKEN="").stderr
    assert seen == [None] * tries


@pytest.mark.parametrize(
    ("value", "is_offline"), [("1", True), ("yes", True), ("On", True), ("0", False), ("no", False)]
)
def test_offline_is_read_as_the_official_client_reads_it(tmp_path, value, is_offline):
    with serving(lambda _: (404, {}, b"")) as (hub, seen):
        assert ("HF_HUB_OFFLINE is set" in fetch(tmp_path, hub, HF_HUB_OFFLINE=value).stderr) == is_offline
    assert (not seen) == is_offline
