"""What the comparisons share: their inputs, a clock, and tables in Markdown."""

import json
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.__main__ import ROOT, TREEPLE_PYTHON
from benchmarks.cases import read_cohort


class MissingData(Exception):
    pass


@dataclass(frozen=True)
class Run:
    data: Path | None
    pictures: Path

    def cohort(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """The samples and labels of "FOLDER:COLUMN"."""
        folder = name.partition(":")[0]
        if self.data is None or not (self.data / folder).is_dir():
            raise MissingData(f"It needs --data with a folder {folder}.")
        return read_cohort(self.data, name)

    def save(self, figure: Any, name: str) -> None:
        figure.savefig(self.pictures / f"{name}.png", dpi=90, bbox_inches="tight")


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The median time on one thread, after a call that may compile."""
    times = []
    with threadpool_limits(1):
        for _ in range(1 + repeats):
            start = time.perf_counter()
            work()
            times.append(time.perf_counter() - start)
    return float(np.median(times[1:]))


def in_turns(*clocks: Callable[[], float], rounds: int = 3) -> list[float]:
    """Each clock's median. They take turns, so that a slow spell of the machine meets them all."""
    return np.median([[clock() for clock in clocks] for _ in range(rounds)], axis=0).tolist()


def race_treeple(
    works: Sequence[Callable[[], object]], estimator: str, settings: dict[str, Any], **arrays: Any
) -> tuple[list[float], tuple[float, np.ndarray] | None]:
    """Our seconds for each work, and what `fit_in_treeple` gives, as medians over three turns."""
    fits = []

    def theirs() -> float:
        fits.append(fit_in_treeple(estimator, settings, **arrays))
        return fits[-1][0] if fits[-1] else np.nan

    peer, *ours = in_turns(theirs, *(partial(seconds, work, 1) for work in works))
    return ours, fits[-1] and (peer, fits[-1][1])


def fit_in_treeple(
    estimator: str, settings: dict[str, Any], **arrays: np.ndarray
) -> tuple[float, np.ndarray] | None:
    """The seconds to fit `X` and `y`, and the answer for `test`. None if treeple is missing."""
    if not TREEPLE_PYTHON.exists():
        return None
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "arrays.npz"
        np.savez(file, allow_pickle=False, **arrays)
        program = ["-W", "ignore", "-m", "benchmarks.family.treeple_peer"]
        command = [str(TREEPLE_PYTHON), *program, estimator, json.dumps(settings), str(file)]
        subprocess.run(command, check=True, cwd=ROOT)
        with np.load(file) as found:
            return float(found["seconds"]), found["answer"]


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
