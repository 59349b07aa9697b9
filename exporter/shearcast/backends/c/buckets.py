"""Rank an input among its thresholds quickly: a table gives a near rank, and a short search the rest."""

from dataclasses import dataclass

import numpy as np

from shearcast.backends.c import floatbits
from shearcast.model import Array

_BUCKETS_PER_CUT = 4
_MAX_BUCKETS = 2048
_INSTRUCTIONS_PER_STEP = 3.5


@dataclass(frozen=True, eq=False)
class Buckets:
    """bucket = (measure - origin) >> shift, where the measure never falls as the input rises."""

    top: int | None
    """The measure is to_fixed(input, top), or the key itself if None."""
    clamps: bool
    """Whether keys below the origin occur, and count as the origin."""
    origin: int
    shift: int
    first_ranks: Array
    """For each bucket, the number of cuts in earlier buckets."""
    steps: int
    """Halvings that settle the rank within a bucket."""

    @property
    def instructions(self) -> float:
        return 4 + 3 * self.clamps + 8 * (self.top is not None) + _INSTRUCTIONS_PER_STEP * self.steps


def plan_buckets(cuts: Array, low: int, high: int) -> Buckets:
    """The quickest plan for keys from `low` to `high`, and among those the smallest."""
    # A float's bits spread evenly over decades, which suits a range clear of zero. Else, fixed point.
    measures: list[tuple[int | None, bool]] = [(None, False), (None, True)]
    top = floatbits.top_exponent(max(-low, high)) + 1  # one bit spare, so that differences fit
    if top < 255:
        measures.append((top, False))
    plans = []
    for top_or_none, clamps in measures:
        keys = np.concatenate([[cuts[0].clip(low, high) if clamps else low, high], cuts.clip(low, high)])
        measure = keys if top_or_none is None else floatbits.to_fixed(keys, top_or_none)
        offsets = measure[1:] - measure[0]
        for shift in range(32):
            count = (offsets[0] >> shift) + 1
            if count <= min(max(16, _BUCKETS_PER_CUT * len(cuts)), _MAX_BUCKETS):
                occupancy = np.bincount(offsets[1:] >> shift, minlength=count)
                first_ranks = np.cumsum(occupancy) - occupancy
                steps = int(occupancy.max()).bit_length()
                plans.append(Buckets(top_or_none, clamps, int(measure[0]), shift, first_ranks, steps))
    return min(plans, key=lambda plan: (plan.instructions, len(plan.first_ranks)))
