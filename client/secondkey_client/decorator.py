"""`@guard`, for any function."""

import functools
import inspect
from collections.abc import AsyncIterator, Callable, Collection, Generator, Iterator
from contextlib import aclosing, suppress
from typing import Any, TypeVar, cast, get_args, get_origin, overload

from secondkey_client.arguments import private_copy, shown
from secondkey_client.errors import BadArguments
from secondkey_client.gate import Gate, denying

F = TypeVar("F", bound=Callable[..., Any])


@overload
def guard(
    function: F, /, *, name: str = "", gate: Gate | None = None, ignore: Collection[str] = ()
) -> F: ...
@overload
def guard(
    *, name: str = "", gate: Gate | None = None, ignore: Collection[str] = ()
) -> Callable[[F], F]: ...
def guard(
    function: F | None = None,
    /,
    *,
    name: str = "",
    gate: Gate | None = None,
    ignore: Collection[str] = (),
) -> F | Callable[[F], F]:
    """Run the function only with the gateway's leave; otherwise raise `Denied` or `Pending`.

    The function receives copies of its arguments, taken before the gateway is asked. Parameters
    in `ignore`, and a method's `self` or `cls`, are neither copied nor reviewed.
    """
    if function is None:
        return lambda function: guard(function, name=name, gate=gate, ignore=ignore)
    # A partial would hide the arguments that it holds from the review.
    if isinstance(function, str | staticmethod | classmethod | functools.partial):
        raise TypeError(
            f"guard takes a function, not a {type(function).__name__}: "
            "put @guard directly above the def, and give a tool's name as name=."
        )
    wrapper = _wrapper(
        function, name or function.__name__, gate or Gate(), _Binder(function, ignore)
    )
    return cast(F, functools.wraps(function)(wrapper))


def _wrapper(
    function: Callable[..., Any], tool: str, gate: Gate, bind: "_Binder"
) -> Callable[..., Any]:
    def plain(*args: Any, **kwargs: Any) -> Any:
        bound, reviewed = bind(args, kwargs)
        with gate.check(tool, reviewed):
            return function(*bound.args, **bound.kwargs)

    def generator(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        bound, reviewed = bind(args, kwargs)
        with gate.check(tool, reviewed):
            return (yield from function(*bound.args, **bound.kwargs))

    async def coroutine(*args: Any, **kwargs: Any) -> Any:
        bound, reviewed = bind(args, kwargs)
        async with await gate.acheck(tool, reviewed):
            return await function(*bound.args, **bound.kwargs)

    async def async_generator(*args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        bound, reviewed = bind(args, kwargs)
        permit = await gate.acheck(tool, reviewed)
        async with permit, aclosing(function(*bound.args, **bound.kwargs)) as items:
            async for item in items:
                yield item

    if inspect.iscoroutinefunction(function):
        return coroutine
    if inspect.isasyncgenfunction(function):
        return async_generator
    return generator if inspect.isgeneratorfunction(function) else plain


class _Binder:
    def __init__(self, function: Callable[..., Any], ignore: Collection[str]) -> None:
        self.function, self.signature = function, inspect.signature(function)
        names = list(self.signature.parameters)
        if unknown := set(ignore) - set(names):
            raise TypeError(f"ignore names {min(unknown)!r}, which is not a parameter")
        self.ignored = {*ignore, *({"self", "cls"} & set(names[:1]))}

    @functools.cached_property
    def declared(self) -> dict[str, tuple[type, ...]]:
        """Read at the first call, when the names in postponed annotations exist."""
        scope = getattr(inspect.unwrap(self.function), "__globals__", {})
        declared = {}
        for name, parameter in self.signature.parameters.items():
            annotation = parameter.annotation
            if isinstance(annotation, str):
                # One by one: a name imported only for type checkers must not spoil the rest.
                with suppress(Exception):
                    annotation = eval(annotation, scope)
            declared[name] = tuple(_classes(annotation))
        return declared

    def __call__(
        self, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[inspect.BoundArguments, dict[str, Any]]:
        """The arguments to run with, and the same as they are to be reviewed."""
        bound = self.signature.bind(*args, **kwargs)
        bound.apply_defaults()
        reviewed: dict[str, Any] = {}
        with denying():
            for name in [name for name in bound.arguments if name not in self.ignored]:
                bound.arguments[name] = private_copy(bound.arguments[name])
                value = shown(bound.arguments[name], self.declared[name])
                spread = self.signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD
                members = value if spread else {name: value}
                if twice := members.keys() & reviewed.keys():
                    raise BadArguments(f"Two arguments are called {min(twice)}.")
                reviewed |= members
        return bound, reviewed


def _classes(annotation: Any) -> Iterator[type]:
    kind = get_origin(annotation) or annotation
    if isinstance(kind, type) and kind not in (object, Any):
        # Protocols and TypedDicts refuse isinstance.
        with suppress(TypeError):
            isinstance(None, kind)
            yield kind
    for inner in get_args(annotation):
        yield from _classes(inner)
