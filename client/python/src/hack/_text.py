"""Text as `os.fsdecode` has it here, as docs/api.md has it in a message, and as a terminal may be given it."""

import re

# Controls, marks that turn the direction of text, line separators, and bytes that are not UTF-8.
UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
SOURCE_FLAG = re.compile(
    r"(?<![^ (`])--(split|labels|path-column|label-column|images|layout|max-expansion)(?: (plain|auto))?(?![\w-])"
)


def to_wire(text: str) -> str:
    def escape(found: re.Match[str]) -> str:
        return "".join(f"\ufffd{byte:02x}" for byte in found[0].encode(errors="surrogateescape"))

    return re.sub("[\ufffd\udc80-\udcff]", escape, text)


def from_wire(text: str) -> str:
    def unescape(found: re.Match[str]) -> str:
        return bytes.fromhex(found[0].replace("\ufffd", "")).decode(errors="surrogateescape")

    return re.sub("(?:\ufffd[89a-f][0-9a-f])+", unescape, text)


def printable(text: str) -> str:
    def escape(found: re.Match[str]) -> str:
        code = ord(found[0])
        return f"\\x{code & 0xFF:02x}" if code < 0x100 or 0xDC80 <= code <= 0xDCFF else f"\\u{code:04x}"

    return UNPRINTABLE.sub(escape, text)


def in_keywords(message: str) -> str:
    """A message about a source, with this package's keywords in place of hackctl's flags."""

    def keyword(found: re.Match[str]) -> str:
        name = "image_folder" if found[1] == "images" else found[1].replace("-", "_")
        return f"{name}='{found[2]}'" if found[2] else f"{name}="

    return SOURCE_FLAG.sub(keyword, message)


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
