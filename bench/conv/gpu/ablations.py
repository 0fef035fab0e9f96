"""The rows that show what one technique is worth. Each has variants in a fixed order."""

import math

from .layers import Layer
from .problem import Problem, Variant
from .trial import Trial, fastest

REUSE = {
    "No reuse": Variant("algorithm=direct shuffle=0 rows=1"),
    "Columns": Variant("algorithm=direct shuffle=1 rows=1"),
    "Rows": Variant("algorithm=direct shuffle=0"),
    "Both": Variant("algorithm=direct shuffle=1"),
}
FIXED_DEPTHWISE = Variant("algorithm=direct rows=8 columns=4 filters=1 split=1 group=256")
FIXED_POINTWISE = Variant("algorithm=gemm filters=8 pixels=8 down=16 across=16 split=1 depth=8")


def reuse(trial: Trial[Problem], variants: list[Variant]) -> None:
    timings = {name: trial.at_its_best(each) for name, each in zip(REUSE, variants, strict=True)}
    for name, timing in timings.items():
        trial.show(name, timing)
    for name, timing in timings.items():
        trial.row.add_number(f"{name}, MB loaded", timing.fact("loaded_bytes") / 1e6)
    plain, *others = timings
    for name in others:
        trial.row.add_ratio(f"Gain: {name}", timings[plain].seconds / timings[name].seconds)
    for name in ("Rows", "Both"):  # which choose their own number of rows
        trial.row.cells[f"Configuration: {name}"] = timings[name].configuration


def blocking(trial: Trial[Layer], variants: list[Variant]) -> None:
    """The fixed blocking is one for all layers, so it is not tuned."""
    fixed = trial.show("Fixed", trial.rafter(variants[0]))
    dynamic = trial.show("Dynamic", trial.at_its_best(variants[1]))
    trial.row.add_ratio("Gain", fixed.seconds / dynamic.seconds)
    trial.row.add_ratio("Fixed, % utilised", 100 * fixed.fact("utilisation"))
    trial.row.add_ratio("Dynamic, % utilised", 100 * dynamic.fact("utilisation"))
    trial.row.cells["Configuration"] = dynamic.configuration


def add_opt(trial: Trial[Layer], variants: list[Variant]) -> None:
    without = trial.show("Without", trial.at_its_best(variants[0]))
    with_it = trial.show("AddOpt", trial.at_its_best(variants[1]))
    trial.row.add_ratio("Gain", without.seconds / with_it.seconds)
    trial.row.cells["Configuration"] = with_it.configuration


def zero_skip(trial: Trial[Layer], variants: list[Variant], explains: bool) -> None:
    row = trial.row
    neither = trial.show("Neither", trial.at_its_best(variants[0]))
    without = trial.show("AddOpt", trial.at_its_best(variants[1]))
    both = trial.show("AddOpt and ZeroSkip", trial.at_its_best(variants[2]))
    row.add_ratio("Gain of ZeroSkip", without.seconds / both.seconds)
    row.add_ratio("Gain of both", neither.seconds / both.seconds)
    row.cells["% skipped"] = f"{100 * both.fact('skipped_share'):.1f}" if both.summary else "-"
    free_seconds = math.nan
    if explains and both.summary:
        with trial.tolerating_failure("explaining"):
            why = trial.problem.operation(both.variant).explain(trial.problem.input())
            free_seconds = why["free_skip_seconds"] or math.nan
    row.add_number("If skipping were free, µs", free_seconds * 1e6)
    row.cells["Configuration"] = both.configuration


def tuning(trial: Trial[Problem], variants: list[Variant]) -> None:
    """In the layout that is faster untuned."""
    untuned = trial.show("Untuned", fastest(map(trial.rafter, variants)))
    tuned = trial.show("Tuned", trial.tuned(untuned.variant))
    trial.row.add_ratio("Untuned / tuned", untuned.seconds / tuned.seconds)
    if isinstance(trial.problem, Layer):
        trial.row.cells["Layout"] = untuned.variant.layout
    origin = untuned.summary.get("origin", "-")
    trial.row.cells["Untuned configuration"] = f"{untuned.configuration} ({origin})"
    trial.row.cells["Tuned configuration"] = tuned.configuration
