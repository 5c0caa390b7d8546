"""How to train."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, Literal, TypedDict

from hack._errors import InvalidInput
from hack._text import class_text
from hack.v1 import training_options_pb2


class TrainingOptions(TypedDict, total=False):
    """As the flags in docs/cli.md."""

    recipe: Literal["anchored", "paper"]
    encoder: str  # "auto", a name from docs/encoders.md, or "hf:OWNER/NAME"
    size: int
    precision: Literal["float32", "float16", "bfloat16", "int8"]
    epochs: int
    batch_size: int
    learning_rate: float
    seed: int
    classes: Sequence[str | int]
    duplicates: Literal["exact", "near"]
    unlabelled: bool
    strict: bool
    false_alarm: float
    details: bool  # judge an image by its oddest small region too
    tiles: int
    range: tuple[float, float]  # the values that become black and white, in images of more than 8 bits
    bands: int | Sequence[int]  # one for grey, or three for red, green and blue, counted from 1
    use_decisions: bool  # leave out what was dropped, move what was relabelled, and do not raise again what was kept


def options_message(options: Mapping[str, Any]) -> training_options_pb2.TrainingOptions:
    if unknown := sorted(set(options) - set(TrainingOptions.__annotations__)):
        raise TypeError(
            f"there is no option '{unknown[0]}'; the choices are {', '.join(TrainingOptions.__annotations__)}"
        )
    classes = options.get("classes", [])
    if isinstance(classes, str):
        raise TypeError(f"classes is a list, as in classes=[{classes!r}]")
    for option in ("epochs", "batch_size", "learning_rate", "size", "tiles"):
        if options.get(option) == 0:  # the daemon would take it as not set
            raise InvalidInput(f"{option} must be above 0; leave it out for the default")
    fields: dict[str, Any] = {**options, "classes": [class_text(name) for name in classes]}
    if options.get("range") is not None:
        fields["range"] = range_message(options["range"])
    if options.get("bands") is not None:
        fields["bands"] = band_numbers(options["bands"])
    return training_options_pb2.TrainingOptions(**fields)


def range_message(ends: Any) -> training_options_pb2.ValueRange:
    if isinstance(ends, str) or not hasattr(ends, "__len__") or len(ends) != 2:
        raise TypeError(f"range is two numbers, as in range=(0, 4095); not {ends!r}")
    low, high = map(float, ends)
    if not float("-inf") < low < high < float("inf"):
        raise InvalidInput(f"range is two finite numbers, the lower one first; not {ends!r}")
    return training_options_pb2.ValueRange(low=low, high=high)


def band_numbers(bands: Any) -> list[int]:
    numbers = list(bands) if hasattr(bands, "__iter__") else [bands]
    if not all(isinstance(number, Integral) for number in numbers):
        raise TypeError(f"bands are whole numbers, as in bands=[4, 3, 2]; not {bands!r}")
    if len(numbers) not in (1, 3) or min(numbers) < 1:
        raise InvalidInput(f"bands are one number or three, counted from 1; not {bands!r}")
    return [int(number) for number in numbers]
