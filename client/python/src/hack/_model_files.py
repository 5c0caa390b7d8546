"""Sends a model file to the daemon."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from hack._connection import Connection
from hack._errors import InvalidInput, NotFound
from hack._text import to_wire
from hack.v1 import model_service_pb2 as rpc

PART_BYTES = 1 << 20


def import_model(daemon: Connection, path: Path, name: str | None) -> rpc.Model:
    faults: list[OSError] = []

    def parts(file: BinaryIO) -> Iterator[rpc.ImportModelRequest]:
        try:
            while part := file.read(PART_BYTES):
                yield rpc.ImportModelRequest(part=part)
        except OSError as error:  # gRPC would only log it. The daemon refuses a file that ends early
            faults.append(error)

    first = rpc.ImportModelRequest(parent=daemon.project, model_id=to_wire(name or ""))
    try:
        file = path.open("rb")
    except OSError as error:
        kind = NotFound if isinstance(error, FileNotFoundError) else InvalidInput
        raise kind(f"cannot import '{path}': {error.strerror}") from None
    with file:
        try:
            return daemon.send(first, parts(file), rpc.ImportModelResponse).model
        except InvalidInput as error:
            raise InvalidInput(f"cannot import '{path}': {faults[0].strerror if faults else error}") from None
