"""The errors a user can cause. Each message names the cause and the place."""


class ShearcastError(Exception):
    """Bad input of any kind."""

    exit_code = 2


class UnsupportedError(ShearcastError):
    """An estimator, option or size that shearcast cannot reproduce exactly."""


class DisagreementError(ShearcastError):
    """A model or an artifact does not give the original's answers."""

    exit_code = 1
