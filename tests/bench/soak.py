"""Many clients mix calls while jobs train: counts the outcomes, and follows the daemon's memory."""

import json
import random
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import hack
from bench.datasets import Dataset, read_split
from bench.service import Service
from bench.table import Table

CLIENTS = 64
PROJECTS = 4
PERIODS = 10


class User:
    def __init__(self, service: Service, number: int, images: np.ndarray) -> None:
        self._service, self._images = service, images
        self._name = f"user-{number}"
        self._project = f"team-{number % PROJECTS}"
        self._random = random.Random(number)
        self._client = hack.Client(service.address, project=self._project, retry_seconds=0)
        self._model = self._client.model("base")

    def _some(self, count: int) -> np.ndarray:
        return self._images[self._random.sample(range(len(self._images)), count)]

    def _submit_and_delete(self) -> None:
        self._client.submit(self._some(20), name=self._name, progress=False)
        self._service.run("--project", self._project, "--retry-seconds", 0, "dataset", "delete", self._name)

    def work(self, until: float) -> Counter[tuple[str, str]]:
        actions: dict[str, tuple[float, Callable[[], object]]] = {
            "score one": (60, lambda: self._model.score(self._some(1))),
            "score 32": (15, lambda: self._model.score(self._some(32))),
            "get a model": (10, lambda: self._client.model("base")),
            "rank": (8, lambda: self._model.ranking(worst=50)),
            "select": (3, lambda: self._model.select(0.1)),
            "report": (0.5, lambda: self._model.report(self._service.scratch / f"{self._name}.html")),
            "submit and delete": (1, self._submit_and_delete),
            "queue a job": (0.5, lambda: self._client.start("base", name=self._name, epochs=5)),
        }
        outcomes: Counter[tuple[str, str]] = Counter()
        while time.monotonic() < until:
            [name] = self._random.choices(list(actions), [weight for weight, _ in actions.values()])
            try:
                actions[name][1]()
                outcomes[name, "done"] += 1
            except hack.Exhausted:
                outcomes[name, "refused"] += 1
            except (hack.HackError, RuntimeError) as error:
                outcomes[name, "failed"] += 1
                print(f"{name}: {error}")
        return outcomes


def run(service: Service, dataset: Dataset, seconds: float) -> None:
    pixels, labels = read_split(dataset, "test")
    images = pixels.transpose(0, 2, 3, 1)
    projects = [f"team-{number}" for number in range(PROJECTS)]
    for project in projects:
        with hack.Client(service.address, project=project) as client:
            client.rank(images[:600], labels[:600] % 3, name="base", encoder="lenet", epochs=2, progress=False)
    users = [User(service, number, images) for number in range(CLIENTS)]
    memory = Table(f"{CLIENTS} clients: the daemon's memory", ["seconds", "median MiB", "most MiB", "jobs running"])
    with ThreadPoolExecutor(CLIENTS) as threads:
        start = time.monotonic()
        working = [threads.submit(user.work, start + seconds) for user in users]
        for period in range(1, PERIODS + 1):
            samples = []
            while time.monotonic() < start + seconds * period / PERIODS:
                samples.append(service.resident_bytes() >> 20)
                time.sleep(0.2)
            running = json.loads(service.run("--json", "status"))["running_jobs"]
            memory.add(
                {
                    "seconds": round(time.monotonic() - start),
                    "median MiB": int(np.median(samples)),
                    "most MiB": max(samples),
                    "jobs running": running,
                }
            )
    outcomes = sum((each.result() for each in working), Counter[tuple[str, str]]())
    table = Table("Their calls, with no retries", ["action", "done", "refused", "failed"])
    for action in sorted({action for action, _ in outcomes}):
        table.add(
            {"action": action, **{outcome: outcomes[action, outcome] for outcome in ("done", "refused", "failed")}}
        )
    jobs = [
        job for project in projects for job in json.loads(service.run("--json", "--project", project, "job", "list"))
    ]
    print(f"\nJobs: {dict(Counter(job['state'] for job in jobs))}")
