"""Makes a data set of a source."""

import hashlib
import uuid
from contextlib import closing, suppress
from functools import partial

from hack._connection import Connection
from hack._errors import HackError, InvalidInput
from hack._inputs import in_batches
from hack._messages import warn
from hack._progress import with_progress
from hack._source import Reading, Source
from hack._text import from_wire, in_keywords, to_wire
from hack.v1 import dataset_service_pb2 as rpc
from hack.v1.images_pb2 import Input

INPUTS_AT_ONCE = 4096
WORTH_ASKING = 16 << 10  # a smaller file is quicker sent than asked about


def upload(daemon: Connection, source: Source, name: str, reading: Reading) -> rpc.Dataset:
    request = rpc.CreateUploadRequest(parent=daemon.project, dataset_id=to_wire(name), request_id=uuid.uuid4().hex)
    draft = daemon.call(request, rpc.CreateUploadResponse).upload
    loose_class = to_wire(source.loose_class or name)
    try:
        with closing(with_progress(source, "submitting", reading.progress)) as inputs:
            for batch in in_batches(inputs, INPUTS_AT_ONCE):
                for made in batch:
                    made.class_name = made.class_name or loose_class
                    for box in made.boxes:
                        box.class_name = box.class_name or loose_class
                daemon.in_pieces(batch, partial(append, daemon, draft))
        finished = finish(daemon, draft, source, reading)
    except Exception:  # after Ctrl-C it stays, and spares the next try some sending
        with suppress(HackError):  # the daemon drops it by itself within a day
            daemon.call(rpc.DeleteUploadRequest(upload=draft), rpc.DeleteUploadResponse, once=True)
        raise
    for warning in finished.warnings:
        warn(in_keywords(from_wire(warning)))
    return finished.dataset


def finish(daemon: Connection, draft: str, source: Source, reading: Reading) -> rpc.FinishUploadResponse:
    request = rpc.FinishUploadRequest(upload=draft, merge_classes=reading.layout != "plain")
    try:
        return daemon.call(request, rpc.FinishUploadResponse)
    except HackError as error:
        if type(error) not in (HackError, InvalidInput):  # the others are no fault of the source
            raise
        raise type(error)(source.advised(str(error))) from None


def append(daemon: Connection, draft: str, batch: list[Input]) -> None:
    """Larger files go as hashes first, so that those that the project has are not sent again."""
    offers = [
        Input(id=made.id, class_name=made.class_name, file_hash=hashlib.sha256(made.file).digest())
        if len(made.file) >= WORTH_ASKING and not made.boxes
        else made
        for made in batch
    ]
    if missing := daemon.call(rpc.AppendInputsRequest(upload=draft, inputs=offers), rpc.AppendInputsResponse).missing:
        daemon.call(rpc.AppendInputsRequest(upload=draft, inputs=[batch[i] for i in missing]), rpc.AppendInputsResponse)
