"""A trained model: its ranking, and its judgement of new images."""

import os
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Literal, Unpack

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hack._connection import Connection
from hack._errors import InvalidInput, NotFound
from hack._inputs import OneImage, in_batches, one_input
from hack._items import is_from
from hack._labels import ClassChooser
from hack._open import Images, Labels, open_source
from hack._progress import with_progress
from hack._rows import Explanation, Neighbours, Row, Rows, SkippedFile, neighbours_of, row_of
from hack._source import AnyPath, SourceOptions, reading_of
from hack._text import class_text, from_wire, short_name, to_wire
from hack.v1 import model_service_pb2 as rpc
from hack.v1 import scoring_service_pb2 as scoring

INPUTS_AT_ONCE = 256
LARGEST_PAGE = 10_000
REPORT_FORMATS = {".html": rpc.REPORT_FORMAT_HTML, ".htm": rpc.REPORT_FORMAT_HTML, ".png": rpc.REPORT_FORMAT_PNG}


def write_whole(out: Path, parts: Iterable[bytes]) -> None:
    """A failure leaves an older file as it was."""
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent) as folder:
        draft = Path(folder, out.name)
        with draft.open("wb") as file:
            file.writelines(parts)
        draft.replace(out)


class Model:
    """One version, which never changes. `Client.train`, `Client.model` and `Client.models` give one."""

    def __init__(self, daemon: Connection, model: rpc.Model) -> None:
        self._daemon = daemon
        self._resource = model.name
        self._unlabelled: bool = model.options.unlabelled
        self.name: str = short_name(model.name)  # NAME@VERSION
        self.encoder: str = model.options.encoder
        self.image_count: int = model.image_count
        self.outlier_count: int = model.outlier_count
        self.skipped_count: int = model.skipped_count
        self.finding_counts: dict[str, int] = {counted.finding: counted.image_count for counted in model.findings}
        self.false_alarm: float | None = model.options.false_alarm if model.options.HasField("false_alarm") else None
        ends = model.options.range
        self.range: tuple[float, float] | None = (ends.low, ends.high) if model.options.HasField("range") else None
        self.bands: list[int] | None = list(model.options.bands) or None
        self.dataset: str = short_name(model.dataset)  # it may have been deleted since
        self.size_bytes: int = model.size_bytes
        self.created: datetime = model.create_time.ToDatetime(UTC)

    def __repr__(self) -> str:
        return f"<hack.Model {self.name!r}: {self.image_count} images, {self.outlier_count} outliers>"

    @cached_property
    def classes(self) -> list[str]:
        pages = self._daemon.pages(rpc.ListModelClassesRequest(parent=self._resource), rpc.ListModelClassesResponse)
        return [from_wire(listed.class_name) for page in pages for listed in page.classes]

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
        request = rpc.ListRankingRequest(
            parent=self._resource,
            page_size=min(worst or LARGEST_PAGE, LARGEST_PAGE),
            class_name=class_text(class_name),
            worst_first=worst is not None,
            threshold=threshold,
            findings=[finding] if isinstance(finding, str) else finding,
            group=group,
            kind=kind,
        )
        pages = self._daemon.pages(request, rpc.ListRankingResponse)
        return Rows(islice((row_of(image) for page in pages for image in page.images), worst))

    def skipped(self) -> list[SkippedFile]:
        pages = self._daemon.pages(rpc.ListModelSkipsRequest(parent=self._resource), rpc.ListModelSkipsResponse)
        return [
            SkippedFile(from_wire(file.id), from_wire(file.reason)) for page in pages for file in page.skipped_files
        ]

    def select(
        self,
        fraction: float,
        *,
        strategy: Literal["balanced", "typical", "atypical", "random"] = "balanced",
        seed: int = 0,
        class_name: str | int | None = None,
    ) -> Rows:
        """That share of each class, as `hackctl select` chooses it."""
        request = rpc.SelectImagesRequest(
            model=self._resource, fraction=fraction, strategy=strategy, seed=seed, class_name=class_text(class_name)
        )
        parts = self._daemon.stream(request, rpc.SelectImagesResponse)
        return Rows(row_of(image) for part in parts for image in part.images)

    def report(self, out: AnyPath, *, class_name: str | int | None = None) -> None:
        """Writes the report to a .html file, or one class's disk to a .png file."""
        out = Path(out)
        if out.suffix.lower() not in REPORT_FORMATS:
            raise InvalidInput(f"the file ends in .html for the report, or .png for one class's disk; not '{out}'")
        request = rpc.RenderReportRequest(
            model=self._resource, format=REPORT_FORMATS[out.suffix.lower()], class_name=class_text(class_name)
        )
        write_whole(out, (part.part for part in self._daemon.stream(request, rpc.RenderReportResponse)))

    def export(self, out: AnyPath) -> None:
        """Writes the whole model to one file, which `Client.import_model` and `hackd --serve` take."""
        parts = self._daemon.stream(rpc.ExportModelRequest(name=self._resource), rpc.ExportModelResponse)
        write_whole(Path(out), (part.part for part in parts))

    def similar(self, image: OneImage, count: int = 10) -> Neighbours:
        """The nearest training images. Text that names no file is the `path` of a training image, which is left out."""
        if count < 1:
            raise InvalidInput(f"count is a number of images, from 1 up; not {count}")
        request = rpc.FindSimilarRequest(model=self._resource, count=count, **self._about(image))
        return neighbours_of(self._daemon.call(request, rpc.FindSimilarResponse).images)

    def explain(
        self, image: OneImage, out: AnyPath | None = None, *, class_name: str | int | None = None
    ) -> Explanation:
        """What was found about an image, given as to `similar`. `out` is a .png file for it beside its neighbours.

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
        )

    def embeddings(self) -> NDArray[np.float32]:
        """The features, with a row for each row of `ranking()`, in that order. Pixels run from 0 to 1."""
        parts = self._daemon.stream(rpc.ExportEmbeddingsRequest(model=self._resource), rpc.ExportEmbeddingsResponse)
        with tempfile.TemporaryFile() as file:  # so that they are in memory only once
            file.writelines(part.part for part in parts)
            file.seek(0)
            return np.asarray(np.load(file), np.float32)

    def score(
        self,
        images: Images | OneImage,
        labels: Labels | None = None,
        *,
        class_name: str | int | None = None,
        best_class: bool = False,
        threshold: float | None = None,
        split: str | None = None,
        progress: bool = False,
        **options: Unpack[SourceOptions],
    ) -> Rows:
        """One row for each image or box, in order. A bad one has `error`, and only if all are bad is that raised.

        An image is judged against `class_name`; else its label or class folder; else, or with `best_class`,
        the class that fits best. It takes whatever `Client.submit` does, or one image. An array's first axis counts
        the images, unless it has two axes and the model is one of images.
        """
        if best_class and class_name is not None:
            raise InvalidInput("give class_name or best_class, not both")
        forced = class_text(class_name)
        if forced and from_wire(forced) not in self.classes:
            raise NotFound(f"model '{self.name}' has no class '{class_name}'")
        ignores_labels = bool(forced or best_class or self._unlabelled)
        known = [to_wire(name) for name in self.classes]
        reading = reading_of(options, split, progress=progress, needs_labels=False, known_classes=known)
        reading = replace(reading, reads_labels=not ignores_labels)
        rows = Rows()
        with ExitStack() as resources:
            source = open_source(self._daemon, [images] if self._is_one(images) else images, labels, reading, resources)
            chooser = ClassChooser(known, forced if ignores_labels else None, to_wire(source.loose_class or ""))
            inputs = resources.enter_context(closing(with_progress(source, "scoring", progress)))
            for batch in in_batches(map(chooser.assign, inputs), INPUTS_AT_ONCE):
                request = scoring.BatchScoreRequest(model=self._resource, inputs=batch, threshold=threshold)
                rows += map(row_of, self._daemon.call(request, scoring.BatchScoreResponse).images)
        if rows and all(row.error for row in rows):
            raise InvalidInput(source.advised(f"nothing could be scored; '{rows[0].path}': {rows[0].error}"))
        return rows

    def score_one(self, image: OneImage, *, class_name: str | int | None = None, threshold: float | None = None) -> Row:
        """Against `class_name`, or the class that fits best. A bad image raises InvalidInput."""
        made = one_input(self._daemon, image, 0)
        made.class_name = class_text(class_name)
        request = scoring.ScoreRequest(model=self._resource, input=made, threshold=threshold)
        try:
            return row_of(self._daemon.call(request, scoring.ScoreResponse).image)
        except (InvalidInput, NotFound) as error:
            if isinstance(image, str | os.PathLike):
                raise type(error)(f"cannot score '{os.fspath(image)}': {error}") from None
            raise

    def _about(self, image: OneImage) -> dict[str, Any]:
        if isinstance(image, str) and not Path(image).is_file():
            return {"id": to_wire(image)}
        return {"input": one_input(self._daemon, image, 0)}

    def _is_one(self, images: object) -> bool:
        is_array = isinstance(images, np.ndarray) or is_from(images, "torch", "Tensor")
        is_grey_image = is_array and self.encoder != "mlp" and len(getattr(images, "shape", ())) == 2
        return is_grey_image or isinstance(images, bytes | Image.Image)


def get_model(daemon: Connection, resource: str) -> Model:
    return Model(daemon, daemon.call(rpc.GetModelRequest(name=resource), rpc.GetModelResponse).model)
