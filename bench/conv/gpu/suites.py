"""Which rows each suite has."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from . import ablations, comparisons, filters, pruned
from .filters import Filtering
from .layers import Layer, layer_of_pattern, read_layers
from .problem import Problem, Variant
from .trial import Trial

COMPARISONS = ["depthwise", "pairs", "vgg", "pointwise", "other", "held", "filters"]
ABLATIONS = ["reuse", "blocking", "winograd", "tuning"]
PRUNING = ["pruned", "updates", "levels", "sparsity", "blanks"]

LIGHT_SUITES = {"depthwise", "pairs", "pointwise"}
LIGHT_BATCHES = [1, 8, 64]
HEAVY_BATCHES = [1, 32]
PRUNED_BATCHES = [1, 64]
MOST_CODED_TERMS = 45_000  # more take too long to build
WINOGRADS = {"winograd2": "F(2×2, 3×3)", "winograd4": "F(4×4, 3×3)"}
SPARSITIES = [0.5, 0.7, 0.8, 0.9, 0.95]
EXPLAINED_LAYER = "vgg-3.2"


@dataclass
class Job:
    """One row."""

    measure: Callable[[Trial[Any], list[Variant]], None]
    problem: Problem
    variants: list[Variant]
    groups: list[str] = field(default_factory=list)
    further_labels: dict[str, str] = field(default_factory=dict)

    @property
    def labels(self) -> dict[str, str]:
        return self.problem.labels | self.further_labels


class Section(NamedTuple):
    """One table."""

    title: str
    jobs: list[Job]
    counts_loads: bool = False


class Choice(NamedTuple):
    batches: list[int] | None
    configs: list[str]
    patterns: list[Path]

    def layers(self, suites_or_names: Iterable[str], batches: list[int]) -> list[Layer]:
        listed = [each for each in read_layers() if {each.suite, each.name} & {*suites_or_names}]
        return [replace(each, batch=batch) for batch in self.batches or batches for each in listed]


def _layer_groups(layer: Layer) -> list[str]:
    groups = [f"batch {layer.batch}"]
    if layer.suite == "depthwise":
        groups += [f"{layer.kernel}×{layer.kernel}"] + ["5×5 and 7×7"] * (layer.kernel > 3)
    return groups


def _layers(suite: str, choice: Choice) -> Iterator[Section]:
    layers = choice.layers([suite], LIGHT_BATCHES if suite in LIGHT_SUITES else HEAVY_BATCHES)
    variants = partial(comparisons.layer_variants, configs=choice.configs)
    jobs = [Job(comparisons.compare_layer, x, variants(x), _layer_groups(x)) for x in layers]
    yield Section(f"Layers: {suite}", jobs)


def _filter_groups(problem: Filtering) -> list[str]:
    image = problem.labels["Image"]
    return [image, f"{image}, {'up to' if problem.side <= 7 else 'above'} 7x7"]


def _filters(choice: Choice) -> Iterator[Section]:
    variants = [Variant(), *map(Variant, choice.configs)]
    compare = comparisons.compare_filter
    yield Section("Filters", [Job(compare, x, variants, _filter_groups(x)) for x in filters.TUNED])
    yield Section("Filters: held", [Job(compare, x, variants) for x in filters.HELD_OUT])


def _reuse(choice: Choice) -> Iterator[Section]:
    problems: dict[str, Iterable[Problem]] = {
        "filters": [Filtering(4096, 4096, side) for side in (3, 5, 7, 11)],
        "layers": choice.layers(["mobilenet-dw3", "efficientnet-dw5", "convnext-dw1"], [64]),
    }
    for kind, listed in problems.items():
        jobs = [Job(ablations.reuse, each, [*ablations.REUSE.values()]) for each in listed]
        yield Section(f"Column and row reuse: {kind}", jobs, counts_loads=True)


def _blocking(choice: Choice) -> Iterator[Section]:
    depthwise = ["mobilenet-dw3", "mobilenet-dw15", "efficientnet-dw10", "convnext-dw4"]
    pointwise = ["mobilenet-project3", "mobilenet-project12", "mobilenet-project15"]
    for fixed, names in [
        (ablations.FIXED_DEPTHWISE, depthwise),
        (ablations.FIXED_POINTWISE, pointwise),
    ]:
        jobs = [
            Job(ablations.blocking, layer, [fixed, Variant()], [f"batch {layer.batch}"])
            for layer in choice.layers(names, LIGHT_BATCHES)
        ]
        yield Section(f"Dynamic blocking in NCHW, beside `{fixed.config}`", jobs)


def _winograd_variants(algorithm: str, switches: list[tuple[int, int]]) -> list[Variant]:
    return [Variant(f"algorithm={algorithm} add_opt={a} zero_skip={z}") for a, z in switches]


def _winograd(choice: Choice) -> Iterator[Section]:
    dense = choice.layers(["vgg-1.2", "vgg-2.2", "vgg-3.2", "vgg-4.2", "vgg-5.1"], HEAVY_BATCHES)
    jobs = []
    fused = {f"fused-{algorithm}": f"{name}, fused" for algorithm, name in WINOGRADS.items()}
    for (algorithm, name), layer in product((WINOGRADS | fused).items(), dense):
        variants = [Variant(f"algorithm={algorithm} add_opt={switch}") for switch in (0, 1)]
        groups = [name, f"{name}, batch {layer.batch}"]
        jobs.append(Job(ablations.add_opt, layer, variants, groups, {"Algorithm": name}))
    yield Section("Winograd: AddOpt", jobs)

    thinned = choice.layers(["vgg-1.2", EXPLAINED_LAYER], HEAVY_BATCHES[-1:])
    jobs = []
    for (algorithm, name), layer, sparsity in product(WINOGRADS.items(), thinned, SPARSITIES):
        measure = partial(ablations.zero_skip, explains=layer.name == EXPLAINED_LAYER)
        variants = _winograd_variants(algorithm, [(0, 0), (1, 0), (1, 1)])
        problem, groups = replace(layer, sparsity=sparsity), [f"{name}, {sparsity:.0%} zeros"]
        jobs.append(Job(measure, problem, variants, groups, {"Algorithm": name}))
    yield Section("Winograd: ZeroSkip, on weights pruned by magnitude", jobs)


def _tuning(choice: Choice) -> Iterator[Section]:
    layouts = [Variant(), Variant(nhwc=True)]
    layers = choice.layers(["held"], HEAVY_BATCHES)
    jobs = [Job(ablations.tuning, layer, layouts, _layer_groups(layer)) for layer in layers]
    yield Section("Held-out layers, untuned and tuned", jobs)
    jobs = [Job(ablations.tuning, each, [Variant()]) for each in filters.HELD_OUT]
    yield Section("Held-out filters, untuned and tuned", jobs)


def _pruned_layers(choice: Choice) -> list[Layer]:
    real = [layer_of_pattern(path) for path in choice.patterns]
    batches = choice.batches or PRUNED_BATCHES
    listed = choice.layers(["pruned"], batches)
    return listed + [replace(layer, batch=batch) for batch in batches for layer in real]


def _pruned(choice: Choice) -> Iterator[Section]:
    jobs = [
        Job(pruned.static, layer, pruned.STATIC, [f"batch {layer.batch}", layer.suite])
        for layer in _pruned_layers(choice)
    ]
    yield Section("Pruned layers, whose weights stay", jobs)


def _updates(choice: Choice) -> Iterator[Section]:
    jobs = [Job(pruned.dynamic, layer, pruned.DYNAMIC) for layer in _pruned_layers(choice)]
    yield Section(f"Pruned layers, with new weights every {pruned.RUNS_PER_UPDATE} runs", jobs)


def _levels(choice: Choice) -> Iterator[Section]:
    layers = choice.layers(["resnet-2", "resnet-3"], PRUNED_BATCHES[-1:])
    jobs = [
        Job(pruned.by_level, layer, [variant], further_labels={"Level": variant.level})
        for layer, variant in product(layers, pruned.LEVELS)
    ]
    yield Section("The making of each level", jobs)


def _sparsity(choice: Choice) -> Iterator[Section]:
    jobs = []
    layers = choice.layers(["resnet-2", "resnet-3"], PRUNED_BATCHES)
    for layer, sparsity in product(layers, [0, *SPARSITIES, 0.99]):
        variants = [*pruned.BY_ALGORITHM.values()]
        if layer.weight_count * (1 - sparsity) > MOST_CODED_TERMS:
            variants.remove(pruned.BY_ALGORITHM["constants"])
        jobs.append(Job(pruned.by_algorithm, replace(layer, sparsity=sparsity), variants))
    yield Section("Each algorithm, by the share of zeros", jobs)


def _blanks(choice: Choice) -> Iterator[Section]:
    variants = [Variant(f"algorithm=gemm skip_blanks={switch}") for switch in (0, 1)]
    jobs = [
        Job(
            pruned.blanks,
            replace(layer, blank_share=share),
            variants,
            [],
            {"Blank": f"{share:.0%}"},
        )
        for layer, share in product(choice.layers(["yolo-down4"], [32]), [0, 0.5, 0.9])
    ]
    yield Section("Dense weights on an input with blank rows", jobs)


def sections(suite: str, choice: Choice) -> Iterator[Section]:
    special = {
        "filters": _filters,
        "reuse": _reuse,
        "blocking": _blocking,
        "winograd": _winograd,
        "tuning": _tuning,
        "pruned": _pruned,
        "updates": _updates,
        "levels": _levels,
        "blanks": _blanks,
        "sparsity": _sparsity,
    }
    return special[suite](choice) if suite in special else _layers(suite, choice)
