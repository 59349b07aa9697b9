"""Run an artifact on the probes and judge what it gives."""

from dataclasses import replace
from functools import cached_property
from importlib import import_module
from pathlib import Path

import numpy as np

from shearcast.backends.artifact import Options
from shearcast.backends.formats import FORMATS
from shearcast.backends.text import one_line
from shearcast.conformance import probes
from shearcast.conformance.runners import BrokenArtifact, CannotRunHere, Run
from shearcast.conformance.split_probes import split_coverage
from shearcast.conformance.verdict import Check, Outcome
from shearcast.errors import DisagreementError
from shearcast.model import TOLERANCE, Array, Model, Probes, Status
from shearcast.model.sampling import in_domain

_STATUS_WORDS = {
    Status.OK: "in range",
    Status.OUTSIDE: "outside the training range",
    Status.REFUSED: "refused",
}


class Harness:
    """One model's probes, with the answer and status each must get."""

    def __init__(self, model: Model) -> None:
        self.model = model
        stored = model.probes
        self.reference = "the original's stored answers" if stored else "the model's own prediction"
        if stored is None:
            rows = probes.generate(model)
            stored = Probes(rows, model.evaluate(rows).values)
        answered = [stored, *filter(None, [model.training_probes])]
        sound_row = [min(column.categories.values(), default=column.high) for column in model.inputs]
        refused = probes.refused_rows(model, np.array(sound_row, dtype=float))
        no_answers = np.full((len(refused), len(model.outputs)), np.nan)
        self.rows = np.vstack([*(part.rows for part in answered), refused])
        self.answers = np.vstack([*(part.answers for part in answered), no_answers])
        own = model.evaluate(self.rows)
        self.status = own.status
        if problem := self._compare(np.arange(len(self.rows)), Run("", own.values))[1]:
            raise DisagreementError(f"The model disagrees with the answers stored in it. {problem}")

    @cached_property
    def split_coverage(self) -> float | None:
        return split_coverage(self.model, self.rows[self.status != Status.REFUSED])

    def check(self, bundle: Path, format_name: str, options: Options) -> Check:
        format_ = FORMATS[format_name]
        file = format_.main_file(options)
        if not (bundle / file).is_file():
            return Check(format_name, file, Outcome.FAILED, "The file is missing.")
        check = Check(format_name, file, Outcome.PASSED, size_bytes=(bundle / file).stat().st_size)
        # Each artifact gets every row that its input type can hold.
        held = (format_.grid(options).nearest(self.rows) == self.rows) | np.isnan(self.rows)
        chosen = np.flatnonzero(held.all(axis=1))
        runner = import_module(f"shearcast.conformance.runners.{format_name}")
        try:
            run = runner.run(bundle / format_name, options, self.model, self.rows[chosen])
        except CannotRunHere as error:
            return replace(check, outcome=Outcome.NOT_CHECKED, detail=str(error))
        except BrokenArtifact as error:
            return replace(check, outcome=Outcome.FAILED, detail=str(error))
        worst, problem = self._compare(chosen, run)
        check = replace(check, engine=run.engine, rows=len(chosen), worst_error=worst, figures=run.figures)
        return replace(check, outcome=Outcome.FAILED, detail=problem) if problem else check

    def _compare(self, chosen: Array, run: Run) -> tuple[float, str]:
        """The worst relative error, and a description of the worst disagreement if there is one."""
        rows, answers, status = self.rows[chosen], self.answers[chosen], self.status[chosen]
        if run.values.shape != answers.shape:
            return 0.0, f"It gave results of shape {run.values.shape}, not {answers.shape}."
        # Beyond the domain an artifact may refuse a row, but never answer it wrongly.
        declined = np.isnan(run.values).all(axis=1) & ~in_domain(self.model, rows)
        status = np.where(declined, Status.REFUSED, status)
        answers = np.where(declined[:, None], np.nan, answers)

        compared = [("", run.values, answers, np.ones(1))]
        if run.bounds is not None:
            compared += self._bounds(run.bounds, answers)
        worst = 0.0
        for label, values, expected, gain in compared:
            with np.errstate(all="ignore"):
                share = np.abs(values - expected) / (self.model.allowed_error(answers) * gain)
            agree = (values == expected) | (np.isnan(values) & np.isnan(expected))
            share = np.where(agree, 0.0, np.where(np.isnan(share), np.inf, share))
            worst = max(worst, float(share[np.isfinite(share)].max(initial=0.0)) * TOLERANCE)
            if wrong := int((share > 1).any(axis=1).sum()):
                row, output = np.unravel_index(share.argmax(), share.shape)
                return worst, (
                    f"{wrong} of {len(rows)} rows disagree. At {self._describe(rows[row])}, "
                    f"{label}{one_line(self.model.outputs[output].name)} is {_number(values[row, output])} "
                    f"but should be {_number(expected[row, output])}."
                )
        if run.status is not None and (astray := np.flatnonzero(run.status != status)).size:
            row = astray[0]
            said = _STATUS_WORDS.get(run.status[row], f"status {run.status[row]}")
            return worst, (
                f"{len(astray)} of {len(rows)} rows have the wrong status. At {self._describe(rows[row])}, "
                f'it says "{said}" but should say "{_STATUS_WORDS[status[row]]}".'
            )
        return worst, ""

    def _bounds(self, bounds: tuple[Array, Array], answers: Array) -> list[tuple[str, Array, Array, Array]]:
        """A bound's tolerance is the prediction's times its gain, or its own if that is larger."""
        expected = np.full((2, *answers.shape), np.nan)
        gains = np.ones((2, answers.shape[1]))
        for index, output in enumerate(self.model.outputs):
            if interval := output.interval:
                expected[:, :, index] = interval.bounds(answers[:, index])
                gains[:, index] = interval.lower_gain, interval.upper_gain
        with np.errstate(all="ignore"):
            own = self.model.allowed_error(expected) / self.model.allowed_error(answers)
        labels = ["the lower bound of ", "the upper bound of "]
        return list(zip(labels, bounds, expected, np.fmax(gains[:, None, :], own), strict=True))

    def _describe(self, row: Array) -> str:
        cells = zip(self.model.inputs, row.tolist(), strict=True)
        return ", ".join(f"{one_line(column.name)}={value!r}" for column, value in cells)


def _number(value: float) -> str:
    return "no number" if np.isnan(value) else f"{value:.9g}"
