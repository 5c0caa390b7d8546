"""The way in: data sets, jobs and models of one project on one daemon."""

import os
import uuid
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Self, Unpack, cast

from hack._access import Access, FilePath, login_name
from hack._aliases import AliasChange, alias_change_of, with_alias
from hack._app import app_url
from hack._connection import Connection
from hack._dataset import Dataset, dataset_of
from hack._errors import InvalidInput
from hack._job import Job
from hack._model import Model, get_model
from hack._model_files import import_model
from hack._open import Images, Labels, open_source
from hack._options import TrainingOptions, options_message
from hack._source import Reading, SourceOptions, reading_of
from hack._text import short_name, to_wire
from hack._upload import upload
from hack.v1 import daemon_service_pb2, dataset_service_pb2, job_service_pb2, model_service_pb2


class RankOptions(TrainingOptions, SourceOptions):
    """How to read a source, and how to train on it."""


class Client:
    """Connects to `server`, as HOST:PORT or unix:PATH; else to HACK_SERVER; else to hackctl's private daemon.

    The other arguments are as hackctl's flags, and like them fall back on HACK_PROJECT, HACK_TOKEN and so on. A call
    waits up to `retry_seconds`, 120 by default, for a daemon that was lost or is busy.

    Threads may share one. Close it, or use it in a `with` block, to let a private daemon leave before the program ends.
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
        labels: Labels | None = None,
        *,
        name: str | None = None,
        split: str | None = None,
        progress: bool = True,
        **options: Unpack[RankOptions],
    ) -> Model:
        """Submits, and trains a model of the same name."""
        of_source = {key: value for key, value in options.items() if key in SourceOptions.__annotations__}
        training = cast(TrainingOptions, {key: value for key, value in options.items() if key not in of_source})
        options_message(training)  # a slip should not cost an upload
        reading = reading_of(cast(SourceOptions, of_source), split, progress=progress, needs_labels=True)
        if options.get("unlabelled"):
            labels, reading = None, replace(reading, needs_labels=False, reads_labels=False)
        return self.train(self._submit(images, labels, name, reading), progress=progress, **training)

    def submit(
        self,
        images: Images,
        labels: Labels | None = None,
        *,
        name: str | None = None,
        split: str | None = None,
        progress: bool = True,
        **options: Unpack[SourceOptions],
    ) -> Dataset:
        """Stores images or embeddings as the next version of the data set `name`.

        `images` is any path that hackctl reads, an array, a list, a pandas frame, or a data set of PyTorch or Hugging
        Face. `labels` has one for each image, or is the file of a .npy file's labels. With no labels of either kind
        the images are one class. A path gives its own name, as do most data sets; anything else needs one.
        """
        return self._submit(images, labels, name, reading_of(options, split, progress=progress, needs_labels=True))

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
        dataset_name = name_of(dataset)
        request = job_service_pb2.CreateJobRequest(
            parent=self._daemon.project,
            dataset=self._daemon.name_in("datasets", dataset_name),
            model_id=to_wire(name or without_version(dataset)),
            options=options_message(options),
            request_id=uuid.uuid4().hex,
        )
        return Job(self._daemon, self._daemon.call(request, job_service_pb2.CreateJobResponse).job)

    def job(self, job_id: int) -> Job:
        request = job_service_pb2.GetJobRequest(name=self._daemon.name_in("jobs", job_id))
        return Job(self._daemon, self._daemon.call(request, job_service_pb2.GetJobResponse).job)

    def model(self, name: str) -> Model:
        """NAME is the version that is newest now, and NAME@2 that version. NAME@ALIAS follows the alias as it moves."""
        return get_model(self._daemon, self._daemon.name_in("models", name))

    def jobs(self) -> list[Job]:
        """Oldest first."""
        request = job_service_pb2.ListJobsRequest(parent=self._daemon.project)
        pages = self._daemon.pages(request, job_service_pb2.ListJobsResponse)
        return [Job(self._daemon, job) for page in pages for job in page.jobs]

    def models(self) -> list[Model]:
        """Every version, oldest first."""
        request = model_service_pb2.ListModelsRequest(parent=self._daemon.project)
        pages = self._daemon.pages(request, model_service_pb2.ListModelsResponse)
        return [Model(self._daemon, model) for page in pages for model in page.models]

    def datasets(self) -> list[Dataset]:
        """Every version, oldest first."""
        request = dataset_service_pb2.ListDatasetsRequest(parent=self._daemon.project)
        pages = self._daemon.pages(request, dataset_service_pb2.ListDatasetsResponse)
        return [dataset_of(dataset) for page in pages for dataset in page.datasets]

    def projects(self) -> list[str]:
        """Those on the daemon that hold something, and that this caller may use."""
        answer = self._daemon.call(daemon_service_pb2.ListProjectsRequest(), daemon_service_pb2.ListProjectsResponse)
        return [short_name(project) for project in answer.projects]

    def app_url(self) -> str:
        """The review app's address, which lets one browser in as this caller, within ten minutes."""
        return app_url(self._daemon, None)

    def set_alias(self, model: Model | str, alias: str) -> AliasChange:
        """From now on, NAME@ALIAS is that version."""
        request = model_service_pb2.SetAliasRequest(
            model=self._daemon.name_in("models", name_of(model)), alias=to_wire(alias), author=login_name()
        )
        return alias_change_of(self._daemon.call(request, model_service_pb2.SetAliasResponse, once=True).change)

    def roll_back_alias(self, name: str) -> AliasChange:
        """Takes back the last move of NAME@ALIAS. Calling it again takes back the one before."""
        request = model_service_pb2.RollBackAliasRequest(
            name=self._daemon.name_in("models", with_alias(name)), author=login_name()
        )
        return alias_change_of(self._daemon.call(request, model_service_pb2.RollBackAliasResponse, once=True).change)

    def delete_alias(self, name: str) -> AliasChange:
        """Of NAME@ALIAS. The version stays."""
        request = model_service_pb2.DeleteAliasRequest(
            name=self._daemon.name_in("models", with_alias(name)), author=login_name()
        )
        return alias_change_of(self._daemon.call(request, model_service_pb2.DeleteAliasResponse, once=True).change)

    def alias_history(self, model: Model | str) -> list[AliasChange]:
        """The changes to all of a model's aliases, or for NAME@ALIAS to one, oldest first."""
        name = model if isinstance(model, str) else without_version(model)
        request = model_service_pb2.ListAliasChangesRequest(parent=self._daemon.name_in("models", name))
        pages = self._daemon.pages(request, model_service_pb2.ListAliasChangesResponse)
        return [alias_change_of(change) for page in pages for change in page.changes]

    def import_model(self, file: FilePath, *, name: str | None = None) -> Model:
        """Makes a file from `Model.export` the next version of the model `name`, by default the one in the file."""
        return Model(self._daemon, import_model(self._daemon, Path(file), name))

    def delete_model(self, model: Model | str, *, all_versions: bool = False) -> list[str]:
        """Returns each NAME@VERSION that was deleted. A NAME that has several versions needs `all_versions`."""
        name = without_version(model) if all_versions and isinstance(model, Model) else name_of(model)
        request = model_service_pb2.DeleteModelRequest(
            name=self._daemon.name_in("models", name), all_versions=all_versions
        )
        deleted = self._daemon.call(request, model_service_pb2.DeleteModelResponse, once=True)
        return [f"{without_version(name)}@{version}" for version in deleted.versions]

    def delete_dataset(self, dataset: Dataset | str, *, all_versions: bool = False) -> list[str]:
        """As `delete_model`. The models that were trained on it stay."""
        name = without_version(dataset) if all_versions and isinstance(dataset, Dataset) else name_of(dataset)
        request = dataset_service_pb2.DeleteDatasetRequest(
            name=self._daemon.name_in("datasets", name), all_versions=all_versions
        )
        deleted = self._daemon.call(request, dataset_service_pb2.DeleteDatasetResponse, once=True)
        return [f"{without_version(name)}@{version}" for version in deleted.versions]

    def delete_unfinished(self, name: str) -> int:
        """Gives up the uploads to the data set `name` that were cut short, and returns how many there were."""
        request = dataset_service_pb2.DeleteDatasetRequest(name=self._daemon.name_in("datasets", name), unfinished=True)
        return self._daemon.call(request, dataset_service_pb2.DeleteDatasetResponse, once=True).upload_count

    def _submit(self, images: Images, labels: Labels | None, name: str | None, reading: Reading) -> Dataset:
        with ExitStack() as resources:
            source = open_source(self._daemon, images, labels, reading, resources)
            name = name or source.name
            if not name:
                raise InvalidInput("give the data set a name, as in name='digits'")
            return dataset_of(upload(self._daemon, source, name, reading))


def name_of(stored: Dataset | Model | str) -> str:
    return stored if isinstance(stored, str) else stored.name


def without_version(stored: Dataset | Model | str) -> str:
    return name_of(stored).partition("@")[0]
