"""Tuning and explaining, for any subject that _native takes."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from typing import TypedDict, Unpack

from . import _native
from ._devices import Spec, open_device
from ._reports import Explanation, Tuning

Path = str | os.PathLike[str]


class Search(TypedDict, total=False):
    """The options of `rafter tune`."""

    budget: float
    trials: int
    workers: int
    timeout: float
    results: Path


def encode(path: Path | None) -> bytes | None:
    return None if path is None else os.fsencode(path)


def tune(subject: object, device: Spec, config: str | None, **search: Unpack[Search]) -> Tuning:
    """It searches on another thread, so that this one can take Ctrl-C and end the search."""
    unknown = search.keys() - Search.__optional_keys__
    if unknown:
        raise TypeError(f"{min(unknown)} is none of {', '.join(Search.__annotations__)}")
    stop = bytearray(8)
    with ThreadPoolExecutor(1) as thread:
        try:
            text = thread.submit(
                _native.tune,
                open_device(device, subject),
                subject,
                config,
                search.get("budget") or 0,
                search.get("trials") or 0,
                search.get("workers") or 0,
                search.get("timeout") or 0,
                encode(search.get("results")),
                stop,
            ).result()
        finally:
            stop[0] = 1
    tuning: Tuning = json.loads(text)
    return tuning


def explain(subject: object, device: Spec, config: str | None, svg: Path | None) -> Explanation:
    why: Explanation = json.loads(
        _native.explain(open_device(device, subject), subject, config, encode(svg))
    )
    return why
