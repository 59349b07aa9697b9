"""shearcast's C beside its peers' on an emulated Cortex-M3.

python benchmarks/cortex_m [--chart FILE.svg] [WORDS]     # WORDS: only the models whose titles hold them
"""

import argparse
from dataclasses import dataclass

import numpy as np
from cases import CASES, Case
from joblib import Parallel, delayed
from measure import Result, compiler, measure
from peers import EMLEARN_HEADERS, as_int16, peers_for

from shearcast import convert
from shearcast.backends import c
from shearcast.backends.artifact import Options

ROWS = 20
GOALS = {
    "XGBoost": (8, 4),
    "Random forest": (8, 4),
    "Network": (20, 2.5),
    "RBF SVR": (35, 6),
    "Linear": (4, 2),
}


@dataclass
class Comparison:
    case: Case
    fast: Result
    small: Result
    peers: dict[str, Result]
    others: dict[str, Result]

    def best(self, figure):
        name = min(self.peers, key=lambda name: getattr(self.peers[name], figure))
        return name, getattr(self.peers[name], figure)

    @property
    def ratios(self):
        """Speed of the fast form, size of the small form, and speed of the small form."""
        instructions, flash = self.best("instructions")[1], self.best("flash")[1]
        return (
            instructions / self.fast.instructions,
            flash / self.small.flash,
            instructions / self.small.instructions,
        )


def compare(case):
    model = convert(case.estimator, case.table(case.rows, seed=1)[0])
    rows = case.table(ROWS, seed=2)[0].astype("<f4")  # rows that no model was fitted to
    reference = model.evaluate(rows.astype(str).astype(float)).values
    ours = []
    for form in ("speed", "size"):
        files = c.generate(model, Options(name="su", optimize=form)).files
        ours.append(measure({name: files[name] for name in ("su.c", "su.h")}, "su_predict", rows))
        assert model.error_share(ours[-1].outputs[:, None], reference).max() <= 1, (
            f"{case.title}: {form} disagrees"
        )
    peers, others = {}, {}
    for peer in peers_for(case):
        given = as_int16(case, rows) if peer.role == "lossy" else rows
        result = measure({"peer.c": peer.source.encode()}, "peer_predict", given, EMLEARN_HEADERS)
        # Peers take other branches on some rows; this only shows that each was wired up properly.
        assert np.median(np.abs(result.outputs / reference[:, 0] - 1)) < 0.03, (
            f"{case.title}: {peer.name} is off"
        )
        (peers if peer.role == "peer" else others)[peer.name] = result
    return Comparison(case, *ours, peers, others)


def show(headings, rows):
    print(
        "\n".join(f"| {' | '.join(row)} |" for row in [headings, ["---"] * len(headings), *rows]), end="\n\n"
    )


def times(ratio):
    """Rounded down, so that a near miss never reads as a goal met."""
    return f"{int(ratio * 10) / 10}x"


def pair(result):
    return f"{result.instructions:,.0f} / {result.flash:,}"


def report(comparisons):
    families = {name: [one for one in comparisons if one.case.family == name] for name in GOALS}
    rows = []
    for name, members in families.items():
        if members:
            ratios = np.array([one.ratios for one in members])
            cells = [f"{times(np.median(column))} ({times(column.min())})" for column in ratios.T]
            rows.append([name, cells[0], f"{GOALS[name][0]}x", cells[1], f"{GOALS[name][1]}x", cells[2]])
    print("Against the best peer, median (worst case):\n")
    show(
        [
            "Family",
            "Fewer instructions, fast form",
            "Goal",
            "Less flash, small form",
            "Goal",
            "Fewer instructions, small form",
        ],
        rows,
    )

    print("Instructions / bytes of flash:\n")
    rows = []
    for one in comparisons:
        (quickest, instructions), (smallest, flash) = one.best("instructions"), one.best("flash")
        peers = [f"{instructions:,.0f} ({quickest})", f"{flash:,} ({smallest})"]
        ratios = [times(ratio) for ratio in one.ratios[:2]]
        stack = max(one.fast.stack, one.small.stack)
        rows.append(
            [
                f"{one.case.family}: {one.case.title}",
                pair(one.fast),
                pair(one.small),
                *peers,
                *ratios,
                str(stack),
            ]
        )
    show(
        ["Model", "Fast form", "Small form", "Quickest peer", "Smallest peer", "Speed", "Size", "Stack"], rows
    )

    rows = [
        [
            one.case.title,
            pair(inline),
            pair(table),
            times(inline.instructions / one.fast.instructions),
            times(table.flash / one.small.flash),
        ]
        for one in families["Random forest"]
        for inline, table in [one.others.values()]
    ]
    show(["Random forest", "emlearn int16 inline", "emlearn int16 table", "Speed", "Size"], rows)
    rows = [
        [
            f"{one.case.family}: {one.case.title}",
            pair(plain),
            times(plain.instructions / one.fast.instructions),
            times(plain.flash / one.small.flash),
        ]
        for one in families["Network"] + families["RBF SVR"]
        for plain in one.others.values()
    ]
    show(["Model", "Plain float C", "Speed", "Size"], rows)
    static_ram = max(result.static_ram for one in comparisons for result in (one.fast, one.small))
    print(f"Static RAM, most of any model: {static_ram} bytes")


def chart(comparisons, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.2), layout="constrained")
    titles = ["Times fewer instructions (--optimize speed)", "Times less flash (--optimize size)"]
    for index, axes in enumerate(figure.subplots(1, 2, sharey=True)):
        for place, (family, goals) in enumerate(GOALS.items()):
            ratios = [one.ratios[index] for one in comparisons if one.case.family == family]
            axes.plot(ratios, [place] * len(ratios), "o", color="#1f5f8b", alpha=0.6, label="a model")
            axes.plot(
                goals[index], place, "|", color="#b03a2e", markersize=18, markeredgewidth=2, label="goal"
            )
        axes.set(
            xscale="log",
            title=titles[index],
            xlim=(1, None),
            yticks=range(len(GOALS)),
            yticklabels=list(GOALS),
        )
        ticks = [tick for tick in (1, 2, 4, 8, 20, 50, 100) if tick <= axes.get_xlim()[1]]
        axes.set_xticks(ticks, [f"{tick}x" for tick in ticks])
        axes.minorticks_off()
        axes.grid(axis="x", color="0.9")
    axes.invert_yaxis()
    figure.axes[0].legend(axes.lines[:2], ["a model", "goal"], loc="upper left")
    figure.supxlabel("Against the best float peer, on an emulated Cortex-M3; synthetic tables", fontsize=10)
    figure.savefig(path, metadata={"Date": None} if path.endswith(".svg") else None)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--chart", default="build/cortex-m3.svg")
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()
    chosen = [
        case for case in CASES if all(word in f"{case.family}: {case.title}" for word in arguments.words)
    ]
    print(f"{compiler().title}; the mean of {ROWS} rows.\n")
    results = Parallel(arguments.jobs)(delayed(compare)(case) for case in chosen)
    report(results)
    chart(results, arguments.chart)
