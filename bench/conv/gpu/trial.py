"""Timing and checking the variants of one problem, for one row of a table."""

import math
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Generic, NamedTuple, TypeVar
from unittest.mock import patch

from .problem import Problem, Reference, Tensor, Variant
from .roof import Roof
from .stopwatch import Call, CaptureError, median_seconds, wait
from .table import Row

# Of an error, over the sum of the terms' magnitudes. Peers do not make Rafter's promise.
TOLERANCE = 1e-5
TF32_TOLERANCE = 2e-3
PEER_ALLOWANCE = 10

P = TypeVar("P", bound=Problem)


class Settings(NamedTuple):
    roof: Roof
    has_peers: bool
    tune_seconds: float


@dataclass
class Timing:
    """Without a time, it gives dashes in all cells that depend on it."""

    seconds: float = math.nan
    note: str = ""
    variant: Variant = Variant()
    summary: Mapping[str, Any] = field(default_factory=dict)
    planning_seconds: float = math.nan

    def fact(self, name: str) -> float:
        return float(self.summary.get(name, math.nan))

    @property
    def configuration(self) -> str:
        return str(self.summary.get("configuration", "-"))


def fastest(timings: Iterable[Timing]) -> Timing:
    return min(timings, key=lambda t: (math.isnan(t.seconds), t.seconds), default=Timing())


@contextmanager
def scratch_database() -> Iterator[None]:
    """Keeps a search from changing any other plan. Built programs stay where they were."""
    with TemporaryDirectory() as folder, patch.dict(os.environ, XDG_DATA_HOME=folder):
        if home := os.environ.get("RAFTER_HOME"):
            Path(folder, "cache").symlink_to(Path(home, "cache").absolute())
            os.environ["RAFTER_HOME"] = folder
        yield


class Trial(Generic[P]):
    def __init__(self, problem: P, settings: Settings, row: Row) -> None:
        self.problem, self.settings, self.row = problem, settings, row
        self.timings: list[Timing] = []  # of Rafter
        self.peer_seconds = 0.0  # spent on them, which is mostly cuDNN's searches

    @cached_property
    def reference(self) -> Reference:
        return self.problem.reference()

    @contextmanager
    def tolerating_failure(self, subject: object) -> Iterator[None]:
        """Only an error that leaves the GPU unusable ends the row."""
        try:
            yield
        except CaptureError:
            raise
        except Exception as error:
            self.row.fail(f"{subject}: {error!r}")
            wait()

    def rafter(self, variant: Variant) -> Timing:
        timing = Timing(note="FAILED", variant=variant)
        with self.tolerating_failure(variant):
            timing = self._time_rafter(variant)
        self.timings.append(timing)
        return timing

    def _time_rafter(self, variant: Variant) -> Timing:
        x = self.problem.input(variant.nhwc)
        wait()
        start = time.perf_counter()
        operation = self.problem.operation(variant)
        summary = operation.summary(x)
        planning_seconds = time.perf_counter() - start
        y = operation(x)

        def call() -> Tensor:
            operation(x, out=y)
            return y

        seconds, _ = median_seconds(call)
        is_winograd = "winograd" in summary["configuration"]
        reference = self.reference.by_tiles() if is_winograd else self.reference
        excess = reference.excess(y, TF32_TOLERANCE if variant.tf32 else TOLERANCE)
        if excess <= 1:
            return Timing(seconds, "", variant, summary, planning_seconds)
        self.row.fail(f"{variant}: {excess:.3g} times the error allowed: {summary}")
        return Timing(note=f"WRONG, {seconds * 1e6:.1f}", variant=variant, summary=summary)

    def tuned(self, variant: Variant) -> Timing:
        """The variant's settings stay fixed in the search."""
        with self.tolerating_failure(f"tuning {variant}"):
            x = self.problem.input(variant.nhwc)
            with scratch_database():
                report = self.problem.operation(variant).tune(x, budget=self.settings.tune_seconds)
            timing = self.rafter(replace(variant, config=report["configuration"]))
            return replace(timing, note=timing.note or f"{report['trials']} trials")
        return Timing(note="FAILED")

    def at_its_best(self, variant: Variant) -> Timing:
        return self.tuned(variant) if self.settings.tune_seconds else self.rafter(variant)

    def peer(
        self,
        ways: Iterable[tuple[str, Call]],
        reference: Reference,
        tf32: bool = False,
        checked_part: Callable[[Tensor], Tensor] = lambda output: output,
    ) -> Timing:
        """The fastest way. A wrong one is reported but still counts, which errs against Rafter."""
        start = time.perf_counter()
        tolerance = PEER_ALLOWANCE * (TF32_TOLERANCE if tf32 else TOLERANCE)
        timings = []
        for name, call in ways:
            with self.tolerating_failure(f"a peer ({name})"):
                seconds, output = median_seconds(call)
                excess = reference.excess(checked_part(output), tolerance)
                if not excess <= 1:
                    self.row.fail(f"a peer ({name}) has {excess:.3g} times the error allowed")
                timings.append(Timing(seconds, name if excess <= 1 else f"{name}, WRONG"))
        self.peer_seconds += time.perf_counter() - start
        return fastest(timings)

    def show(self, name: str, timing: Timing) -> Timing:
        self.row.add_number(f"{name}, µs", timing.seconds * 1e6, timing.note)
        return timing
