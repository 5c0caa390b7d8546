"""Sends a model file to the daemon."""

from functools import partial
from pathlib import Path

from hack._connection import Connection
from hack._errors import HackError, InvalidInput, NotFound
from hack._text import to_wire
from hack.v1 import model_service_pb2 as rpc

PART_BYTES = 1 << 20


def import_model(daemon: Connection, path: Path, name: str | None) -> rpc.Model:
    first = rpc.ImportModelRequest(parent=daemon.project, model_id=to_wire(name or ""))
    try:
        with path.open("rb") as file:
            parts = (rpc.ImportModelRequest(part=part) for part in iter(partial(file.read, PART_BYTES), b""))
            return daemon.send(first, parts, rpc.ImportModelResponse).model
    except InvalidInput as error:
        raise InvalidInput(f"cannot import '{path}': {error}") from None
    except HackError:  # some are OSErrors too
        raise
    except OSError as error:
        kind = NotFound if isinstance(error, FileNotFoundError) else InvalidInput
        raise kind(f"cannot import '{path}': {error.strerror}") from None
