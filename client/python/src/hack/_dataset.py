"""A data set that the daemon has stored."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

from hack._text import short_name
from hack.v1 import dataset_service_pb2


@dataclass(frozen=True, kw_only=True)
class Dataset:
    name: str  # NAME@VERSION
    image_count: int
    class_count: int
    skipped_count: int
    size_bytes: int = field(default=0, compare=False, repr=False)
    created: datetime | None = field(default=None, compare=False, repr=False)


def dataset_of(stored: dataset_service_pb2.Dataset) -> Dataset:
    return Dataset(
        name=short_name(stored.name),
        image_count=stored.image_count,
        class_count=stored.class_count,
        skipped_count=stored.skipped_count,
        size_bytes=stored.size_bytes,
        created=stored.create_time.ToDatetime(UTC),
    )
