"""Deciding on a model's training images, and acting on the decisions."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias

from hack._access import login_name
from hack._app import app_url
from hack._cleaned import (
    SOURCE_RULE,
    CleanedImages,
    check_link_folder,
    check_manifest,
    cleaned_image_of,
    make_links,
    plan_links,
    write_manifest,
)
from hack._decisions import (
    Decision,
    Decisions,
    ReviewProgress,
    Verdict,
    alike_decisions,
    decision_of,
    listed_decisions,
    progress_of,
)
from hack._errors import InvalidInput, NotFound
from hack._handle import Handle
from hack._rows import Row
from hack._source import AnyPath
from hack._text import short_name
from hack._version import Version
from hack.v1 import review_service_pb2 as rpc

if TYPE_CHECKING:
    import pandas

# A row of the ranking or its path, which for an array is an index.
Ranked: TypeAlias = Row | Decision | AnyPath | int

DECISIONS_AT_ONCE = 100_000
BYTES_AT_ONCE = 6 << 20


class Reviewing(Handle):
    def decide(
        self,
        images: "Ranked | Iterable[Ranked] | pandas.DataFrame",
        decision: Verdict | Literal["undecided"] | None = None,
        class_name: str | int | None = None,
    ) -> int:
        """Records `decision` on one training image or on several, and returns how many were recorded.

        "relabel" moves them to `class_name`, or else each row to its suggested class. "undecided" takes a decision
        back. With no `decision`, `images` is a CSV file or a frame with the columns path, decision and class, or what
        `decisions` gave. If any is refused, none is recorded.
        """
        if decision is None and class_name is not None:
            raise InvalidInput("a class goes with 'relabel', as in decide(path, 'relabel', 'shoes')")
        made = list(listed_decisions(images) if decision is None else alike_decisions(images, decision, class_name))
        return self._on_one_version(lambda version: record(version, made))

    def decisions(self) -> Decisions:
        """Those that concern this model's images, whoever made them and on whichever version, oldest first."""

        def read(version: Version) -> Decisions:
            pages = self._daemon.pages(rpc.ListDecisionsRequest(parent=version.resource), rpc.ListDecisionsResponse)
            return Decisions(decision_of(made) for page in pages for made in page.decisions)

        return self._on_one_version(read)

    def review_progress(self) -> ReviewProgress:
        request = rpc.GetReviewProgressRequest(model=self._resource)
        return progress_of(self._daemon.call(request, rpc.GetReviewProgressResponse))

    def apply(
        self,
        out: AnyPath | None = None,
        *,
        link_into: AnyPath | None = None,
        source: AnyPath | None = None,
        accept: str | Iterable[str] = (),
        overwrite: bool = False,
    ) -> CleanedImages:
        """The cleaned set, without what was dropped and with what was relabelled moved. No file of yours is changed.

        `accept` also acts on these findings, or on "any", where nobody has decided. `out` is a .csv file for a manifest
        of path and label, and `link_into` a new folder for class folders of links. `source` is the folder that the
        ranking's paths start from. Links need it. Without it, the manifest has the ranking's own paths.
        An `out` that is there already is refused, unless you `overwrite` it.
        """
        root = None if source is None else Path(source)
        if out is not None:
            check_manifest(Path(out), overwrite)
        if root is not None and not root.is_dir():
            raise NotFound(f"'{root}' is not a folder; {SOURCE_RULE}")
        if link_into is not None:
            if root is None:
                raise InvalidInput(f"link_into needs a source; {SOURCE_RULE}")
            check_link_folder(Path(link_into), root)
        findings = [accept] if isinstance(accept, str) else list(accept)

        def read(version: Version) -> CleanedImages:
            request = rpc.ApplyDecisionsRequest(model=version.resource, accept=findings)
            parts = self._daemon.stream(request, rpc.ApplyDecisionsResponse)
            return CleanedImages(cleaned_image_of(image) for part in parts for image in part.images)

        cleaned = self._on_one_version(read)
        if link_into is not None and root is not None:
            make_links(plan_links(cleaned, root), Path(link_into))
        if out is not None:
            write_manifest(cleaned, Path(out), root)
        return cleaned

    def app_url(self) -> str:
        """As `Client.app_url`, at this model."""
        return app_url(self._daemon, short_name(self._resource))


def record(version: Version, decisions: list[rpc.NewDecision]) -> int:
    """What takes several requests is checked first, so that a slip in the last does not leave the others recorded."""
    longest = max((made.ByteSize() for made in decisions), default=1)
    size = max(1, min(DECISIONS_AT_ONCE, BYTES_AT_ONCE // longest))
    parts = [decisions[start : start + size] for start in range(0, len(decisions), size)]

    def send(part: list[rpc.NewDecision], validate_only: bool) -> int:
        request = rpc.DecideRequest(
            model=version.resource, decisions=part, author=login_name(), validate_only=validate_only
        )
        return version.daemon.call(request, rpc.DecideResponse).recorded_count

    for part in parts[1:]:
        send(part, validate_only=True)
    return sum(send(part, validate_only=False) for part in parts)
