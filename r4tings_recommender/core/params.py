"""Declare a Param once, with its default, check and doc."""

import difflib
import inspect
import math
import numbers
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np
from pyspark.ml.param import Param, Params
from typing_extensions import Self, dataclass_transform

from r4tings_recommender.core.errors import InputError, KindError

T = TypeVar("T")
Owner = TypeVar("Owner", bound=Params)
Check = Callable[[Any], Any]


class Setting(Param, Generic[T]):
    """A Param that carries its default and its check. Declare one with `setting`."""

    def __init__(self, doc: str, check: Check, default: T) -> None:
        super().__init__(Params._dummy(), "", doc, self._convert)
        self.check, self.default = check, default

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def _convert(self, value: Any) -> Any:
        if value is None and self.default is None:
            return None
        try:
            return self.check(value)
        except (TypeError, ValueError) as error:
            kind = KindError if isinstance(error, TypeError) else InputError
            raise kind(f"{self.name} must be {error}, not {value!r}.") from None

    if TYPE_CHECKING:  # Tells a type checker what the constructor's keyword takes.

        def __get__(self, instance: object, owner: Any) -> Self: ...
        def __set__(self, instance: object, value: T) -> None: ...


def setting(doc: str, check: Check, *, default: Any) -> Any:
    """Declare a Param in a class body: `k: Setting[int] = setting("...", whole(1), default=20)`."""
    return Setting(doc, check, default)


class Getter(Generic[T]):
    def __init__(self, param: Setting[T]) -> None:
        self.param = param

    def __get__(self, stage: Params, owner: type) -> Callable[[], T]:
        def get() -> T:
            return stage.getOrDefault(self.param.name)

        get.__doc__ = self.param.doc
        return get


class Setter(Generic[T]):
    def __init__(self, param: Setting[T]) -> None:
        self.param = param

    def __get__(self, stage: Owner, owner: type) -> Callable[[T], Owner]:
        def set_(value: T) -> Owner:
            return stage._set(**{self.param.name: value})

        set_.__doc__ = self.param.doc
        return set_


def accessors(param: Setting[T]) -> tuple[Getter[T], Setter[T]]:
    """The typed pair for `getK, setK = accessors(k)`."""
    return Getter(param), Setter(param)


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(setting,))
class Configurable(Params):
    """Gives a class one constructor keyword for each of its Settings."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        keywords = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=param.default)
            for name, param in cls.settings().items()
        ]
        own = list(inspect.signature(cls.__init__).parameters.values())[1:-1]
        cls.__signature__ = inspect.Signature(own + keywords)  # type: ignore[attr-defined]

    def __init__(self, **values: Any) -> None:
        super().__init__()
        for name, param in self.settings().items():
            self._defaultParamMap[self.getParam(name)] = param.default
        self._set(**values)

    @classmethod
    def settings(cls) -> dict[str, Setting[Any]]:
        """The class's Params by name, its own first."""
        names = dict.fromkeys(name for base in cls.__mro__ for name in vars(base))
        members = {name: inspect.getattr_static(cls, name) for name in names}
        return {name: value for name, value in members.items() if isinstance(value, Setting)}

    def setParams(self, **values: Any) -> Self:
        """Set several Params by keyword."""
        return self._set(**values)

    def _set(self, **values: Any) -> Self:
        # Spark's own version lets None past the check, and sets any attribute that exists.
        for name, value in values.items():
            if not isinstance(param := vars(self).get(name), Setting):
                close = difflib.get_close_matches(name, self.settings(), 1)
                hint = f"Did you mean {close[0]}?" if close else "explainParams() lists them."
                raise KindError(f"{type(self).__name__} has no Param {name!r}. {hint}")
            self._paramMap[param] = param.typeConverter(value)
        return self

    def _values(self) -> dict[str, Any]:
        return {param.name: value for param, value in self.extractParamMap().items()}


# A check returns the clean value, or raises with what it wanted.


def whole(least: int, most: int = 2**31 - 1) -> Check:
    def check(value: Any) -> int:
        wanted = f"a whole number from {least} to {most}"
        if isinstance(value, bool) or not isinstance(value, numbers.Real) or value % 1 != 0:
            raise TypeError(wanted)
        if not least <= int(value) <= most:  # type: ignore[call-overload]
            raise ValueError(wanted)
        return int(value)  # type: ignore[call-overload]

    return check


def number(least: float = -math.inf, most: float = math.inf, *, above: bool = False) -> Check:
    """A finite number from `least` (or, with `above`, over it) to `most`."""
    wanted = "a finite number"
    if least > -math.inf:
        wanted += f" above {least:g}" if above else f" of at least {least:g}"
    if most < math.inf:
        wanted += f", at most {most:g}"

    def check(value: Any) -> float:
        if isinstance(value, bool) or not isinstance(value, numbers.Real):
            raise TypeError(wanted)
        clean = float(value)
        if not (math.isfinite(clean) and least <= clean <= most) or (above and clean == least):
            raise ValueError(wanted)
        return clean

    return check


def one_of(*choices: str) -> Check:
    def check(value: Any) -> str:
        if value not in choices:
            raise ValueError("one of " + ", ".join(choices))
        return str(value)

    return check


def flag(value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError("True or False")
    return bool(value)


def column_name(value: Any) -> str:
    if not isinstance(value, str) or not value:
        raise TypeError("a column name")
    return str(value)


def optional(check: Check) -> Check:
    """Allow None for a Param whose default is something else."""
    return lambda value: None if value is None else check(value)


def checked(name: str, value: Any, check: Check) -> Any:
    """Apply a Param's kind of check to a function's argument."""
    argument: Setting[Any] = Setting("", check, default=...)
    argument.name = name
    return argument.typeConverter(value)
