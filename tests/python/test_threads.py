"""Everything at once. `./run test threads` runs this under ThreadSanitizer."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from daemon import Daemon, run
from teams import ENDLESS, team
from traffic import as_png
from web import LISTEN, fetch

ROUNDS = 3


def test_calls_jobs_and_upkeep_overlap_and_every_answer_is_the_same(tmp_path, pairs):
    flags = [*LISTEN, "--turn", "1s", "--checkpoint-seconds", 0.2, "--keep-versions", 2]
    with Daemon(tmp_path, *flags) as daemon, daemon.client() as client, ThreadPoolExecutor(8) as threads:
        model = client.rank(*pairs, name="m", epochs=2, progress=False)
        client.set_alias(model, "prod")
        picture, ranking, is_over = as_png(pairs[0][0]), model.ranking(), threading.Event()
        norm = model.score_one(picture).norm
        endless = team(daemon, "other", 2).start("d", **ENDLESS)

        def over_grpc():
            assert client.model("m@prod").score([picture] * 9)[0].norm == pytest.approx(norm, abs=1e-5)

        def over_http():
            answer = fetch(f"{daemon.url}/v1/projects/default/models/m@prod:score", picture)
            assert answer.json["image"]["norm"] == pytest.approx(norm, abs=1e-5)

        def review():
            following = client.model("m@prod")
            following.decide(ranking[0].path, "keep")
            assert following.ranking() == ranking
            assert len(following.similar(ranking[0].path, 3)) == 3

        def come_and_go():
            client.submit(np.eye(50), ["a"] * 50, name="passing", progress=False)
            client.delete_dataset("passing")
            assert daemon.call("Backup")

        def keep_doing(action):
            while not is_over.wait(0.02):
                action()

        doing = [
            threads.submit(keep_doing, action) for action in (over_grpc, over_grpc, over_http, review, come_and_go)
        ]
        try:
            for _ in range(ROUNDS):
                client.set_alias(client.train("m", epochs=2, progress=False), "prod")
        finally:
            is_over.set()
        for each in doing:
            each.result()
        assert endless.state() == "running"
        daemon.process.terminate()
        assert daemon.process.wait() == 0
    assert run("hackd", "verify", daemon.data).returncode == 0
