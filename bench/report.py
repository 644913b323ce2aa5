"""The rows of a result, and how they print."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from statistics import median
from time import sleep
from typing import TypeVar

Side = TypeVar("Side")

# OpenMP's threads spin for some milliseconds after their work, which the next side would pay for.
_SETTLE_SECONDS = 0.05


def alternate(
    sides: Mapping[str, Side], rounds: int, measure: Callable[[Side], float]
) -> dict[str, list[float]]:
    """Measures each side once a round, after a round to warm up. Each goes first in its turn."""
    names = list(sides)
    samples: dict[str, list[float]] = {name: [] for name in names}
    for _ in range(rounds + 1):
        for name in names:
            sleep(_SETTLE_SECONDS)
            samples[name].append(measure(sides[name]))
        names.append(names.pop(0))
    return {name: values[1:] for name, values in samples.items()}


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    unit: str
    higher_is_better: bool
    ours: Sequence[float]
    peer: Sequence[float] = ()
    #: A bound on the ratio to the peer or, with no peer, on our own figure.
    target: float | None = None
    note: str = ""

    @property
    def ratio(self) -> float | None:
        return median(self.ours) / median(self.peer) if self.peer else None

    @property
    def met(self) -> bool | None:
        if self.target is None:
            return None
        value = median(self.ours) if self.ratio is None else self.ratio
        return value >= self.target if self.higher_is_better else value <= self.target


@dataclass(frozen=True)
class Report:
    #: Empty if there is none.
    peer: str
    #: The conditions of the run, by name.
    setting: Mapping[str, str]
    rows: Sequence[Row]

    def json(self) -> str:
        rows = [{**asdict(row), "ratio": row.ratio, "met": row.met} for row in self.rows]
        return json.dumps({"peer": self.peer, "setting": self.setting, "rows": rows}, indent=2)

    def markdown(self) -> str:
        table = [["Work", "PLeX", self.peer, "Ratio", "Target", "Note"], ["-"] * 6]
        for row in self.rows:
            ratio = "" if row.ratio is None else f"{row.ratio:.2f}x"
            figures = [_figure(row.ours), _figure(row.peer), ratio, _target(row)]
            table.append([f"{row.title}, {row.unit}", *figures, row.note])
        if not self.peer:
            table = [cells[:2] + cells[4:] for cells in table]
        lines = ["| " + " | ".join(cells) + " |" for cells in table]
        return "\n".join([*lines, "", *(f"- {key}: {text}" for key, text in self.setting.items())])


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")


def _figure(samples: Sequence[float]) -> str:
    if len(samples) < 2:
        return "".join(map(_number, samples))
    return f"{_number(median(samples))} ({_number(min(samples))} to {_number(max(samples))})"


def _target(row: Row) -> str:
    if row.target is None:
        return ""
    bound = "at least" if row.higher_is_better else "at most"
    return f"{bound} {row.target:g}{'x' if row.peer else ''}: {'met' if row.met else 'MISSED'}"
