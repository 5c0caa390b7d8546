"""Callers that keep scoring while a test changes the model under them."""

import io
import threading
from collections import defaultdict
from typing import Any, Self

import grpc
from daemon import Daemon, wait_until
from PIL import Image


def as_png(pixels: Any) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    return file.getvalue()


class Traffic:
    """Each thread scores one picture with one of `models`, again and again. Leaving asserts that no call failed."""

    def __init__(self, daemon: Daemon, picture: bytes, *models: str) -> None:
        self.answers: dict[str, set[tuple[float, str]]] = defaultdict(set)  # by version: the norm and the findings
        self._latest = dict.fromkeys(range(len(models)), "")
        self._failures: list[str] = []
        self._is_over = threading.Event()
        self._threads = [
            threading.Thread(target=self._call, args=(daemon, picture, model, number))
            for number, model in enumerate(models)
        ]

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_over.set()
        for thread in self._threads:
            thread.join()
        assert not self._failures, self._failures[:3]

    def wait_for(self, version: str) -> None:
        """Until that version has given every thread its latest answer."""
        wait_until(lambda: self._failures or set(self._latest.values()) == {version})

    def _call(self, daemon: Daemon, picture: bytes, model: str, number: int) -> None:
        name = f"projects/default/models/{model}"
        while not self._is_over.is_set():
            try:
                daemon.call("ListModelClasses", parent=name)
                answer = daemon.call("Score", model=name, input={"file": picture})
            except grpc.RpcError as error:
                self._failures.append(str(error))
                return
            version = self._latest[number] = answer.model.rpartition("/")[2]
            self.answers[version].add((round(answer.image.norm, 4), answer.image.findings))
