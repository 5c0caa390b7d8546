"""One version of a model."""

from functools import cached_property

from hack._connection import Connection
from hack._text import from_wire, short_name
from hack.v1 import model_service_pb2 as rpc


class Version:
    """It never changes, so what is learnt about it can be kept."""

    def __init__(self, daemon: Connection, message: rpc.Model) -> None:
        self.daemon = daemon
        self.message = message
        self.resource: str = message.name
        self.name = short_name(message.name)  # NAME@VERSION

    @cached_property
    def classes(self) -> list[str]:
        pages = self.daemon.pages(rpc.ListModelClassesRequest(parent=self.resource), rpc.ListModelClassesResponse)
        return [from_wire(listed.class_name) for page in pages for listed in page.classes]

    def is_described_by(self, message: rpc.Model) -> bool:
        """A name may be used again, by a replica that takes up a new file."""
        return (message.name, message.create_time) == (self.resource, self.message.create_time)


def describe_model(daemon: Connection, resource: str) -> rpc.Model:
    return daemon.call(rpc.GetModelRequest(name=resource), rpc.GetModelResponse).model
