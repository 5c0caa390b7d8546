"""The way in: data sets, jobs and models of one project on one daemon."""

import os
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self, TypedDict, Unpack

from hack._access import Access, FilePath
from hack._connection import Connection
from hack._errors import InvalidInput
from hack._inputs import Images, open_images
from hack._job import Job
from hack._model import Model
from hack._text import class_text, short_name, to_wire
from hack._upload import upload
from hack.v1 import job_service_pb2, training_options_pb2


class TrainingOptions(TypedDict, total=False):
    """As the flags in docs/cli.md."""

    recipe: Literal["anchored", "paper"]
    encoder: str  # "auto", or a name from docs/encoders.md
    size: int
    precision: Literal["float32", "bfloat16"]
    epochs: int
    batch_size: int
    learning_rate: float
    seed: int
    classes: Sequence[str | int]
    duplicates: Literal["exact", "near"]
    unlabelled: bool
    strict: bool
    false_alarm: float


@dataclass(frozen=True, kw_only=True)
class Dataset:
    name: str  # NAME@VERSION
    image_count: int
    class_count: int
    skipped_count: int


class Client:
    """Connects to `server`, as HOST:PORT or unix:PATH; else to HACK_SERVER; else to hackctl's private daemon.

    The other arguments are as hackctl's flags, and like them fall back on HACK_PROJECT, HACK_TOKEN and so on. A call
    waits up to `retry_seconds`, 120 by default, for a daemon that was lost or is busy.

    Threads may share one. Close it, or use it in a `with` block, to let a private daemon leave.
    """

    def __init__(
        self,
        server: str | None = None,
        *,
        project: str | None = None,
        token: str | None = None,
        tls: bool = False,
        tls_ca: FilePath | None = None,
        tls_cert: FilePath | None = None,
        tls_key: FilePath | None = None,
        insecure: bool = False,
        retry_seconds: float | None = None,
    ) -> None:
        self._daemon = Connection(
            server,
            os.environ.get("HACK_PROJECT") or "default" if project is None else project,
            Access(token, tls, tls_ca, tls_cert, tls_key, insecure),
            float(os.environ.get("HACK_RETRY_SECONDS") or 120) if retry_seconds is None else retry_seconds,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._daemon.close()

    def rank(
        self,
        images: Images,
        labels: Iterable[object] | None = None,
        *,
        name: str | None = None,
        split: str | None = None,
        progress: bool = True,
        **options: Unpack[TrainingOptions],
    ) -> Model:
        """Submits, and trains a model of the same name."""
        options_message(options)  # a slip should not cost an upload
        labels = None if options.get("unlabelled") else labels
        dataset = self.submit(images, labels, name=name, split=split, progress=progress)
        return self.train(dataset, progress=progress, **options)

    def submit(
        self,
        images: Images,
        labels: Iterable[object] | None = None,
        *,
        name: str | None = None,
        split: str | None = None,
        progress: bool = True,
    ) -> Dataset:
        """Stores a folder of class folders, or images or embeddings with their `labels`, as the next version of `name`.

        With no labels they are one class. A folder gives its own name; anything else needs one.
        """
        source = open_images(self._daemon, images, labels, split)
        name = name or source.folder_name
        if not name:
            raise InvalidInput("give the data set a name, as in name='digits'")
        loose_class = (source.folder_name or name) if labels is None else None
        stored = upload(self._daemon, source, name, loose_class, progress)
        return Dataset(
            name=short_name(stored.name),
            image_count=stored.image_count,
            class_count=stored.class_count,
            skipped_count=stored.skipped_count,
        )

    def train(
        self,
        dataset: Dataset | str,
        *,
        name: str | None = None,
        progress: bool = True,
        **options: Unpack[TrainingOptions],
    ) -> Model:
        """Trains the next version of the model `name`, by default the data set's, and waits for it."""
        return self.start(dataset, name=name, **options).wait(progress=progress)

    def start(self, dataset: Dataset | str, *, name: str | None = None, **options: Unpack[TrainingOptions]) -> Job:
        """As `train`, without waiting."""
        dataset_name = dataset if isinstance(dataset, str) else dataset.name
        request = job_service_pb2.CreateJobRequest(
            parent=self._daemon.project,
            dataset=self._daemon.name_in("datasets", dataset_name),
            model_id=to_wire(name or dataset_name.partition("@")[0]),
            options=options_message(options),
            request_id=uuid.uuid4().hex,
        )
        return Job(self._daemon, self._daemon.call(request, job_service_pb2.CreateJobResponse).job.name)

    def job(self, job_id: int) -> Job:
        request = job_service_pb2.GetJobRequest(name=self._daemon.name_in("jobs", job_id))
        return Job(self._daemon, self._daemon.call(request, job_service_pb2.GetJobResponse).job.name)

    def model(self, name: str) -> Model:
        """NAME is the newest version, and NAME@2 a fixed one."""
        return Model(self._daemon, self._daemon.name_in("models", name))


def options_message(options: TrainingOptions) -> training_options_pb2.TrainingOptions:
    if unknown := sorted(set(options) - set(TrainingOptions.__annotations__)):
        raise TypeError(
            f"there is no option '{unknown[0]}'; the choices are {', '.join(TrainingOptions.__annotations__)}"
        )
    classes = options.get("classes", [])
    if isinstance(classes, str):
        raise TypeError(f"classes is a list, as in classes=[{classes!r}]")
    for option in ("epochs", "batch_size", "learning_rate", "size"):
        if options.get(option) == 0:  # the daemon would take it as not set
            raise InvalidInput(f"{option} must be above 0; leave it out for the default")
    fields: dict[str, Any] = {**options, "classes": [class_text(name) for name in classes]}
    return training_options_pb2.TrainingOptions(**fields)
