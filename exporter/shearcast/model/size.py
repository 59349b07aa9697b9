"""How large a model may be, and what it costs in flash in terms that need no back end."""

from shearcast.errors import UnsupportedError

MAX_INPUTS = 1_000
MAX_NODES = 2_000_000
MAX_NODES_TIMES_INPUTS = 100_000_000  # probes need each node's bounds on every input
MAX_WEIGHTS = 5_000_000


def require_within_limits(inputs: int, nodes: int = 0, weights: int = 0) -> None:
    for count, limit, what in [
        (inputs, MAX_INPUTS, "inputs"),
        (nodes, min(MAX_NODES, MAX_NODES_TIMES_INPUTS // max(inputs, 1)), "tree nodes"),
        (weights, MAX_WEIGHTS, "weights and vector coordinates"),
    ]:
        if count > limit:
            raise UnsupportedError(f"The model has {count:,} {what}, over the limit of {limit:,}")


def packed_bytes(*, splits: int = 0, thresholds: int = 0, weights: int = 0) -> int:
    """An upper bound on the smallest C form.

    `thresholds` counts distinct (input, threshold) pairs; `weights` counts every number of a network or
    kernel, support vectors included.
    """
    return 2560 + 6 * splits + 4 * thresholds + 4 * weights
