"""The options of weights and other constants that are compiled into a kernel."""

from typing import Literal, NamedTuple, get_args

from ._errors import check_choice, check_whole

Level = Literal["auto", "none", "source", "ptx", "cubin"]  # in the order of rafter_level
LEVELS: tuple[Level, ...] = get_args(Level)


class Constants(NamedTuple):
    """C's rafter_constant_options."""

    level: int = 0
    expected_runs: int = 0
    runs_per_update: int = 0
    in_background: bool = False


def constants_of(
    level: Level, expected_runs: int | None, runs_per_update: int | None, background: bool
) -> Constants:
    return Constants(
        check_choice(level, "level", LEVELS),
        0 if expected_runs is None else check_whole(expected_runs, "expected_runs", 1),
        0 if runs_per_update is None else check_whole(runs_per_update, "runs_per_update", 1),
        background,
    )
