"""Spreading work over cores or a cluster, with the same results as without."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from joblib import Parallel, delayed, parallel_config
from sklearn import config_context
from threadpoolctl import ThreadpoolController

from shearcast.errors import ShearcastError

Spread = Callable[[Callable[..., Any], Iterable[tuple[Any, ...]]], Iterable[Any]]
"""`spread`, or `itertools.starmap` for work that is already on a worker."""


@contextmanager
def workers(jobs: int = 1, scheduler: str | None = None) -> Iterator[None]:
    """Within this, `spread` uses so many processes (-1 for every core), or the Dask cluster at an address."""
    with ExitStack() as stack:
        if scheduler:
            stack.enter_context(_dask_client(scheduler))
            stack.enter_context(parallel_config("dask", n_jobs=-1))
        else:
            stack.enter_context(parallel_config("loky", n_jobs=jobs, inner_max_num_threads=1))
        stack.enter_context(_libraries().limit(limits=1))
        yield


def spread(function: Callable[..., Any], calls: Iterable[tuple[Any, ...]]) -> Iterable[Any]:
    """The result of `function(*arguments)` for each call, in order, as they finish. Use within `workers`."""
    return Parallel(return_as="generator")(delayed(_call)(function, arguments) for arguments in calls)


def _call(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    # A threaded sum rounds differently. The limit is left in place, as a worker's tasks may overlap.
    _libraries().limit(limits=1)
    # Settings and rows were checked when they were read, and checking again costs as much as a small fit.
    with config_context(assume_finite=True, skip_parameter_validation=True):
        return function(*arguments)


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def _dask_client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise ShearcastError("--scheduler needs Dask. Install shearcast with its `dask` extra.") from error
    try:
        return Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise ShearcastError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
