"""A forest as branches: the fast form. A split is one comparison with a small constant, and one jump."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from shearcast.backends.c import floatbits, literals
from shearcast.backends.c.buckets import plan_buckets
from shearcast.backends.c.lanes import Lane
from shearcast.backends.c.limits import Limits
from shearcast.backends.c.names import comment
from shearcast.backends.text import render
from shearcast.model import Array, Forest
from shearcast.model.forest import LEAF
from shearcast.model.numbers import FLOAT32

_LARGEST_SHORT_CONSTANT = 255  # what a compare instruction holds, of either sign
_NODES_PER_FUNCTION = 3000  # compilers slow down on longer functions
_SHARED_LEVELS = 8
_BYTES_PER_SPLIT, _BYTES_PER_LEAF, _BYTES_PER_KEY, _BYTES_PER_LANE = 6.5, 10.0, 7.0, 80


@dataclass(frozen=True)
class _Variable:
    name: str
    type: str
    value: str

    @property
    def reads_inputs(self) -> bool:
        return "inputs[" in self.value


class Branches:
    def __init__(self, name: str, forest: Forest, lanes: list[Lane], limits: list[Limits]) -> None:
        self.name, self.forest = name, forest
        self.definitions: list[str] = []
        self.variables: list[_Variable] = []
        self.clamped_inputs: set[int] = set()
        """The inputs that must be moved into their reach before this code reads them."""
        self.estimated_bytes = _BYTES_PER_SPLIT * len(forest.splits) + _BYTES_PER_LEAF * len(forest.leaves)
        self._tests: dict[int, tuple[str, str, str, str]] = {}
        """Per split: the condition for going left and its meaning, then the same for going right."""

        visits = np.zeros(len(forest.feature))
        visits[forest.roots] = 1
        for nodes in forest.levels():
            visits[forest.left[nodes]] = visits[forest.right[nodes]] = visits[nodes] / 2
        for lane in lanes:
            self.estimated_bytes += _BYTES_PER_LANE
            if lane.is_category:
                tests = self._category_tests(lane)
            elif lane.input is None:
                table, rank = lane.ranked_value(name)
                self.definitions.append(table)
                self.estimated_bytes += lane.cuts.nbytes
                variable = self._variable(f"rank_{lane.stem}", "int32_t", rank)
                tests = [
                    _comparison(variable, str(r), f"value {lane.stem}", t) for r, t in enumerate(lane.cuts)
                ]
            else:
                tests = self._number_tests(lane, limits[lane.input], visits[lane.nodes].sum())
            self._tests |= {
                node: tests[rank] for node, rank in zip(lane.nodes.tolist(), lane.ranks, strict=True)
            }

    def _variable(self, name: str, type_: str, value: str) -> str:
        self.variables.append(_Variable(name, type_, value))
        return name

    def _category_tests(self, lane: Lane) -> list[tuple[str, str, str, str]]:
        assert lane.column is not None
        words = range((lane.cuts.shape[1] + 31) // 32)
        flags = [
            self._variable(
                f"flag{word or ''}_{lane.stem}",
                "uint32_t",
                f"flag_of({lane.position} - {32 * word})".replace(" - 0)", ")"),
            )
            for word in words
        ]
        labels = np.array([*lane.column.categories, "missing"])
        shown = len(labels) - (not lane.column.allow_missing)

        def test(members: Array) -> tuple[str, str]:
            masks = [
                sum(1 << int(bit) for bit in np.flatnonzero(members[32 * word :][:32])) for word in words
            ]
            condition = " || ".join(
                f"({flag} & 0x{mask:X}u)" for flag, mask in zip(flags, masks, strict=True)
            )
            meaning = f"{lane.column.name} is {', '.join(labels[:shown][members[:shown]]) or 'nothing'}"  # type: ignore[union-attr]
            return condition[1:-1] if len(flags) == 1 else condition, comment(meaning[:80])

        return [(*test(members), *test(~members)) for members in lane.cuts]

    def _number_tests(self, lane: Lane, limits: Limits, visits: float) -> list[tuple[str, str, str, str]]:
        assert lane.column is not None
        assert lane.input is not None
        stem = {None: "", True: "lo_", False: "hi_"}[lane.missing_left] + lane.stem
        low, high = limits.reach
        plan = plan_buckets(lane.cuts, low, high)
        # A full key costs a load at every split; a rank costs its search once.
        if visits > plan.instructions:
            self.clamped_inputs.add(lane.input)
            first = max(0, min(len(lane.cuts) - _LARGEST_SHORT_CONSTANT, _LARGEST_SHORT_CONSTANT))
            cuts = np.append(lane.cuts, [2**31 - 1] * (2**plan.steps - 1))
            first_type, size = literals.narrowest(plan.first_ranks - first)
            tables = [
                literals.table("first_ranks", plan.first_ranks - first, first_type),
                f"static const int32_t cuts[{len(cuts)}] = {{\n{literals.wrapped(map(literals.hexadecimal, cuts))}\n}};",
            ]
            function = f"{self.name}_rank_{stem}"
            context = {"plan": plan, "tables": tables, "first": first, "lane": lane, "signed": low < 0}
            self.definitions.append(render("c/rank.c.j2", function=function, **context).rstrip())
            self.estimated_bytes += 4 * len(cuts) + size * len(plan.first_ranks)
            variable = self._variable(
                f"rank{stem if lane.missing_left is not None else '_' + stem}",
                "int32_t",
                f"{function}({lane.value})",
            )
            constants = [str(rank - first) for rank in range(len(lane.cuts))]
        else:
            # Raw bits order as keys do, except among negative numbers.
            key = f"key_of({lane.value})" if lane.cuts[0] < 0 else f"(int32_t)bits_of({lane.value})"
            if lane.missing_left is not None:
                key = f"is_nan({lane.value}) ? {'INT32_MIN' if lane.missing_left else 'INT32_MAX'} : {key}"
            self.estimated_bytes += _BYTES_PER_KEY * len(lane.nodes)
            variable = self._variable(
                f"key{stem if lane.missing_left is not None else '_' + stem}", "int32_t", key
            )
            constants = [literals.hexadecimal(cut) for cut in lane.cuts]
        last_left = FLOAT32.nearest(floatbits.value_of(lane.cuts))
        return [
            _comparison(variable, constant, lane.column.name, value, lane.missing_left)
            for constant, value in zip(constants, last_left, strict=True)
        ]

    def source(self, parameters: str, arguments: str) -> str:
        forest = self.forest
        sizes = np.ones(len(forest.feature), dtype=int)
        for nodes in reversed(list(forest.levels())):
            sizes[nodes] += sizes[forest.left[nodes]] + sizes[forest.right[nodes]]
        writer = _Writer(forest, self._tests, sizes.tolist())
        # Each tree adds its leaf less its median, so that many constants are short.
        ends = [*forest.roots[1:], len(forest.feature)]
        medians = [
            int(
                np.sort(values := forest.value[start:end][forest.feature[start:end] == LEAF])[
                    len(values) // 2
                ]
            )
            for start, end in zip(forest.roots, ends, strict=True)
        ]
        parts = [_Part(root, -median) for root, median in zip(forest.roots.tolist(), medians, strict=True)]
        groups, constant = writer.group(parts)

        functions: list[list[str]] = [[]]
        filled = 0
        for group in groups:
            if filled > _NODES_PER_FUNCTION:
                functions.append([])
                filled = 0
            filled += sum(writer.sizes[part.node] for part in group)
            trees = ", ".join(str(forest.tree_of[part.node] + 1) for part in group)
            title = f"Trees {trees} start alike" if len(group) > 1 else f"Tree {trees}"
            functions[-1] += ["", f"    /* {title} */", *writer.lines(group, 1, _SHARED_LEVELS)]
        texts = ["\n".join(lines) for lines in functions]
        bodies = [{"text": text, "words": set(re.findall(r"\((\w+) [<>&]", text))} for text in texts]
        context = {"definitions": self.definitions, "variables": self.variables, "parts": bodies}
        start = (constant + sum(medians)) % 2**32
        return render(
            "c/branches.c.j2",
            name=self.name,
            parameters=parameters,
            arguments=arguments,
            start=start,
            **context,
        )


def _comparison(
    variable: str, constant: str, name: str, value: float, missing_left: bool | None = None
) -> tuple[str, str, str, str]:
    left, right = (f"{comment(name)} {sign} {value:.9g}" for sign in ("<=", ">"))
    left, right = (
        left + " or missing" * (missing_left is True),
        right + " or missing" * (missing_left is False),
    )
    return f"{variable} <= {constant}", left, f"{variable} > {constant}", right


@dataclass(frozen=True)
class _Part:
    """A subtree, and a constant to add to each of its leaves."""

    node: int
    offset: int


class _Writer:
    """Writes subtrees. Those that start with the same test share it, at no cost in code."""

    def __init__(self, forest: Forest, tests: dict[int, tuple[str, str, str, str]], sizes: list[int]) -> None:
        self.tests, self.sizes = tests, sizes
        self.left, self.right, self.value = forest.left.tolist(), forest.right.tolist(), forest.value.tolist()

    def group(self, parts: list[_Part], share: bool = True) -> tuple[list[list[_Part]], int]:
        """The splits among `parts`, grouped by test, and the total of the leaves among them."""
        groups: dict[object, list[_Part]] = defaultdict(list)
        for part in parts:
            if part.node in self.tests:
                groups[self.tests[part.node][0] if share else part.node].append(part)
        leaves = [part for part in parts if part.node not in self.tests]
        return list(groups.values()), sum(int(self.value[part.node]) + part.offset for part in leaves)

    def lines(self, group: list[_Part], depth: int, shared_levels: int) -> list[str]:
        """The smaller side nests and the larger follows as `else if`, so a deep tree nests little."""
        lines, pad, opening = [], "    " * depth, "if"
        while True:
            left = [replace(part, node=self.left[part.node]) for part in group]
            right = [replace(part, node=self.right[part.node]) for part in group]
            test = self.tests[group[0].node]
            if self._size(left) > self._size(right):
                left, right, test = right, left, test[2:] + test[:2]
            shared_levels -= 1
            lines.append(f"{pad}{opening} ({test[0]}) {{ /* {test[1]} */")
            lines += self._side(left, depth + 1, shared_levels)
            groups = self._settled(right, shared_levels)[0]
            if len(groups) != 1:
                return [*lines, f"{pad}}} else {{", *self._side(right, depth + 1, shared_levels), f"{pad}}}"]
            group, opening = groups[0], "} else if"

    def _size(self, parts: list[_Part]) -> int:
        return sum(self.sizes[part.node] for part in parts)

    def _settled(self, parts: list[_Part], shared_levels: int) -> tuple[list[list[_Part]], int]:
        """Leaves beside a subtree need no addition of their own: their total moves into its leaves."""
        groups, constant = self.group(parts, shared_levels > 0)
        if groups:
            groups[0][0] = replace(groups[0][0], offset=groups[0][0].offset + constant)
        return groups, constant

    def _side(self, parts: list[_Part], depth: int, shared_levels: int) -> list[str]:
        groups, constant = self._settled(parts, shared_levels)
        if not groups:
            return [f"{'    ' * depth}sum {'-' if constant < 0 else '+'}= {abs(constant) % 2**32}u;"]
        return [line for group in groups for line in self.lines(group, depth, shared_levels)]
