"""Many clients mix gRPC and HTTP calls while jobs train: counts the outcomes, and follows the daemon's memory."""

import http.client
import io
import json
import random
import re
import resource
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

import numpy as np
from PIL import Image

import hack
from bench.datasets import Dataset, read_split
from bench.service import Service
from bench.table import Table

CLIENTS = 1000
PROJECTS = 10
THINKING_SECONDS = 4  # between one client's calls, on average
PERIODS = 10
VERDICTS: list[Literal["keep", "drop"]] = ["keep", "drop"]


class User:
    def __init__(self, service: Service, number: int, images: np.ndarray, web_address: str) -> None:
        self._service, self._images = service, images
        self._name = f"user-{number}"
        self._project = f"team-{number % PROJECTS}"
        self._random = random.Random(number)
        self._client = hack.Client(service.address, project=self._project, retry_seconds=0)
        self._model = self._client.model("base")
        self._web = http.client.HTTPConnection(web_address, timeout=120)

    def _some(self, count: int) -> np.ndarray:
        return self._images[self._random.sample(range(len(self._images)), count)]

    def _submit_and_delete(self) -> None:
        self._client.submit(self._some(20), name=self._name, progress=False)
        self._client.delete_dataset(self._name, all_versions=True)

    def _over_http(self, path: str, body: bytes | None = None) -> None:
        """As any client must, it connects again if the daemon has closed its idle connection."""
        request = ("POST" if body else "GET", f"/v1/projects/{self._project}/{path}", body)
        try:
            self._web.request(*request)
            response = self._web.getresponse()
        except ConnectionError:
            self._web.close()
            self._web.request(*request)
            response = self._web.getresponse()
        answer = response.read()
        if response.status != http.HTTPStatus.OK:
            raise (hack.Exhausted if response.status == http.HTTPStatus.TOO_MANY_REQUESTS else RuntimeError)(answer)

    def _score_over_http(self) -> None:
        Image.fromarray(self._some(1).squeeze()).save(file := io.BytesIO(), "PNG")
        self._over_http("models/base@prod:score", file.getvalue())

    def work(self, until: float) -> Counter[tuple[str, str]]:
        actions: dict[str, tuple[float, Callable[[], object]]] = {
            "score one over HTTP": (30, self._score_over_http),
            "rank over HTTP": (4, lambda: self._over_http("models/base/ranking?pageSize=50")),
            "list jobs over HTTP": (2, lambda: self._over_http("jobs?unfinished=true")),
            "decide": (2, lambda: self._model.decide(self._model.ranking(worst=3), self._random.choice(VERDICTS))),
            "score one": (30, lambda: self._model.score(self._some(1))),
            "score 32": (15, lambda: self._model.score(self._some(32))),
            "get a model": (10, lambda: self._client.model("base")),
            "rank": (8, lambda: self._model.ranking(worst=50)),
            "select": (3, lambda: self._model.select(0.1)),
            "report": (0.5, lambda: self._model.report(self._service.scratch / f"{self._name}.html")),
            "submit and delete": (1, self._submit_and_delete),
            "queue a job": (
                0.5,
                lambda: self._client.start("base", name=f"model-{self._random.randrange(3)}", epochs=5),
            ),
        }
        outcomes: Counter[tuple[str, str]] = Counter()
        while time.monotonic() < until:
            time.sleep(self._random.uniform(0, 2 * THINKING_SECONDS))
            [name] = self._random.choices(list(actions), [weight for weight, _ in actions.values()])
            try:
                actions[name][1]()
                outcomes[name, "done"] += 1
            except hack.Exhausted:
                outcomes[name, "refused"] += 1
            except (hack.HackError, RuntimeError, OSError) as error:
                outcomes[name, "failed"] += 1
                print(f"{name}: {error}")
        return outcomes


def run(service: Service, dataset: Dataset, seconds: float) -> None:
    pixels, labels = read_split(dataset, "test")
    images = pixels.transpose(0, 2, 3, 1)
    projects = [f"team-{number}" for number in range(PROJECTS)]
    for project in projects:
        with hack.Client(service.address, project=project) as client:
            model = client.rank(images[:600], labels[:600] % 3, name="base", encoder="lenet", epochs=2, progress=False)
            client.set_alias(model, "prod")
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    (web_address,) = re.findall(r"review app on http://([^\s/]+)", (service.scratch / "log").read_text())
    users = [User(service, number, images, web_address) for number in range(CLIENTS)]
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
