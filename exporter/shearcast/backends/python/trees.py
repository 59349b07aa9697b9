"""A forest as conditional expressions, the fastest form CPython has for it."""

import math
import string
from typing import NamedTuple

import numpy as np

from shearcast.backends.python.source import INDENT, WIDTH, bracketed, fill, function
from shearcast.model import Array, Forest

_DEEPEST = 40  # Python's parser stops at about 90 nested brackets; a deeper branch gets its own statement
_QUICK_CONSTANTS = 256  # a function loads this many with one instruction, and any others with two
_TREES_WORTH_A_CALL = 6
_TREES_PER_STATEMENT = 20  # one long sum is quicker than many short ones, but the compiler recurses on it


class _Tree(NamedTuple):
    branches: list[str]
    """Statements for the parts that lie too deep."""
    expression: str


def write_forest(forest: Forest, number: int, may_be_nan: list[bool], slack: float) -> tuple[list[str], bool]:
    """Its definitions, and whether they need Struct. The sum may be off by `slack`, for shorter leaves."""
    letters = [string.ascii_lowercase[i % 26] + str(i // 26 or "") for i in range(forest.width)]
    listed = [f"{letter}," for letter in letters]
    cuts, casts = _cuts(forest)
    trees = _trees(forest, letters, cuts, "<" if casts else "<=", may_be_nan, _leaves(forest, slack))
    body, others = [f'"""The sum of {len(trees)} trees."""'], []
    if casts:
        others.append(f'_SINGLE_{number} = Struct("{forest.width}f")')
        body.append("# In single precision, like the library that grew them.")
        body += bracketed(f"packed = _SINGLE_{number}.pack(", listed, depth=1)
        body += bracketed("(", listed, f") = _SINGLE_{number}.unpack(packed)", depth=1)
    body.append(f"total = {float(forest.base)!r}")
    per_function = _QUICK_CONSTANTS // int(np.bincount(forest.tree_of).max())
    if _TREES_WORTH_A_CALL <= per_function < len(trees):
        for start in range(0, len(trees), per_function):
            name = f"_trees_{number}_from_{start + 1}"
            lines = _additions(trees[start : start + per_function])
            others.append(function(name, listed, ["total = 0.0", *lines, "return total"]))
            body += bracketed(f"total += {name}(", listed, depth=1)
    else:
        body += _additions(trees)
    return [function(f"_trees_{number}", listed, [*body, "return total"]), *others], casts


def _cuts(forest: Forest) -> tuple[dict[int, str], bool]:
    """Each numeric split's threshold as text, and whether that is for values rounded to float32."""
    nodes = forest.splits[~forest.is_categorical[forest.splits]]
    thresholds, places = np.unique(forest.threshold[nodes], return_inverse=True)
    short = _between_float32s(thresholds)
    texts = list(map(repr, short or thresholds.tolist()))
    return {node: texts[place] for node, place in zip(nodes.tolist(), places.tolist(), strict=True)}, bool(
        short
    )


def _between_float32s(thresholds: Array) -> list[float]:
    """If each threshold is just where one float32 ends, a short decimal between that one and the next.

    Those of scikit-learn and XGBoost are, and take 17 digits to write where the short one takes about 6.
    """
    with np.errstate(over="ignore"):
        below, above = (x.astype(np.float32) for x in (thresholds, np.nextafter(thresholds, np.inf)))
    if not ((below < above) & np.isfinite(below) & np.isfinite(above)).all():
        return []
    decimals = []
    for low, high in zip(below.tolist(), above.tolist(), strict=True):
        roundings = (float(f"{(low + high) / 2:.{digits}g}") for digits in range(6, 11))
        decimals.append(next(value for value in roundings if low < value < high))
    return decimals


def _leaves(forest: Forest, slack: float) -> list[str]:
    values = forest.value.tolist()
    if slack:
        decimals = math.ceil(math.log10(len(forest.roots) / 2) - math.log10(slack))
        values = [round(value, decimals) for value in values]
    return list(map(repr, values))


def _trees(
    forest: Forest,
    letters: list[str],
    cuts: dict[int, str],
    below: str,
    may_be_nan: list[bool],
    texts: list[str],
) -> list[_Tree]:
    """Built upwards from `texts`, the leaves. A NUL marks where a line may break."""
    feature, left, right = forest.feature.tolist(), forest.left.tolist(), forest.right.tolist()
    missing_left = forest.missing_left.tolist()
    depth = [0] * len(texts)
    branches: list[list[str]] = [[] for _ in forest.roots]
    for node in forest.splits[::-1].tolist():
        letter, low, high = letters[feature[node]], left[node], right[node]
        # NaN fails every test, so its side comes after the `else`. Otherwise the shallower side comes
        # first, which saves brackets and keeps jumps short enough for the interpreter's fast path.
        left_first = not missing_left[node] if may_be_nan[feature[node]] else depth[low] <= depth[high]
        if node in cuts:
            test = f"{letter}{below if left_first else '>'}{cuts[node]}"
        else:
            codes = ", ".join(map(str, sorted(forest.codes_going_left(node))))
            members = f"{{{codes}}}" if codes else "()"
            test = f"{letter} in {members}" if left_first else f"{letter} >= 0 and {letter} not in {members}"
        first, second = (low, high) if left_first else (high, low)
        chosen = f"({texts[first]})" if depth[first] else texts[first]
        texts[node] = f"{chosen}\0if {test}\0else\0{texts[second]}"
        texts[low] = texts[high] = ""
        depth[node] = 1 + max(depth[low], depth[high])
        if depth[node] == _DEEPEST:
            branches[forest.tree_of[node]] += bracketed(
                f"branch_{node} = (", texts[node].split("\0"), depth=1
            )
            texts[node], depth[node] = f"branch_{node}", 0
    return [_Tree(lines, texts[root]) for lines, root in zip(branches, forest.roots, strict=True)]


def _additions(trees: list[_Tree]) -> list[str]:
    """Statements that add the trees to `total`. Each tree starts a line."""
    lines = [line for tree in trees for line in tree.branches]
    for start in range(0, len(trees), _TREES_PER_STATEMENT):
        lines.append("total += (")
        for number, tree in enumerate(trees[start : start + _TREES_PER_STATEMENT]):
            parts = f"{'+ ' if number else ''}({tree.expression})".split("\0")
            lines += [INDENT + line for line in fill(parts, WIDTH - 2 * len(INDENT))]
        lines.append(")")
    return lines
