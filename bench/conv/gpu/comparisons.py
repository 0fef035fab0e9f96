"""The rows that set Rafter beside its peers."""

from collections.abc import Iterator
from itertools import chain

from . import npp_peer, torch_peer
from .filters import Filtering
from .layers import Layer, Stage
from .problem import Reference, Variant
from .stopwatch import Call
from .trial import P, Timing, Trial, fastest


def layer_variants(layer: Layer, configs: list[str]) -> list[Variant]:
    kinds: list[tuple[str | None, bool]] = [(None, False), *((each, False) for each in configs)]
    kinds += [] if layer.is_depthwise else [(None, True)]
    return [Variant(config, nhwc, tf32) for config, tf32 in kinds for nhwc in (False, True)]


def _add_further_configs(trial: Trial[P], variants: list[Variant], rival: Timing) -> None:
    """Each in its faster layout."""
    default = fastest(t for t in trial.timings if not t.variant.config and not t.variant.tf32)
    for config in dict.fromkeys(variant.config for variant in variants if variant.config):
        best = fastest(trial.rafter(variant) for variant in variants if variant.config == config)
        trial.show(f"`{config}`", best)
        if trial.settings.has_peers:
            trial.row.add_ratio(f"Speed-up, `{config}`", rival.seconds / best.seconds)
        else:
            trial.row.add_ratio(f"`{config}` / default", best.seconds / default.seconds)


def _add_plan(trial: Trial[P], ours: Timing, rival: Timing) -> None:
    """The roof is that of the algorithm, where it multiplies less than the definition does."""
    row, problem = trial.row, trial.problem
    operations = min(problem.operations, 2 * ours.fact("multiplications") or problem.operations)
    floor = trial.settings.roof.seconds(problem.least_bytes, operations)
    row.add_ratio("% of roof", 100 * floor / ours.seconds)
    row.add_number("Planning, ms", ours.planning_seconds * 1e3)
    if trial.settings.has_peers:
        saved = rival.seconds - ours.seconds
        row.add_number("Runs to repay", ours.planning_seconds / saved if saved > 0 else 0)
    row.cells["Configuration"] = f"{ours.configuration} ({ours.summary.get('origin', '-')})"


def layer_peers(trial: Trial[Layer]) -> tuple[Timing, Timing]:
    layer = trial.problem
    stages = layer.bare_stages
    reference = layer.reference(stages) if layer.pointwise_filters else trial.reference

    def best(tf32: bool) -> Timing:
        ways = (torch_peer.ways(layer.input(nhwc), stages, nhwc, tf32) for nhwc in (False, True))
        return trial.peer(chain.from_iterable(ways), reference, tf32)

    return trial.show("cuDNN", best(False)), trial.show("cuDNN TF32", best(True))


def compare_layer(trial: Trial[Layer], variants: list[Variant]) -> None:
    row = trial.row
    defaults = [variant for variant in variants if not variant.config]
    ours = fastest(
        trial.show(f"Rafter {each.layout}", trial.rafter(each))
        for each in defaults
        if not each.tf32
    )
    ours_tf32 = fastest(trial.rafter(each) for each in defaults if each.tf32)
    if trial.problem.suite != "depthwise":
        trial.show("Rafter TF32", ours_tf32)
    rival = Timing()
    if trial.settings.has_peers:
        rival, rival_tf32 = layer_peers(trial)
        row.add_ratio("Speed-up", rival.seconds / ours.seconds)
        row.add_ratio("f32 over TF32", rival_tf32.seconds / ours.seconds)
        if trial.problem.suite != "depthwise":
            row.add_ratio("TF32 over TF32", rival_tf32.seconds / ours_tf32.seconds)
    _add_further_configs(trial, variants, rival)
    _add_plan(trial, ours, rival)


def _filter_peers(trial: Trial[Filtering]) -> Timing:
    problem, x = trial.problem, trial.problem.input()
    values, magnitudes, rounding = trial.reference
    # NPP rounds 8-bit results towards zero.
    inside = Reference(problem.interior(values), problem.interior(magnitudes), 2 * rounding)
    npp = trial.peer(
        npp_peer.ways(problem, x) if x.is_cuda else [], inside, False, problem.interior
    )

    def cudnn_ways(tf32: bool) -> Iterator[tuple[str, Call]]:
        stages = [Stage(problem.kernel[None, None], None, 1, 1, problem.side // 2)]
        for nhwc in [] if problem.is_8_bit else [False, True]:
            yield from torch_peer.ways(x[None, None], stages, nhwc, tf32)

    cudnn, cudnn_tf32 = (
        trial.peer(cudnn_ways(tf32), inside, tf32, lambda y: problem.interior(y[0, 0]))
        for tf32 in (False, True)
    )
    rival = fastest([trial.show("NPP", npp), trial.show("cuDNN", cudnn)])
    trial.show("cuDNN TF32", cudnn_tf32)
    return rival


def compare_filter(trial: Trial[Filtering], variants: list[Variant]) -> None:
    ours = trial.show("Rafter", trial.rafter(variants[0]))
    rival = Timing()
    if trial.settings.has_peers:
        rival = _filter_peers(trial)
        trial.row.add_ratio("Speed-up", rival.seconds / ours.seconds)
    _add_further_configs(trial, variants, rival)
    _add_plan(trial, ours, rival)
