"""What each split of a forest tests in the fast form, and the variables that those tests read."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shearcast.backends.c import floatbits, literals
from shearcast.backends.c.buckets import Buckets, plan_buckets
from shearcast.backends.c.lanes import Lane
from shearcast.backends.c.limits import Limits
from shearcast.backends.c.names import comment
from shearcast.backends.text import render
from shearcast.model import Array, Forest, Input
from shearcast.model.numbers import FLOAT32

_LARGEST_SHORT_CONSTANT = 255  # what a compare instruction holds, of either sign
_BYTES_PER_KEY, _BYTES_PER_LANE = 7.0, 80


class Condition(NamedTuple):
    code: str
    meaning: str


Split = tuple[Condition, Condition]
"""For going left, and for going right."""


@dataclass(frozen=True)
class Variable:
    name: str
    type: str
    value: str

    @property
    def reads_inputs(self) -> bool:
        return "inputs[" in self.value


class Conditions:
    def __init__(self, name: str, forest: Forest, lanes: list[Lane], limits: list[Limits]) -> None:
        self.name = name
        self.definitions: list[str] = []
        self.variables: list[Variable] = []
        self.splits: dict[int, Split] = {}
        self.clamped_inputs: set[int] = set()
        """The inputs that must be moved into their reach before this code reads them."""
        self.estimated_bytes = float(_BYTES_PER_LANE * len(lanes))

        visits = np.zeros(len(forest.feature))
        visits[forest.roots] = 1
        for nodes in forest.levels():
            visits[forest.left[nodes]] = visits[forest.right[nodes]] = visits[nodes] / 2
        for lane in lanes:
            if lane.input is None:
                by_rank = self._computed(lane)
            elif lane.is_category:
                by_rank = self._categories(lane, limits[lane.input].column)
            else:
                by_rank = self._numbers(lane, lane.input, limits[lane.input], visits[lane.nodes].sum())
            self.splits |= {
                node: by_rank[rank] for node, rank in zip(lane.nodes.tolist(), lane.ranks, strict=True)
            }

    def _declare(self, name: str, value: str, type_: str = "int32_t") -> str:
        self.variables.append(Variable(name, type_, value))
        return name

    def _computed(self, lane: Lane) -> list[Split]:
        table, rank = lane.ranked_value(self.name)
        self.definitions.append(table)
        self.estimated_bytes += lane.cuts.nbytes
        variable = self._declare(lane.stem, rank)
        return [
            _split(variable, rank, f"{lane.value} <= {cut:.9g}", f"{lane.value} > {cut:.9g}")
            for rank, cut in enumerate(lane.cuts)
        ]

    def _categories(self, lane: Lane, column: Input) -> list[Split]:
        starts = range(0, lane.cuts.shape[1], 32)
        positions = [f"{lane.position} - {start}" if start else lane.position for start in starts]
        flags = [
            self._declare(f"{lane.stem}_flag{word or ''}", f"bit_at({position})", "uint32_t")
            for word, position in enumerate(positions)
        ]
        labels = [*column.categories, *["missing"] * column.allow_missing]

        def condition(members: Array) -> Condition:
            masks = [
                sum(1 << int(bit) for bit in np.flatnonzero(members[start : start + 32])) for start in starts
            ]
            tests = [f"({flag} & 0x{mask:X}u) != 0" for flag, mask in zip(flags, masks, strict=True)]
            listed = ", ".join(label for label, member in zip(labels, members, strict=False) if member)
            return Condition(" || ".join(tests), comment(f"{column.name} is {listed or 'nothing'}"))

        return [(condition(members), condition(~members)) for members in lane.cuts]

    def _numbers(self, lane: Lane, index: int, limits: Limits, visits: float) -> list[Split]:
        side = {None: "", True: "_low", False: "_high"}[lane.missing_left]
        plan = plan_buckets(lane.cuts, *limits.reach)
        # A full key costs a load at every split; a rank costs its search once.
        if visits > plan.instructions:
            self.clamped_inputs.add(index)
            variable = f"{lane.stem}_rank{side}"
            first = self._define_rank(f"{self.name}_{variable}", lane, plan, is_signed=limits.reach[0] < 0)
            self._declare(variable, f"{self.name}_{variable}({lane.value})")
            constants: list[object] = [rank - first for rank in range(len(lane.cuts))]
        else:
            # Raw bits order as keys do, except among negative numbers.
            key = f"key_of({lane.value})" if lane.cuts[0] < 0 else f"(int32_t)bits_of({lane.value})"
            if lane.missing_left is not None:
                key = f"is_nan({lane.value}) ? {'INT32_MIN' if lane.missing_left else 'INT32_MAX'} : {key}"
            variable = self._declare(f"{lane.stem}_key{side}", key)
            self.estimated_bytes += _BYTES_PER_KEY * len(lane.nodes)
            constants = [literals.hexadecimal(cut) for cut in lane.cuts]

        name, splits = comment(limits.column.name), []
        gaps = [" or missing" * (lane.missing_left is goes_left) for goes_left in (True, False)]
        sides = (FLOAT32.nearest(floatbits.value_of(lane.cuts + step)) for step in (0, 1))
        for constant, *ends in zip(constants, *sides, strict=True):
            last_left, first_right = (f"{end:.9g}" for end in ends)
            # "w < 13" says the same as "w <= 12.999999".
            signs, value = (
                (("<", ">="), first_right) if len(first_right) < len(last_left) else (("<=", ">"), last_left)
            )
            meanings = (f"{name} {sign} {value}{gap}" for sign, gap in zip(signs, gaps, strict=True))
            splits.append(_split(variable, constant, *meanings))
        return splits

    def _define_rank(self, function: str, lane: Lane, plan: Buckets, is_signed: bool) -> int:
        """Returns what is subtracted from each rank, so that twice as many are short constants."""
        first = int(np.clip(len(lane.cuts) - _LARGEST_SHORT_CONSTANT, 0, _LARGEST_SHORT_CONSTANT))
        cuts = np.append(lane.cuts, [2**31 - 1] * (2**plan.steps - 1))
        first_type, size = literals.narrowest(plan.first_ranks - first)
        tables = [
            literals.table("first_ranks", plan.first_ranks - first, first_type),
            literals.keys("cuts", cuts),
        ]
        context = {"plan": plan, "tables": tables, "first": first, "lane": lane, "signed": is_signed}
        self.definitions.append(render("c/rank.c.j2", function=function, **context).rstrip())
        self.estimated_bytes += 4 * len(cuts) + size * len(plan.first_ranks)
        return first


def _split(variable: str, constant: object, left: str, right: str) -> Split:
    return Condition(f"{variable} <= {constant}", left), Condition(f"{variable} > {constant}", right)
