"""A forest as branches: the fast form. A split is one comparison with a small constant, and one jump."""

import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from shearcast.backends.c.conditions import Conditions
from shearcast.backends.c.leaves import splits_below
from shearcast.backends.text import render
from shearcast.model import Forest

_SPLITS_PER_FUNCTION = 1500  # compilers slow down on longer functions
_SHARED_LEVELS = 8
_TESTED = re.compile(r"\((\w+) [<>&]")
_BYTES_PER_SPLIT, _BYTES_PER_LEAF = 9, 14  # measured with gcc -O2


class _Part(NamedTuple):
    """A subtree, and a constant to add to each of its leaves."""

    node: int
    offset: int


class Branches:
    """Subtrees that start with the same test share it, which saves both time and code."""

    def __init__(self, name: str, forest: Forest, conditions: Conditions) -> None:
        self.name, self.forest, self.conditions = name, forest, conditions
        self.estimated_bytes = conditions.estimated_bytes
        self.estimated_bytes += _BYTES_PER_SPLIT * len(forest.splits) + _BYTES_PER_LEAF * len(forest.leaves)
        self._below, self._value = splits_below(forest).tolist(), forest.value.astype(int).tolist()
        self._left, self._right = forest.left.tolist(), forest.right.tolist()

    def source(self, parameters: str, arguments: str) -> str:
        forest = self.forest
        # Each tree adds its leaf less its median, so that many constants are short.
        by_tree = np.split(forest.value[forest.leaves], np.searchsorted(forest.leaves, forest.roots[1:]))
        medians = [int(np.sort(values)[len(values) // 2]) for values in by_tree]
        trees = [_Part(root, -median) for root, median in zip(forest.roots.tolist(), medians, strict=True)]
        groups, constant = self._group(trees, share=True)

        functions: list[list[str]] = [[]]
        filled = 0
        for group in groups:
            if filled > _SPLITS_PER_FUNCTION:
                functions.append([])
                filled = 0
            filled += self._size(group)
            numbers = ", ".join(str(forest.tree_of[part.node] + 1) for part in group)
            title = f"Trees {numbers} start alike" if len(group) > 1 else f"Tree {numbers}"
            functions[-1] += ["", f"    /* {title} */", *self._lines(group, "    ", _SHARED_LEVELS, True)]
        texts = ["\n".join(lines) for lines in functions]
        return render(
            "c/branches.c.j2",
            name=self.name,
            parameters=parameters,
            arguments=arguments,
            definitions=self.conditions.definitions,
            variables=self.conditions.variables,
            parts=[{"text": text, "words": set(_TESTED.findall(text))} for text in texts],
            start=(constant + sum(medians)) % 2**32,
        )

    def _size(self, parts: list[_Part]) -> int:
        return sum(self._below[part.node] for part in parts)

    def _group(self, parts: list[_Part], share: bool) -> tuple[list[list[_Part]], int]:
        """The splits among `parts`, grouped by test, and the total of the leaves among them."""
        groups: dict[object, list[_Part]] = defaultdict(list)
        constant = 0
        for part in parts:
            if self._below[part.node]:
                groups[self.conditions.splits[part.node] if share else part.node].append(part)
            else:
                constant += self._value[part.node] + part.offset
        return list(groups.values()), constant

    def _settle(self, parts: list[_Part], shared_levels: int) -> tuple[list[list[_Part]], int]:
        """Leaves beside a subtree need no addition of their own: their total moves into its leaves."""
        groups, constant = self._group(parts, shared_levels > 0)
        if groups:
            groups[0][0] = _Part(groups[0][0].node, groups[0][0].offset + constant)
        return groups, constant

    def _lines(self, group: list[_Part], pad: str, shared_levels: int, follows: bool) -> list[str]:
        """The smaller side nests and the larger follows as `else if`, so a deep tree nests little."""
        tested = dict.fromkeys(_TESTED.findall(f"({self.conditions.splits[group[0].node][0].code}"))
        lines, opening = [f"{pad}FORGET({variable});" for variable in tested if follows], "if"
        while True:
            near = [_Part(self._left[node], offset) for node, offset in group]
            far = [_Part(self._right[node], offset) for node, offset in group]
            condition, opposite = self.conditions.splits[group[0].node]
            if self._size(near) > self._size(far):
                near, far, condition = far, near, opposite
            shared_levels -= 1
            lines.append(f"{pad}{opening} ({condition.code}) {{ /* {condition.meaning} */")
            lines += self._side(near, pad + "    ", shared_levels)
            groups = self._settle(far, shared_levels)[0]
            if len(groups) != 1:
                return [*lines, f"{pad}}} else {{", *self._side(far, pad + "    ", shared_levels), f"{pad}}}"]
            group, opening = groups[0], "} else if"

    def _side(self, parts: list[_Part], pad: str, shared_levels: int) -> list[str]:
        groups, constant = self._settle(parts, shared_levels)
        if not groups:
            return [f"{pad}sum {'-' if constant < 0 else '+'}= {abs(constant) % 2**32}u;"]
        return [
            line for n, group in enumerate(groups) for line in self._lines(group, pad, shared_levels, n > 0)
        ]
