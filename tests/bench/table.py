"""Prints Markdown tables row by row, as the figures come."""

import math


class Table:
    def __init__(self, title: str, columns: list[str]) -> None:
        self._columns = columns
        print(f"\n{title}\n")
        self._line(columns)
        self._line(["---"] * len(columns))

    def add(self, row: dict[str, object]) -> None:
        self._line([self._cell(row.get(column, "")) for column in self._columns])

    @staticmethod
    def _cell(value: object) -> str:
        if isinstance(value, float):
            return "" if math.isnan(value) else f"{value:.3f}"
        return str(value)

    @staticmethod
    def _line(cells: list[str]) -> None:
        print("| " + " | ".join(cells) + " |", flush=True)
