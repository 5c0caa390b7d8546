"""Makes a data set of a source."""

import hashlib
import uuid
from contextlib import suppress

from tqdm.auto import tqdm

from hack._connection import Connection
from hack._errors import HackError
from hack._inputs import Source, in_batches
from hack._text import to_wire
from hack.v1 import dataset_service_pb2 as rpc
from hack.v1.images_pb2 import Input

INPUTS_AT_ONCE = 4096
WORTH_ASKING = 16 << 10  # a smaller file is quicker sent than asked about


def upload(daemon: Connection, source: Source, name: str, loose_class: str | None, progress: bool) -> rpc.Dataset:
    """An input with no class goes in `loose_class`, or without that is skipped."""
    request = rpc.CreateUploadRequest(parent=daemon.project, dataset_id=to_wire(name), request_id=uuid.uuid4().hex)
    draft = daemon.call(request, rpc.CreateUploadResponse).upload
    try:
        with tqdm(desc="submitting", total=source.count, unit=" images", disable=not progress) as bar:
            for batch in in_batches(source.inputs, INPUTS_AT_ONCE):
                for made in batch:
                    if not made.class_name and loose_class is None:
                        made.unreadable = "the row has no label"
                    made.class_name = made.class_name or to_wire(loose_class or name)
                append(daemon, draft, batch)
                bar.update(len(batch))
        return daemon.call(rpc.FinishUploadRequest(upload=draft), rpc.FinishUploadResponse).dataset
    except Exception:  # after Ctrl-C it stays, and spares the next try some sending
        with suppress(HackError):  # the daemon drops it by itself within a day
            daemon.call(rpc.DeleteUploadRequest(upload=draft), rpc.DeleteUploadResponse, once=True)
        raise


def append(daemon: Connection, draft: str, batch: list[Input]) -> None:
    """Larger files go as hashes first, so that those that the project has are not sent again."""
    offers = [
        Input(id=made.id, class_name=made.class_name, file_hash=hashlib.sha256(made.file).digest())
        if len(made.file) >= WORTH_ASKING
        else made
        for made in batch
    ]
    if missing := daemon.call(rpc.AppendInputsRequest(upload=draft, inputs=offers), rpc.AppendInputsResponse).missing:
        daemon.call(rpc.AppendInputsRequest(upload=draft, inputs=[batch[i] for i in missing]), rpc.AppendInputsResponse)
