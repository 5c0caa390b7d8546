"""The record of a model's aliases."""

from dataclasses import dataclass
from datetime import UTC, datetime

from hack._errors import InvalidInput
from hack._text import from_wire
from hack.v1 import model_service_pb2 as rpc


@dataclass(frozen=True, slots=True, kw_only=True)
class AliasChange:
    alias: str
    action: str  # "set", "roll-back" or "delete"
    old_version: int | None  # None if the alias was new
    new_version: int | None  # None if it was deleted
    author: str
    time: datetime


def alias_change_of(change: rpc.AliasChange) -> AliasChange:
    return AliasChange(
        alias=change.alias,
        action=change.action,
        old_version=change.old_version or None,
        new_version=change.new_version or None,
        author=from_wire(change.author),
        time=change.time.ToDatetime(UTC),
    )


def alias_in(name: str) -> str | None:
    """Of NAME@ALIAS. An alias starts with a letter, and a version with a digit."""
    after = name.partition("@")[2]
    return after if after[:1].isalpha() else None


def with_alias(name: object) -> str:
    if not isinstance(name, str):
        raise TypeError(f"name the alias as text, such as 'photos@prod'; not {type(name).__name__}")
    if not alias_in(name):
        raise InvalidInput(f"name the alias as MODEL@ALIAS, such as 'photos@prod'; not '{name}'")
    return name
