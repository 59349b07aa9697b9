"""A forest as a function of conditional expressions, the fastest and shortest form CPython has for it."""

import math
import string

import numpy as np

from shearcast.backends.python.source import INDENT, bracketed, table
from shearcast.model import Forest

_DEEPEST = 40  # Python's parser stops at about 90 nested brackets; a deeper branch gets its own statement


def write_forest(forest: Forest, number: int, may_be_nan: list[bool], slack: float) -> tuple[list[str], bool]:
    """The function and its tables, and whether they need bisect."""
    letters = [_letter(column) for column in range(forest.width)]
    numeric = forest.splits[~forest.is_categorical[forest.splits]]
    ranks = np.zeros(len(forest.feature), dtype=int)
    tables, body = [], []
    for column in np.unique(forest.feature[numeric]).tolist():
        nodes = numeric[forest.feature[numeric] == column]
        cuts, ranks[nodes] = np.unique(forest.threshold[nodes], return_inverse=True)
        letter = letters[column]
        name = f"_CUTS_{number}_{letter.upper()}"
        tables.append(table(name, cuts.tolist()))
        keep_nan = f" if {letter} == {letter} else nan" if may_be_nan[column] else ""
        body.append(f"{letter} = bisect_left({name}, {letter}){keep_nan}")
    heading = [
        *bracketed(f"def _trees_{number}(", [f"{letter}," for letter in letters], "):"),
        f'{INDENT}"""The sum of {len(forest.roots)} trees, which test how many cuts lie below each value."""',
    ]
    body += [
        f"total = {float(forest.base)!r}",
        *_statements(forest, letters, ranks.tolist(), may_be_nan, _leaves(forest, slack)),
        "return total",
    ]
    function = "\n".join([*heading, *(INDENT + line for line in body)])
    return [function, "\n".join(tables)] if tables else [function], bool(tables)


def _letter(column: int) -> str:
    return string.ascii_lowercase[column % 26] + ("" if column < 26 else str(column // 26))


def _leaves(forest: Forest, slack: float) -> list[str]:
    values = forest.value.tolist()
    if slack:
        decimals = math.ceil(math.log10(len(forest.roots) / 2) - math.log10(slack))
        values = [round(value, decimals) for value in values]
    return list(map(repr, values))


def _statements(
    forest: Forest, letters: list[str], ranks: list[int], may_be_nan: list[bool], texts: list[str]
) -> list[str]:
    """Works upwards from `texts`, the leaves. A NUL in a text marks where a line may break."""
    feature, left, right = forest.feature.tolist(), forest.left.tolist(), forest.right.tolist()
    missing_left, is_categorical = forest.missing_left.tolist(), forest.is_categorical.tolist()
    depth = [0] * len(texts)
    lines = []
    for node in forest.splits[::-1].tolist():
        letter, low, high = letters[feature[node]], left[node], right[node]
        # NaN fails every test, so its side comes after the `else`. Otherwise a leaf first saves brackets.
        left_first = not missing_left[node] if may_be_nan[feature[node]] else not depth[low] or depth[high]
        if is_categorical[node]:
            codes = ", ".join(map(str, sorted(forest.codes_going_left(node))))
            members = f"{{{codes}}}" if codes else "()"
            test = f"{letter} in {members}" if left_first else f"{letter} >= 0 and {letter} not in {members}"
        else:
            test = f"{letter}<{ranks[node] + 1}" if left_first else f"{letter}>{ranks[node]}"
        first, second = (low, high) if left_first else (high, low)
        chosen = f"({texts[first]})" if depth[first] else texts[first]
        texts[node] = f"{chosen}\0if {test}\0else\0{texts[second]}"
        texts[low] = texts[high] = ""
        depth[node] = 1 + max(depth[low], depth[high])
        if depth[node] == _DEEPEST:
            lines += _statement(f"branch_{node} =", texts[node])
            texts[node], depth[node] = f"branch_{node}", 0
    for root in forest.roots.tolist():
        lines += _statement("total +=", texts[root])
    return lines


def _statement(start: str, expression: str) -> list[str]:
    lines = bracketed(f"{start} (", expression.split("\0"), depth=1)
    return [f"{start} {lines[0][len(start) + 2 : -1]}"] if len(lines) == 1 else lines
