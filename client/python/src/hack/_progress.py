"""A bar that follows the reading of a source."""

from collections.abc import Generator

from tqdm.auto import tqdm

from hack._source import Source
from hack.v1.images_pb2 import Input


def with_progress(source: Source, title: str, is_shown: bool) -> Generator[Input, None, None]:
    """Closing it closes the bar."""
    with tqdm(desc=title, total=source.count, unit=" images", disable=not is_shown) as bar:
        done = 0
        for made in source.inputs:
            rows = len(made.boxes) or 1
            done += rows
            if source.share_read and (share := source.share_read()) > 0:
                bar.total = max(done, round(done / share))  # an estimate, until the end
            yield made
            bar.update(rows)
        bar.total = done
