"""Seeded faults of every kind, while three projects train, decide and move aliases. `./run test faults` has 1,000."""

import os
import random
import re
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest
from daemon import Daemon, run, wait_until

import hack
from disk import Disk

FAULTS = int(os.environ.get("HACK_TEST_FAULTS", "14"))
SEED = int(os.environ.get("HACK_TEST_SEED", "0"))
FLAGS = ["--checkpoint-seconds", 0.1, "--turn", "2s", "--worker-silence", 4]
VARIANTS = 3
# A job may fail for these, and says so. Nothing else may go wrong.
HONEST_CAUSES = re.compile("disk is full|a worker died 3 times|the daemon died 5 times")


class Team:
    """Goes round after round, and checks after each step that all that was ever acknowledged is still there."""

    def __init__(self, daemon, project, fashion):
        self.client, self.fashion = daemon.client(project=project, retry_seconds=600), fashion
        self.rounds, self.failures = 0, Counter()
        self._datasets, self._models, self._jobs, self._moves = set(), {}, {}, []

    def go_round(self):
        """Returns the ranking and some scores."""
        name, first = str(self.rounds), 20 * (self.rounds % VARIANTS)  # they overlap, so deleting one repacks files
        images = np.concatenate([self.fashion[label][first : first + 40] for label in (1, 7)])
        labels = np.repeat(["a", "b"], 40)
        self._datasets.add(self._persist(lambda: self.client.submit(images, labels, name=name, progress=False).name))
        model = self._persist(lambda: self._train(name))
        self._models[model.name] = decided = set()
        ranking = model.ranking()
        for row in ranking[:3]:
            self._persist(lambda row=row: model.decide(row.path, "drop"))
            decided.add(row.path)
        self._persist(lambda: self._promote(model))
        self._moves.append(model.version)
        self.audit()
        scores = [row.norm for row in self.client.model("m@prod").score(self.fashion[9][:20])]
        for old in set(self._models) - {model.name}:
            self._delete(self.client.delete_model, old)
            del self._models[old]
        for old in self._datasets - {f"{name}@1"}:
            self._delete(self.client.delete_dataset, old)
            self._datasets.remove(old)
        self.audit()
        self.rounds += 1
        return ranking, scores

    def audit(self):
        assert {each.name: each.image_count for each in self.client.datasets()} == dict.fromkeys(self._datasets, 80)
        models = self.client.models()
        assert {each.name: {row.path for row in each.decisions()} for each in models} == self._models
        assert {job.id: job.state() for job in self.client.jobs()} == self._jobs
        assert [change.new_version for change in self.client.alias_history("m")] == self._moves
        assert self.client.model("m@prod").version == self._moves[-1]

    def _train(self, name):
        job = self.client.start(name, name="m", epochs=30, batch_size=32)
        self._jobs[job.id] = "failed"
        model = job.wait(progress=False)
        self._jobs[job.id] = "succeeded"
        return model

    def _promote(self, model):
        """The client does not send a move again by itself, since it cannot know whether the daemon made it."""
        while model.version not in [change.new_version for change in self._history()]:
            with suppress(hack.Unavailable):
                return self.client.set_alias(model, "prod")
        return None

    def _history(self):
        with suppress(hack.NotFound):
            return self.client.alias_history("m")
        return []

    def _persist(self, step):
        while True:
            try:
                return step()
            except (hack.Exhausted, hack.JobFailed) as error:
                if not (cause := HONEST_CAUSES.search(str(error))):
                    raise
                self.failures[cause[0]] += 1
                time.sleep(0.3)

    def _delete(self, delete, name):
        def is_gone():
            with suppress(hack.Unavailable, hack.Exhausted):
                with suppress(hack.NotFound):
                    delete(name)
                return True
            time.sleep(0.1)
            return False

        wait_until(is_gone)


class Saboteur:
    """Each fault returns whether it found anything to hit."""

    def __init__(self, daemon, disk):
        self.daemon, self.disk, self.draws = daemon, disk, random.Random(SEED)

    def killed_worker(self):
        return self._signal_worker(signal.SIGKILL)

    def stopped_worker(self):
        return self._signal_worker(signal.SIGSTOP)

    def killed_daemon(self):
        self.daemon.kill()
        return self._restart()

    def drained_daemon(self):
        for pid in self.daemon.workers():  # it would wait for a stopped one for longer than a test should
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGCONT)
        self.daemon.process.terminate()
        assert self.daemon.process.wait() == 0
        return self._restart()

    def stopped_daemon(self):
        self.daemon.process.send_signal(signal.SIGSTOP)
        time.sleep(self.draws.uniform(0, 0.6))
        self.daemon.process.send_signal(signal.SIGCONT)
        return True

    def full_disk(self):
        self.disk.fill(spare=self.draws.choice([0, 20_000, 200_000]))
        time.sleep(self.draws.uniform(0, 0.6))
        self.disk.make_room()
        return True

    def power_loss(self):
        self.daemon.kill()
        self.disk.lose_power()
        return self._restart()

    def _signal_worker(self, number):
        with suppress(ProcessLookupError, IndexError):
            os.kill(self.draws.choice(self.daemon.workers()), number)
            return True
        return False

    def _restart(self):
        if self.draws.random() < 0.15:  # otherwise the daemon itself meets what the fault left
            assert_sound(self.daemon)
        self.daemon.start()
        return True


KINDS = [name for name in vars(Saboteur) if not name.startswith("_")]


def assert_sound(daemon):
    verified = run("hackd", "verify", daemon.data)
    assert verified.returncode == 0, verified.stdout + verified.stderr


@pytest.mark.filterwarnings("ignore:a worker died", "ignore:the encoder of class")
def test_nothing_that_was_acknowledged_is_lost(tmp_path, fashion):
    with Daemon(tmp_path / "calm") as daemon:
        calm = Team(daemon, "calm", fashion)
        expected = [calm.go_round() for _ in range(VARIANTS)]

    disk, faults, is_over = Disk(tmp_path / "disk"), Counter(), threading.Event()

    def work(team):
        while not is_over.is_set():
            variant = team.rounds % VARIANTS
            assert team.go_round() == expected[variant]

    with Daemon(tmp_path / "rough", *FLAGS, data=disk.data, env=disk.env) as daemon, ThreadPoolExecutor() as threads:
        teams = [Team(daemon, project, fashion) for project in "xyz"]
        working, saboteur = [threads.submit(work, team) for team in teams], Saboteur(daemon, disk)
        try:
            while faults.total() < FAULTS and not any(each.done() for each in working):
                for kind in saboteur.draws.sample(KINDS, len(KINDS)):
                    time.sleep(saboteur.draws.expovariate(1 / 0.9))
                    faults[kind] += getattr(saboteur, kind)()
                    assert daemon.process.poll() is None, daemon.log()
        finally:
            is_over.set()
        for each in working:
            each.result()
        saboteur.power_loss()
        for team in teams:
            team.audit()
    assert_sound(daemon)
    failures = sum((team.failures for team in teams), Counter())
    print(f"\n{faults.total()} faults in {sum(team.rounds for team in teams)} rounds: {dict(faults)}; {dict(failures)}")


def test_the_disk_does_drop_what_was_not_synced(tmp_path):
    disk = Disk(tmp_path)
    script = "mkdir d; echo kept >d/a; echo lost >d/b; sync d/a d .; echo lost >>d/a; echo lost >d/c; sync d/c"
    assert run("env", "--chdir", disk.data, "sh", "-c", script, env=disk.env).returncode == 0
    disk.lose_power()
    assert {path.name: path.read_text() for path in (disk.data / "d").iterdir()} == {"a": "kept\n", "b": ""}
