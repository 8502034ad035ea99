"""Functions that are written in C, whose calls no tracer sees."""

from .journal import TYPE_CHECKING, quietly
from .stack import getframe

if TYPE_CHECKING:
    from typing import Any


class Native:
    """Stands for a function or method that is written in C, and passes for it."""

    def __init__(self, function: "Any", before: "Any", after: "Any" = None) -> None:
        self.__wrapped__, self._before, self._after, self.__doc__ = function, before, after, function.__doc__

    def __getattr__(self, name: str) -> "Any":
        return getattr(self.__wrapped__, name)

    def __repr__(self) -> str:
        return repr(self.__wrapped__)

    def __reduce__(self) -> "Any":
        return self.__wrapped__.__name__

    def __get__(self, this: object, kind: "type | None" = None) -> "Any":
        is_method = type(self.__wrapped__).__name__ == "method_descriptor"
        return (
            Native(self.__wrapped__.__get__(this, kind), self._before, self._after)
            if is_method and this is not None
            else self
        )

    def __call__(self, *args: object, **named: object) -> "Any":
        if self._before:
            quietly(self._before, getframe().f_back, args)
        try:
            result = self.__wrapped__(*args, **named)
        except BaseException as error:
            error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
            raise
        if self._after:
            quietly(self._after, getframe().f_back, self.__wrapped__, args, result)
        return result
