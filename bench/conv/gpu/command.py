"""Times Rafter's convolutions and filters beside cuDNN and NPP, checks every result against f64,
and prints Markdown. Without a GPU it runs on the CPU, which serves only to try it out."""

import argparse
import math
import re
import time
import traceback
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

from . import counters, suites
from .ablations import REUSE
from .roof import measure_roof
from .suites import Job, Section
from .table import Row, Table
from .trial import Settings, Timing, Trial
from .workers import Worker, WorkerError, build_programs

ROW_PATIENCE = 60  # seconds, without tuning


class Outcome(NamedTuple):
    row: Row
    timings: list[Timing]
    peer_seconds: float = 0
    is_whole: bool = False


def _parse_batches(text: str) -> list[int]:
    if not re.fullmatch(r"[1-9]\d*(,[1-9]\d*)*", text):
        raise argparse.ArgumentTypeError("it takes numbers above 0, such as 1,8")
    return [int(word) for word in text.split(",")]


def _parse_request() -> argparse.Namespace:
    others = suites.ABLATIONS + suites.PRUNING
    known = suites.COMPARISONS + others
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add(
        "suites",
        nargs="*",
        default=suites.COMPARISONS,
        metavar="SUITE",
        help=f"by default {', '.join(suites.COMPARISONS)}; also {', '.join(others)}",
    )
    add("--batches", type=_parse_batches, metavar="N,...", help="in place of each suite's own")
    add("--only", default="", metavar="REGEX", help="the rows whose first cells match")
    add(
        "--config",
        action="append",
        default=[],
        metavar="SETTINGS",
        help="also time plans with these settings, such as overlap=0; may be repeated",
    )
    add("--patterns", nargs="+", type=Path, default=[], metavar="SMTX", help="more pruned layers")
    add("--no-peers", action="store_true", help="time Rafter alone")
    add("--no-counters", action="store_true", help="do not run ncu in the suite reuse")
    add("--tune", type=float, default=0, metavar="SECONDS", help="for each variant of an ablation")
    add("--limit", type=float, default=math.inf, metavar="SECONDS", help="start no row after that")
    request = parser.parse_args()
    if unknown := set(request.suites) - set(known):
        parser.error(f"{min(unknown)} is none of {', '.join(known)}")
    if request.tune < 0 or ("tuning" in request.suites and not request.tune):
        parser.error("tuning needs --tune with a number of seconds above 0")
    return request


def _choose_sections(request: argparse.Namespace) -> list[Section]:
    choice = suites.Choice(request.batches, request.config, request.patterns)
    chosen = []
    for section in (each for name in request.suites for each in suites.sections(name, choice)):
        jobs = [
            job for job in section.jobs if re.search(request.only, " ".join(job.labels.values()))
        ]
        if jobs:
            chosen.append(section._replace(jobs=jobs))
    return chosen


def _measure(job: Job, settings: Settings) -> Outcome:
    trial = Trial(job.problem, settings, Row(job.labels, job.groups))
    try:
        job.measure(trial, job.variants)
    except Exception:
        trial.row.fail(traceback.format_exc())
        return Outcome(trial.row, [], trial.peer_seconds)
    return Outcome(trial.row, trial.timings, trial.peer_seconds, is_whole=True)


def _run_job(worker: Worker, job: Job, settings: Settings) -> Outcome:
    patience = ROW_PATIENCE + 2 * settings.tune_seconds * len(job.variants)
    try:
        outcome = worker.run(partial(_measure, job, settings), patience)
    except WorkerError as error:
        outcome = Outcome(Row(job.labels, job.groups), [])
        outcome.row.fail(str(error))
    if not outcome.is_whole:
        worker.close()  # CUDA's errors last as long as their process
    return outcome


def _print_section(
    section: Section, worker: Worker, settings: Settings, deadline: float
) -> list[Outcome]:
    start, table, outcomes = time.monotonic(), Table(section.title), []
    for job in section.jobs:
        if time.monotonic() < deadline:
            outcomes.append(_run_job(worker, job, settings))
            table.add(outcomes[-1].row)
    table.end()
    print(
        f"\n{len(outcomes)} of {len(section.jobs)} rows in {time.monotonic() - start:.0f} s, of "
        f"which the peers took {sum(each.peer_seconds for each in outcomes):.0f} s.",
        flush=True,
    )
    return outcomes


def _print_loads(rows: list[tuple[Job, list[Timing]]]) -> None:
    """Of the very configurations that were timed."""
    timed = [(job.problem, timing) for job, timings in rows for timing in timings]
    runs = iter(counters.count_loads(timed))
    table = Table("Loads from global memory, counted by ncu")
    for job, _ in rows:
        row = Row(job.labels)
        counts = {name: next(runs) for name in REUSE}
        plain, *others = counts
        for metric in counters.METRICS:
            for name in counts:
                row.add_number(f"{name}, M {metric}", counts[name][metric] / 1e6)
            for name in others:
                ratio = counts[plain][metric] / (counts[name][metric] or math.nan)
                row.add_ratio(f"Fewer {metric}: {name}", ratio)
        table.add(row)
    table.end()


def main() -> int:
    """Returns 1 if a result was wrong, or a row failed or was left out."""
    request = _parse_request()
    start = time.monotonic()
    sections = _choose_sections(request)
    if not sections:
        raise SystemExit(f"bench: no row matches {request.only}")
    jobs = [job for section in sections for job in section.jobs]
    plans = list(dict.fromkeys((job.problem, each) for job in jobs for each in job.variants))
    rows: list[Row] = []
    to_count: list[tuple[Job, list[Timing]]] = []
    with closing(Worker()) as worker:
        roof = worker.run(measure_roof, 2 * ROW_PATIENCE)
        print(roof, flush=True)
        build_programs(plans)
        print(f"The roof and {len(plans)} plans took {time.monotonic() - start:.0f} s.", flush=True)
        settings = Settings(roof, not request.no_peers, request.tune)
        for section in sections:
            outcomes = _print_section(section, worker, settings, start + request.limit)
            rows += [outcome.row for outcome in outcomes]
            for job, outcome in zip(section.jobs, outcomes, strict=False):
                if section.counts_loads and not outcome.row.failures:
                    to_count.append((job, outcome.timings))
    failed, left_out = sum(row.failures > 0 for row in rows), len(jobs) - len(rows)
    print(f"\n{len(rows)} rows, {failed} with failures; {left_out} left out.", flush=True)
    if to_count and not request.no_counters and not left_out:
        _print_loads(to_count)
    return 1 if failed or left_out else 0
