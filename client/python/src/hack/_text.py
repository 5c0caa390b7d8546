"""Names that are not UTF-8: as `os.fsdecode` has them here, and as docs/api.md has them in a message."""

import re


def to_wire(text: str) -> str:
    def escape(found: re.Match[str]) -> str:
        return "".join(f"\ufffd{byte:02x}" for byte in found[0].encode(errors="surrogateescape"))

    return re.sub("[\ufffd\udc80-\udcff]", escape, text)


def from_wire(text: str) -> str:
    def unescape(found: re.Match[str]) -> str:
        return bytes.fromhex(found[0].replace("\ufffd", "")).decode(errors="surrogateescape")

    return re.sub("(?:\ufffd[89a-f][0-9a-f])+", unescape, text)


def short_name(resource: str) -> str:
    """projects/P/models/NAME@2 is NAME@2."""
    return from_wire(resource.rpartition("/")[2])


def class_text(label: object) -> str:
    """3, 3.0 and a tensor of 3 all name the class "3". None and NaN name none."""
    value = label.item() if hasattr(label, "item") else label
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bytes):
        value = value.decode(errors="surrogateescape")
    return "" if value is None or (value == value) is not True else to_wire(str(value))
