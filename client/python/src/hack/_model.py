"""A trained model: its ranking, and the evidence about each image."""

import os
import tempfile
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from hack import _fiftyone
from hack._aliases import alias_in
from hack._changes import Changes, changes_of
from hack._connection import Connection
from hack._errors import HackError, InvalidInput
from hack._heat import heat_map_of
from hack._inputs import OneImage, one_input
from hack._notebook.model import draw_model
from hack._reviewing import Reviewing
from hack._rows import Explanation, Neighbours, Rows, SkippedFile, neighbours_of, row_of
from hack._scoring import Scoring
from hack._source import AnyPath
from hack._text import class_text, from_wire, short_name, to_wire
from hack._version import Version, describe_model
from hack._whole_file import write_whole
from hack.v1 import model_service_pb2 as rpc

LARGEST_PAGE = 10_000
REPORT_FORMATS = {".html": rpc.REPORT_FORMAT_HTML, ".htm": rpc.REPORT_FORMAT_HTML, ".png": rpc.REPORT_FORMAT_PNG}


class Model(Scoring, Reviewing):
    """One version, which never changes. `Client.train`, `Client.model` and `Client.models` give one.

    `Client.model("NAME@ALIAS")` gives one that follows the alias: each call and each attribute is of the version that
    the alias names at that moment. `pinned` keeps several calls on one version.
    """

    def _repr_html_(self) -> str | None:
        try:
            return draw_model(Version(self._daemon, self._glance()))
        except HackError:  # the notebook then shows the text
            return None

    def ranking(
        self,
        *,
        class_name: str | int | None = None,
        worst: int | None = None,
        threshold: float | None = None,
        finding: str | Iterable[str] | None = None,
        group: int | None = None,
        kind: int | None = None,
    ) -> Rows:
        """By class and rank, or only the `worst` by falling norm. `threshold` flags outliers past that norm.

        `finding` keeps the images that have it, or one of several; "any" keeps all that have one. `group` and `kind`
        keep those with that number in that column.
        """
        if worst is not None and worst < 1:
            raise InvalidInput(f"worst is a number of images, from 1 up; not {worst}")
        findings = [finding] if isinstance(finding, str) else list(finding or ())

        def read(version: Version) -> Rows:
            request = rpc.ListRankingRequest(
                parent=version.resource,
                page_size=min(worst or LARGEST_PAGE, LARGEST_PAGE),
                class_name=class_text(class_name),
                worst_first=worst is not None,
                threshold=threshold,
                findings=findings,
                group=group,
                kind=kind,
            )
            pages = self._daemon.pages(request, rpc.ListRankingResponse)
            return Rows(islice((row_of(image) for page in pages for image in page.images), worst))._of(version)

        return self._on_one_version(read)

    def skipped(self) -> list[SkippedFile]:
        def read(version: Version) -> list[SkippedFile]:
            pages = self._daemon.pages(rpc.ListModelSkipsRequest(parent=version.resource), rpc.ListModelSkipsResponse)
            files = (file for page in pages for file in page.skipped_files)
            return [SkippedFile(from_wire(file.id), from_wire(file.reason)) for file in files]

        return self._on_one_version(read)

    def select(
        self,
        fraction: float | None = None,
        *,
        count: int | None = None,
        strategy: Literal["balanced", "typical", "atypical", "random"] = "balanced",
        seed: int = 0,
        class_name: str | int | None = None,
    ) -> Rows:
        """That share of each class, or `count` images in all, as `hackctl select` chooses them."""
        if (fraction is None) == (count is None):
            raise InvalidInput("give either a fraction, as in select(0.1), or a count, as in select(count=100)")
        if count is not None and count < 1:
            raise InvalidInput(f"count is a number of images, from 1 up; not {count}")

        def read(version: Version) -> Rows:
            request = rpc.SelectImagesRequest(
                model=version.resource,
                fraction=fraction,
                count=count,
                strategy=strategy,
                seed=seed,
                class_name=class_text(class_name),
            )
            parts = self._daemon.stream(request, rpc.SelectImagesResponse)
            return Rows(row_of(image) for part in parts for image in part.images)._of(version)

        return self._on_one_version(read)

    def diff(self, later: "Model | str", *, every_rename: bool = False) -> Changes:
        """What came, went, moved class or changed its findings between this model and a later one of the project.

        A path that only starts from another folder counts as renamed only with `every_rename`.
        """
        other = get_model(self._daemon, self._daemon.name_in("models", later)) if isinstance(later, str) else later

        def read(old: Version, new: Version) -> Changes:
            request = rpc.DiffModelsRequest(model=old.resource, other_model=new.resource)
            parts = self._daemon.stream(request, rpc.DiffModelsResponse)
            return changes_of((change for part in parts for change in part.changes), every_rename)

        return self._on_one_version(lambda old: other._on_one_version(lambda new: read(old, new)))

    def to_fiftyone(self, dataset: Any = None, *, source: AnyPath | None = None, prefix: str = "hack") -> Any:
        """Gives a FiftyOne data set the ranking's columns, the decisions and the disk's points, and returns it.

        `dataset` is a data set or a view, whose samples are matched by path, or a name, by default the model's. For a
        name that FiftyOne does not have, a data set is made. `source` is the folder that the ranking's paths start
        from. The fields are PREFIX_norm and so on, and the Embeddings panel shows the points as PREFIX_disk.
        """
        model = self.pinned()
        target = model.name if dataset is None else dataset
        return _fiftyone.send(
            model.ranking(), model.decisions(), target, None if source is None else Path(source), prefix
        )

    def report(self, out: AnyPath, *, class_name: str | int | None = None) -> None:
        """Writes the report to a .html file, or one class's disk to a .png file."""
        out = Path(out)
        if out.suffix.lower() not in REPORT_FORMATS:
            raise InvalidInput(f"the file ends in .html for the report, or .png for one class's disk; not '{out}'")
        kind = REPORT_FORMATS[out.suffix.lower()]

        def write(version: Version) -> None:
            request = rpc.RenderReportRequest(model=version.resource, format=kind, class_name=class_text(class_name))
            write_whole(out, (part.part for part in self._daemon.stream(request, rpc.RenderReportResponse)))

        self._on_one_version(write)

    def export(self, out: AnyPath) -> None:
        """Writes the whole model to one file, which `Client.import_model` and `hackd --serve` take."""

        def write(version: Version) -> None:
            parts = self._daemon.stream(rpc.ExportModelRequest(name=version.resource), rpc.ExportModelResponse)
            write_whole(Path(out), (part.part for part in parts))

        self._on_one_version(write)

    def similar(self, image: OneImage, count: int = 10) -> Neighbours:
        """The nearest training images. Text that names no file is the `path` of a training image, which is left out."""
        if count < 1:
            raise InvalidInput(f"count is a number of images, from 1 up; not {count}")
        about = self._about(image)

        def read(version: Version) -> Neighbours:
            request = rpc.FindSimilarRequest(model=version.resource, count=count, **about)
            return neighbours_of(self._daemon.call(request, rpc.FindSimilarResponse).images)._of(version)

        return self._on_one_version(read)

    def explain(
        self, image: OneImage, out: AnyPath | None = None, *, class_name: str | int | None = None
    ) -> Explanation:
        """What was found about an image, given as to `similar`. `out` is a .png file for it and the evidence.

        A new image is judged against `class_name`, or the class that fits best.
        """
        if out is not None and Path(out).suffix.lower() != ".png":
            raise InvalidInput(f"the file ends in .png; not '{os.fspath(out)}'")
        request = rpc.ExplainImageRequest(model=self._resource, with_picture=out is not None, **self._about(image))
        if class_name is not None:
            if not request.HasField("input"):
                raise InvalidInput(f"class_name is for judging a new image, and there is no file '{image!s}'")
            request.input.class_name = class_text(class_name)
        answer = self._daemon.call(request, rpc.ExplainImageResponse)
        if out is not None:
            write_whole(Path(out), [answer.picture])
        return Explanation(
            row=row_of(answer.image),
            reasons=[from_wire(reason) for reason in answer.reasons],
            threshold=answer.threshold if answer.HasField("threshold") else None,
            neighbours=neighbours_of(answer.neighbours),
            group_size=answer.group_size or None,
            heat_map=heat_map_of(answer.heat_map),
        )

    def embeddings(self) -> NDArray[np.float32]:
        """The features, with a row for each row of `ranking()`, in that order. Pixels run from 0 to 1."""

        def read(version: Version) -> NDArray[np.float32]:
            request = rpc.ExportEmbeddingsRequest(model=version.resource)
            with tempfile.TemporaryFile() as file:  # so that they are in memory only once
                file.writelines(part.part for part in self._daemon.stream(request, rpc.ExportEmbeddingsResponse))
                file.seek(0)
                return np.asarray(np.load(file), np.float32)

        return self._on_one_version(read)

    def _about(self, image: OneImage) -> dict[str, Any]:
        if isinstance(image, str) and not Path(image).is_file():
            return {"id": to_wire(image)}
        return {"input": one_input(self._daemon, image, 0)}


def get_model(daemon: Connection, resource: str) -> Model:
    return Model(daemon, describe_model(daemon, resource), alias_in(short_name(resource)))
