"""A model's judgement of new images."""

import os
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from typing import Literal, Unpack, overload

import numpy as np
from PIL import Image

from hack._errors import InvalidInput, NotFound
from hack._handle import Handle
from hack._inputs import OneImage, in_batches, one_input
from hack._items import is_from
from hack._labels import ClassChooser
from hack._messages import note, warn
from hack._open import Images, Labels, open_source
from hack._progress import with_progress
from hack._rows import MappedRow, Row, Rows, mapped_row_of, row_of
from hack._source import SourceOptions, reading_of
from hack._text import class_text, from_wire, to_wire
from hack._version import Version
from hack.v1 import model_service_pb2 as models
from hack.v1 import scoring_service_pb2 as rpc
from hack.v1.images_pb2 import Input

INPUTS_AT_ONCE = 256


class Scoring(Handle):
    def score(
        self,
        images: Images | OneImage,
        labels: Labels | None = None,
        *,
        class_name: str | int | None = None,
        best_class: bool = False,
        threshold: float | None = None,
        heat_maps: bool = False,
        split: str | None = None,
        progress: bool = False,
        **options: Unpack[SourceOptions],
    ) -> Rows:
        """One row for each image or box, in order. A bad one has `error`, and only if all are bad is that raised.

        An image is judged against `class_name`; else its label or class folder; else, or with `best_class`,
        the class that fits best. It takes whatever `Client.submit` does, or one image. An array's first axis counts
        the images, unless it has two axes and the model is one of images. With `heat_maps`, each row is a `MappedRow`.
        """
        if best_class and class_name is not None:
            raise InvalidInput("give class_name or best_class, not both")
        forced = class_text(class_name)
        version, known = self._on_one_version(lambda version: (version, known_classes(version, forced)))
        ignores_labels = bool(forced or best_class or version.message.options.unlabelled)
        reading = reading_of(options, split, progress=progress, needs_labels=False, known_classes=known)
        reading = replace(reading, reads_labels=not ignores_labels)
        with ExitStack() as resources:
            given = [images] if is_one(images, version) else images
            source = open_source(self._daemon, given, labels, reading, resources)
            asked = rpc.BatchScoreRequest(threshold=threshold, with_heat_maps=heat_maps)
            tally = Tally(version, forced if ignores_labels else None, to_wire(source.loose_class or ""), asked)
            inputs = resources.enter_context(closing(with_progress(source, "scoring", progress)))
            for batch in in_batches(inputs, INPUTS_AT_ONCE):
                self._on_one_version(partial(tally.add, batch), tally.version)
        rows = tally.rows
        if rows and all(row.error for row in rows):
            raise InvalidInput(source.advised(f"nothing could be scored; '{rows[0].path}': {rows[0].error}"))
        return rows

    @overload
    def score_one(
        self,
        image: OneImage,
        *,
        class_name: str | int | None = None,
        threshold: float | None = None,
        heat_map: Literal[True],
    ) -> MappedRow: ...

    @overload
    def score_one(
        self,
        image: OneImage,
        *,
        class_name: str | int | None = None,
        threshold: float | None = None,
        heat_map: bool = False,
    ) -> Row: ...

    def score_one(
        self,
        image: OneImage,
        *,
        class_name: str | int | None = None,
        threshold: float | None = None,
        heat_map: bool = False,
    ) -> Row:
        """Against `class_name`, or the class that fits best. A bad image raises InvalidInput."""
        made = one_input(self._daemon, image, 0)
        made.class_name = class_text(class_name)
        request = rpc.ScoreRequest(model=self._resource, input=made, threshold=threshold, with_heat_map=heat_map)
        try:
            answer = self._daemon.call(request, rpc.ScoreResponse)
        except (InvalidInput, NotFound) as error:
            if isinstance(image, str | os.PathLike):
                raise type(error)(f"cannot score '{os.fspath(image)}': {error}") from None
            raise
        return mapped_row_of(answer.image, answer.heat_map) if heat_map else row_of(answer.image)

    def select_from(
        self,
        images: Images,
        count: int,
        *,
        seed: int = 0,
        split: str | None = None,
        progress: bool = False,
        **options: Unpack[SourceOptions],
    ) -> Rows:
        """The `count` new images that are most worth labelling, best first: varied ones that the model knows least.

        It takes whatever `score` does, and ignores any labels. Junk and copies are passed over, so there may be fewer.
        """
        if count < 1:
            raise InvalidInput(f"count is a number of images, from 1 up; not {count}")
        known = [to_wire(name) for name in self.classes]
        reading = reading_of(options, split, progress=progress, needs_labels=False, known_classes=known)
        first = models.SelectNewImagesRequest(model=self._resource, count=count, seed=seed)
        with ExitStack() as resources:
            source = open_source(self._daemon, images, None, replace(reading, reads_labels=False), resources)
            inputs = resources.enter_context(closing(with_progress(source, "selecting", progress)))
            rest = (models.SelectNewImagesRequest(inputs=batch) for batch in in_batches(inputs, INPUTS_AT_ONCE))
            answer = self._daemon.send(first, rest, models.SelectNewImagesResponse)
        if answer.skipped_files:
            example = f"'{from_wire(answer.skipped_files[0].id)}': {from_wire(answer.skipped_files[0].reason)}"
            if answer.skipped_count >= answer.input_count:
                raise InvalidInput(source.advised(f"nothing could be used; {example}"))
            warn(f"skipped {answer.skipped_count} of the inputs, such as {example}")
        if progress and answer.passed_over:
            note("passed over " + ", ".join(f"{each.image_count} {each.finding}" for each in answer.passed_over))
        return Rows(map(row_of, answer.images))


class Tally:
    """The rows of one call of `score`, which stays on one version for as long as that exists."""

    def __init__(self, version: Version, forced: str | None, loose_class: str, asked: rpc.BatchScoreRequest) -> None:
        self.version = version
        self.rows = Rows()
        self._forced = forced
        self._loose_class = loose_class
        self._asked = asked  # what every request has
        self._chooser = self._chooser_for(version)

    def add(self, batch: list[Input], version: Version) -> None:
        if version is not self.version:
            if self.rows:
                warn(f"'{self.version.name}' was deleted, so '{version.name}' scores from row {len(self.rows)} on")
            self.version, self._chooser = version, self._chooser_for(version)
        rows = Rows()  # if the version is deleted half way, the whole batch is scored again

        def score(inputs: list[Input]) -> None:
            request = rpc.BatchScoreRequest(model=version.resource, inputs=inputs)
            request.MergeFrom(self._asked)
            answer = version.daemon.call(request, rpc.BatchScoreResponse)
            if request.with_heat_maps:
                rows.extend(map(mapped_row_of, answer.images, answer.heat_maps))
            else:
                rows.extend(map(row_of, answer.images))

        version.daemon.in_pieces(list(map(self._chooser.assign, batch)), score)
        self.rows += rows

    def _chooser_for(self, version: Version) -> ClassChooser:
        return ClassChooser(known_classes(version, self._forced), self._forced, self._loose_class)


def known_classes(version: Version, forced: str | None) -> list[str]:
    """As wire text, which `forced` is too."""
    if forced and from_wire(forced) not in version.classes:
        raise NotFound(f"model '{version.name}' has no class '{from_wire(forced)}'")
    return [to_wire(name) for name in version.classes]


def is_one(images: object, version: Version) -> bool:
    is_array = isinstance(images, np.ndarray) or is_from(images, "torch", "Tensor")
    is_grey_image = is_array and version.message.options.encoder != "mlp" and len(getattr(images, "shape", ())) == 2
    return is_grey_image or isinstance(images, bytes | Image.Image)
