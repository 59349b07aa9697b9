"""From the user's settings to each output's candidates. Settings are checked here, before any work."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import product
from typing import Any

import numpy as np

from shearcast.errors import ShearcastError
from shearcast.model import Array, split_unit
from shearcast.tables import Dataset
from shearcast.training.forms import Form
from shearcast.training.overrides import read_override
from shearcast.training.recipes import RECIPES
from shearcast.training.recipes.base import Options, Recipe
from shearcast.training.settings import AUTO, EFFORTS, Settings

_GENERAL = ("folds", "log_target", "log_inputs")
_BUDGETS = ("population", "iterations")  # these size a search, so a first look ignores them


@dataclass(frozen=True, eq=False)
class Candidate:
    recipe: Recipe
    form: Form
    options: Options
    first_look: Options
    """Cheap settings, to find out whether the full search is worth running."""


@dataclass(frozen=True, eq=False)
class Plan:
    """How one output's model is chosen."""

    heading: str
    candidates: tuple[Candidate, ...]
    folds: int
    flash: int
    seed: int


def make_plans(dataset: Dataset, settings: Settings, notes: list[str]) -> list[Plan]:
    _require_known("effort", settings.effort, EFFORTS)
    if not 0 <= settings.seed < 2**31:
        raise ShearcastError(f"The seed must be from 0 to {2**31 - 1}, not {settings.seed}.")
    X = dataset.inputs.to_numpy()
    names = _recipe_names(list(dataset.targets), settings)
    recipes = {heading: _recipes(name, X.shape[1], notes) for heading, name in names.items()}
    _check_override_names({recipe for chosen in recipes.values() for recipe in chosen}, settings)
    folds = read_override("folds", settings.overrides.get("folds", 5), several=False)
    plans = []
    for heading, name in names.items():
        forms = _forms(X, dataset.targets[heading].to_numpy(), heading, name, settings)
        candidates = [
            Candidate(recipe, form, *_options(recipe, X.shape[1], settings))
            for recipe in recipes[heading]
            for form in dict.fromkeys(
                Form(form.log_target) if recipe.splits_inputs else form for form in forms
            )
        ]
        plans.append(Plan(heading, tuple(candidates), folds, settings.flash // len(names), settings.seed))
    return plans


def _recipe_names(headings: list[str], settings: Settings) -> dict[str, str]:
    names = dict.fromkeys(headings, settings.recipe)
    for target, recipe in settings.recipes.items():
        wanted = target.strip().casefold()
        exact = [h for h in headings if wanted in (h.casefold(), split_unit(h)[0].casefold())]
        found = exact or [h for h in headings if h.casefold().startswith(wanted)]
        if len(found) != 1:
            raise ShearcastError(
                f"A recipe is given for {target!r}, but the targets are {', '.join(headings)}."
            )
        names[found[0]] = recipe
    for name in names.values():
        _require_known("recipe", name, [AUTO, *RECIPES])
    return names


def _recipes(name: str, inputs: int, notes: list[str]) -> list[Recipe]:
    if name != AUTO:
        return [RECIPES[name]]
    if slow := [recipe.name for recipe in RECIPES.values() if inputs > recipe.most_inputs_in_auto]:
        notes.append(f"Left out {', '.join(slow)}, which would be too slow with {inputs} inputs.")
    return [recipe for recipe in RECIPES.values() if recipe.name not in slow]


def _forms(X: Array, y: Array, heading: str, recipe: str, settings: Settings) -> list[Form]:
    default = AUTO if recipe == AUTO else "no"
    targets, inputs = (
        read_override(name, settings.overrides.get(name, default), several=True)
        for name in ("log_target", "log_inputs")
    )
    positive = tuple(np.flatnonzero((X > 0).all(axis=0)).tolist())
    if targets == (True,) and (y <= 0).any():
        raise ShearcastError(
            f"Setting log_target: {heading} has values of zero or less, which have no logarithm."
        )
    if inputs == (True,) and not positive:
        raise ShearcastError(
            "Setting log_inputs: every input has values of zero or less, which have no logarithm."
        )
    return [
        Form(log_target and bool((y > 0).all()), positive if log_inputs else ())
        for log_target, log_inputs in product(targets, inputs)
    ]


def _options(recipe: Recipe, inputs: int, settings: Settings) -> tuple[Options, Options]:
    def overridden(options: Options, ignored: Iterable[str] = ()) -> Options:
        changed = dict(options)
        for name in options.keys() - set(ignored):
            given: Any = settings.overrides.get(f"{recipe.name}.{name}", settings.overrides.get(name))
            if given is not None:
                changed[name] = read_override(name, given, several=isinstance(options[name], tuple))
        return changed

    first_look = recipe.defaults("quick", inputs) | recipe.starting_point(inputs)
    return overridden(recipe.defaults(settings.effort, inputs)), overridden(first_look, _BUDGETS)


def _check_override_names(recipes: set[Recipe], settings: Settings) -> None:
    names = {recipe.name: recipe.defaults(settings.effort, 1) for recipe in recipes}
    plain = sorted({*_GENERAL, *(name for options in names.values() for name in options)})
    dotted = [f"{recipe}.{name}" for recipe, options in names.items() for name in options]
    for given in settings.overrides:
        if given not in dotted:
            _require_known("setting", given, plain, f" for this recipe at {settings.effort} effort")


def _require_known(kind: str, given: str, known: Iterable[str], scope: str = "") -> None:
    known = list(known)
    if given not in known:
        hint = "".join(f" Did you mean {name}?" for name in get_close_matches(given, known, 1))
        raise ShearcastError(f"There is no {kind} {given!r}{scope}.{hint} Choose from {', '.join(known)}.")
