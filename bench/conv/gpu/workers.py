"""All work on the GPU is done in other processes, so that a crash or a hang costs one row."""

import multiprocessing
import os
import sys
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from queue import Empty, SimpleQueue
from typing import TypeVar

from . import torch_peer
from .problem import Problem, Variant

PLANNING_PATIENCE = 60  # seconds
MOST_PLANNERS = 16

T = TypeVar("T")

# A server that never touches the GPU imports PyTorch once, so a new worker starts at once.
_processes = multiprocessing.get_context("forkserver")
_processes.set_forkserver_preload(["torch"])


class WorkerError(Exception):
    pass


def _serve(pipe: Connection) -> None:
    torch_peer.prepare()
    with suppress(EOFError):
        while True:
            task = pipe.recv()
            try:
                pipe.send((True, task()))
            except Exception:
                pipe.send((False, traceback.format_exc()))


class Worker:
    """A process that starts when it is needed, and again after any failure."""

    def __init__(self) -> None:
        self._running: tuple[BaseProcess, Connection] | None = None

    def run(self, task: Callable[[], T], patience: float) -> T:
        if not self._running:
            ours, theirs = _processes.Pipe()
            started = _processes.Process(target=_serve, args=(theirs,), daemon=True)
            started.start()
            theirs.close()
            self._running = started, ours
        process, pipe = self._running
        result: T
        try:
            pipe.send(task)
            if not pipe.poll(patience):
                raise TimeoutError(f"no answer in {patience:.0f} s")
            is_done, result = pipe.recv()
        except (EOFError, OSError) as error:
            self.close()
            raise WorkerError(f"{error!r}; exit status {process.exitcode}") from error
        if not is_done:
            self.close()
            raise WorkerError(result)
        return result

    def close(self) -> None:
        if self._running:
            process, pipe = self._running
            self._running = None
            pipe.close()
            process.join(1)
            process.kill()
            process.join()


def _plan(problem: Problem, variant: Variant) -> None:
    with suppress(Exception):  # which its row will meet again, and report
        problem.operation(variant).summary(problem.input(variant.nhwc))


def build_programs(plans: list[tuple[Problem, Variant]]) -> None:
    """Fills Rafter's cache on all cores. The compiler works in parallel only across processes."""
    waiting: SimpleQueue[tuple[Problem, Variant]] = SimpleQueue()
    for plan in plans:
        waiting.put(plan)

    def take_plans() -> None:
        with closing(Worker()) as worker, suppress(Empty):
            while True:
                plan = waiting.get_nowait()
                try:
                    worker.run(partial(_plan, *plan), PLANNING_PATIENCE)
                except WorkerError as error:
                    print(f"bench: planning {plan}: {error}", file=sys.stderr, flush=True)

    count = min(len(os.sched_getaffinity(0)), MOST_PLANNERS)
    with ThreadPoolExecutor(count) as threads:
        for future in [threads.submit(take_plans) for _ in range(count)]:
            future.result()
