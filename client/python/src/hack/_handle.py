"""Which version of a model a call goes to, and the facts about that version."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Self, TypeVar

from hack._connection import Connection
from hack._errors import HackError, NotFound
from hack._text import short_name
from hack._version import Version, describe_model
from hack.v1 import model_service_pb2 as rpc

Result = TypeVar("Result")


class Handle:
    """Stands for one version, or for whichever version an alias names at the time."""

    def __init__(self, daemon: Connection, model: rpc.Model, alias: str | None = None) -> None:
        self._daemon = daemon
        self._latest = Version(daemon, model)
        # What a call that is over in one request names. The daemon then looks the alias up itself.
        self._resource: str = f"{model.name.rpartition('@')[0]}@{alias}" if alias else model.name
        self.alias: str | None = alias  # the one that it follows

    def __repr__(self) -> str:
        model = self._latest.message
        if self.alias:
            with suppress(HackError):
                model = self._glance()
        name = f"{short_name(self._resource)!r}" + (f" (version {model.version})" if self.alias else "")
        return f"<hack.Model {name}: {model.image_count} images, {model.outlier_count} outliers>"

    def pinned(self) -> Self:
        """The version that this stands for now, which stays the same wherever an alias moves."""
        return type(self)(self._daemon, self._now().message)

    @property
    def name(self) -> str:
        """NAME@VERSION"""
        return self._now().name

    @property
    def version(self) -> int:
        return self._now().message.version

    @property
    def aliases(self) -> list[str]:
        """Those that name this version now."""
        return list(describe_model(self._daemon, self._resource).aliases)

    @property
    def classes(self) -> list[str]:
        return self._on_one_version(lambda version: version.classes)

    @property
    def encoder(self) -> str:
        return self._now().message.options.encoder

    @property
    def image_count(self) -> int:
        return self._now().message.image_count

    @property
    def outlier_count(self) -> int:
        return self._now().message.outlier_count

    @property
    def skipped_count(self) -> int:
        return self._now().message.skipped_count

    @property
    def finding_counts(self) -> dict[str, int]:
        return {counted.finding: counted.image_count for counted in self._now().message.findings}

    @property
    def false_alarm(self) -> float | None:
        options = self._now().message.options
        return options.false_alarm if options.HasField("false_alarm") else None

    @property
    def details(self) -> bool:
        return self._now().message.options.details

    @property
    def range(self) -> tuple[float, float] | None:
        options = self._now().message.options
        return (options.range.low, options.range.high) if options.HasField("range") else None

    @property
    def bands(self) -> list[int] | None:
        return list(self._now().message.options.bands) or None

    @property
    def dataset(self) -> str:
        """NAME@VERSION. It may have been deleted since."""
        return short_name(self._now().message.dataset)

    @property
    def size_bytes(self) -> int:
        return self._now().message.size_bytes

    @property
    def created(self) -> datetime:
        return self._now().message.create_time.ToDatetime(UTC)

    def _now(self) -> Version:
        version = self._latest  # another thread may replace it
        if self.alias and not version.is_described_by(model := describe_model(self._daemon, self._resource)):
            version = self._latest = Version(self._daemon, model)
        return version

    def _glance(self) -> rpc.Model:
        return self._daemon.glance(rpc.GetModelRequest(name=self._resource), rpc.GetModelResponse).model

    def _on_one_version(self, work: Callable[[Version], Result], version: Version | None = None) -> Result:
        """For work of several requests. It begins again if the alias moves on and its version is deleted meanwhile."""
        version = version or self._now()
        while True:
            try:
                return work(version)
            except NotFound:
                tried, version = version, self._now()
                if tried.is_described_by(version.message):
                    raise
