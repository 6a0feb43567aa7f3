"""The public names."""

from r4tings_recommender.core.errors import InputError

__all__ = [
    "InputError",
]
