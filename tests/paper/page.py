"""One experiment's results: NAME.md to read, with its pictures beside it, and NAME.json with its tables."""

import json
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

Row = dict[str, str | float]


def spread(values: list[float], digits: int = 2) -> str:
    """The mean, and the standard deviation if there are several."""
    return f"{np.mean(values):.{digits}f}" + (f" ± {np.std(values, ddof=1):.{digits}f}" if len(values) > 1 else "")


class Page:
    def __init__(self, folder: Path, name: str, heading: str) -> None:
        self._stem = folder / name
        self._text: list[str] = []
        self._tables: list[list[Row]] = []
        self.say(heading)

    def say(self, text: str) -> None:
        print(text, end="\n\n", flush=True)
        self._text.append(text)

    def table(self, about: str, rows: list[Row]) -> None:
        columns = list(dict.fromkeys(column for row in rows for column in row))
        lines = [columns, ["---"] * len(columns)]
        for row in rows:
            cells = [row.get(column, "") for column in columns]
            lines.append([f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells])
        self._tables.append(rows)
        self.say(about)
        self.say("\n".join(f"| {' | '.join(line)} |" for line in lines))

    def picture(self, name: str, about: str, figure: Figure) -> None:
        path = Path(f"{self._stem}-{name}.png")
        figure.savefig(path, dpi=100)
        self._text += [about, f"![{name}]({path.name})"]

    def save(self) -> None:
        self._stem.with_suffix(".md").write_text("\n\n".join(self._text) + "\n")
        self._stem.with_suffix(".json").write_text(json.dumps(self._tables, indent=1) + "\n")
