"""Results, with the keys of the command's --json. Times are in seconds."""

from typing import TypedDict


class Device(TypedDict):
    index: int
    name: str
    backend: str
    ordinal: int
    type: str
    driver: str
    chosen: bool
    compute_units: int
    max_group_size: int
    local_bytes: int
    global_bytes: int
    max_buffer_bytes: int
    tuned: bool
    stored_tunings: int
    shipped_tunings: int


class Setup(TypedDict, total=False):
    """What a kernel of your own adds."""

    flags: str
    global_size: list[int]
    local_size: list[int]
    shared_bytes: int
    checked_against: str
    checked_at_other_sizes: bool


class Rejection(TypedDict):
    configuration: str
    cause: str


class Tuning(Setup):
    device: str
    backend: str
    driver: str
    operation: str
    problem: str
    kernel_version: int
    configuration: str
    seconds: float
    seconds_before: float
    trials: int
    rejected: int
    stored: bool
    outcomes: dict[str, int]
    first_rejections: dict[str, Rejection]
    earlier_trials: int
    ruled_out: int
    share_of_roof: float
    ended: str


class Ceiling(TypedDict):
    name: str
    without: str
    roof: str
    chain: str
    height: float
    share_of_roof: float


class Roofline(TypedDict):
    device: str
    driver: str
    global_bandwidth: float
    read_bandwidth: float
    cache_bandwidth: float
    cache_bytes: float
    local_bandwidth: float
    f32_rate: float
    f64_rate: float
    integer_rate: float
    launch_seconds: float
    ceilings: list[Ceiling]


class Setting(TypedDict):
    config: str
    predicted_seconds: float


class Usage(TypedDict):
    registers: int
    spill_store_bytes: int
    spill_load_bytes: int
    stack_bytes: int


class Explanation(Setup):
    device: str
    backend: str
    operation: str
    problem: str
    configuration: str
    origin: str
    source: str
    seconds: float
    predicted_seconds: float
    calibration_runs: int
    bytes: float
    operations: float
    cost: str
    arithmetic: str
    intensity: float
    ridge: float
    bound: str
    share_of_roof: float
    busiest: str
    nearest_ceiling: Ceiling | None
    next_step: str
    next_setting: Setting | None
    usage: Usage | None


class SparseLayout(TypedDict):
    configuration: str
    origin: str
    source: str
    bytes: int
    held_bytes: int
    peak_bytes: int
    imbalance_before: float
    imbalance_after: float
    padding: float
    launches: int


class SparseFormat(TypedDict):
    """Either its obstacle is None, or all that follows that."""

    name: str
    obstacle: str | None
    configuration: str | None
    bytes: int | None
    predicted_seconds: float | None


class SparseExplanation(Explanation):
    layout: SparseLayout
    planning_seconds: float
    formats: list[SparseFormat]
    advice: str | None


class ConvSummary(TypedDict):
    """Of a layer's or a filter's plan. The figures are counted, not measured."""

    configuration: str
    origin: str
    source: str
    launches: int
    held_bytes: int
    multiplications: int
    skipped_share: float
    loaded_bytes: int
    utilisation: float
    level: str


class ConvWay(TypedDict):
    configuration: str
    storage: str
    weight_bytes: int
    predicted_seconds: float
    level: str
    making_seconds: float


class ConvExplanation(Explanation):
    summary: ConvSummary
    free_skip_seconds: float | None
    zero_share: float
    ways: list[ConvWay]
    weight_advice: str | None
