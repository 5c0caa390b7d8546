"""CSV files as hackctl writes them, in which no text can act as a spreadsheet's formula."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from hack._errors import InvalidInput, NotFound

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def inert_path(path: str) -> str:
    return f"./{path}" if path.startswith(FORMULA_STARTS) else path


def inert_text(text: str) -> str:
    try:
        float(text)
    except ValueError:
        return f"'{text}" if text.startswith(FORMULA_STARTS) else text
    return text


def without_guard(text: str, guard: str) -> str:
    """Undoes `inert_path`, whose guard is "./", or `inert_text`, whose guard is an apostrophe."""
    bare = text.removeprefix(guard)
    return bare if bare.startswith(FORMULA_STARTS) else text


def csv_lines(rows: Iterable[Sequence[str]]) -> Iterator[bytes]:
    for row in rows:
        line = io.StringIO()
        # A reader may take a semicolon for the separator, and strip a cell's spaces.
        needs_quotes = any(";" in cell or cell != cell.strip() for cell in row)
        csv.writer(line, quoting=csv.QUOTE_ALL if needs_quotes else csv.QUOTE_MINIMAL).writerow(row)
        yield f"{line.getvalue()[:-2]}\n".encode(errors="surrogateescape")


def read_csv(path: Path) -> tuple[list[str], list[tuple[int, dict[str, str]]]]:
    """The columns in lower case, and each row with its line's number. A spreadsheet may have saved the file."""
    try:
        with path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
            header = file.readline()
            separator = max(",;\t", key=header.count)
            columns = [name.strip().lower() for name in next(csv.reader([header], delimiter=separator), [])]
            # Spaces round a cell count only within its quotes, and the reader strips none at the end.
            text = re.sub(
                rf'((?:^|{separator}) *"(?:[^"]|"")*")| +(?=[{separator}\r\n]|\Z)', r"\1", file.read(), flags=re.M
            )
            reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True, skipinitialspace=True)
            return columns, [
                (reader.line_num + 1, dict(zip(columns, cells, strict=False))) for cells in reader if any(cells)
            ]
    except OSError as error:
        kind = NotFound if isinstance(error, FileNotFoundError) else InvalidInput
        raise kind(f"cannot read '{path}': {error.strerror}") from None
    except csv.Error as error:
        raise InvalidInput(f"'{path}' is not CSV: {error}") from None
