"""Kills the daemon or a worker at seeded random moments. `./run test faults` has 200 of them."""

import os
import random
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
from daemon import Daemon, run, wait_until

import hack._upload

KILLS = int(os.environ.get("HACK_TEST_KILLS", "10"))
SEED = int(os.environ.get("HACK_TEST_SEED", "0"))
FLAGS = ["--threads-per-class", 1, "--checkpoint-seconds", 0.1]
VARIANTS = 3


class Tenant:
    """Submits, trains, scores and deletes, round after round, and remembers what was acknowledged."""

    def __init__(self, daemon, fashion):
        self.daemon, self.client, self.fashion = daemon, daemon.client(), fashion
        self.stored = {"datasets": set(), "models": set()}
        self.rankings, self.scores = {}, {}
        self.jobs = 0

    def upload(self, number):
        first = 20 * (number % VARIANTS)  # they overlap, so deleting one repacks another's files
        images = np.concatenate([self.fashion[label][first : first + 60] for label in (1, 7, 8)])
        stored = self.client.submit(images, np.repeat(list("abc"), 60), name=str(number), progress=False)
        self.stored["datasets"].add(stored.name)

    def training(self, number):
        model = self.client.train(str(number), epochs=20, batch_size=32, progress=False)
        self.stored["models"].add(model.name)
        self.rankings[number] = model.ranking()
        self.jobs += 1

    def scoring(self, number):
        self.scores[number] = [row.norm for row in self.client.model(str(number)).score(self.fashion[9])]

    def deletion(self, number):
        for resource, method in {"datasets": "DeleteDataset", "models": "DeleteModel"}.items():
            if (name := f"{number - 1}@1") in self.stored[resource]:
                wait_until(
                    lambda resource=resource, method=method, name=name: self._is_gone(
                        method, f"projects/default/{resource}/{name}"
                    )
                )
                self.stored[resource].remove(name)

    def _is_gone(self, method, name):
        return self.daemon.refusal(method, name=name)[0] in ("OK", "NOT_FOUND")

    def audit(self):
        for resource, method in {"datasets": "ListDatasets", "models": "ListModels"}.items():
            listed = getattr(self.daemon.call(method, parent="projects/default"), resource)
            assert {each.name.rpartition("/")[2]: each.image_count for each in listed} == dict.fromkeys(
                self.stored[resource], 180
            )
        assert len(self.daemon.call("ListJobs", parent="projects/default").jobs) == self.jobs


PHASES = [Tenant.upload, Tenant.training, Tenant.scoring, Tenant.deletion]


def kill_worker(daemon):
    for pid in daemon.workers()[:1]:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
            return True
    return False


def verify(daemon):
    verified = run("hackd", "verify", daemon.data)
    assert verified.returncode == 0, verified.stdout + verified.stderr


def test_nothing_is_lost_and_nothing_half_made_shows(tmp_path, fashion, monkeypatch):
    monkeypatch.setattr(hack._upload, "INPUTS_AT_ONCE", 16)
    seconds = {}
    with Daemon(tmp_path / "calm", *FLAGS) as daemon:
        calm = Tenant(daemon, fashion)
        for number in range(VARIANTS):
            for phase in PHASES:
                start = time.monotonic()
                phase(calm, number)
                seconds[phase] = time.monotonic() - start

    draws, kills, number = random.Random(SEED), Counter(), 0
    with Daemon(tmp_path / "rough", *FLAGS) as daemon, ThreadPoolExecutor() as threads:
        rough = Tenant(daemon, fashion)
        while kills.total() < KILLS:
            for phase in PHASES:
                work = threads.submit(phase, rough, number)
                for victim in ["worker", "daemon", "worker"] if phase is Tenant.training else ["daemon"]:
                    time.sleep(draws.uniform(0, seconds[phase] * (0.6 if phase is Tenant.training else 1)))
                    verifies = draws.random() < 0.25  # otherwise the daemon itself meets what the kill left
                    if work.done() or (victim == "worker" and not kill_worker(daemon)):
                        continue
                    kills[f"{victim} in {phase.__name__}"] += 1
                    if victim == "daemon":
                        daemon.kill()
                        if verifies:
                            verify(daemon)
                        daemon.start()
                work.result()
                rough.audit()
            assert rough.rankings[number] == calm.rankings[number % VARIANTS]
            assert rough.scores[number] == calm.scores[number % VARIANTS]
            number += 1
        rough.deletion(number)
        assert not list((daemon.data / "packs").iterdir())
    verify(daemon)
    print(f"\n{kills.total()} kills in {number} rounds: {dict(sorted(kills.items()))}")
