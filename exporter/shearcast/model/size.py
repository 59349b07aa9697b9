"""What a model costs in flash, in terms a trainer can count without knowing a back end."""


def packed_bytes(*, splits: int = 0, thresholds: int = 0, weights: int = 0) -> int:
    """An upper bound on the smallest C form.

    `thresholds` counts distinct (input, threshold) pairs; `weights` counts every number of a network or
    kernel, support vectors included.
    """
    return 2560 + 6 * splits + 4 * thresholds + 4 * weights
