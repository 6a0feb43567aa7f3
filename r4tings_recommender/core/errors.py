"""The errors that this package raises on purpose."""


class InputError(ValueError):
    """The caller's data, path or request cannot be used. The message names the cause."""


class KindError(InputError, TypeError):
    """A value or a column is of the wrong type."""
