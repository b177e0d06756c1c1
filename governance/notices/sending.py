from collections.abc import Callable

CHORES: list[tuple[float, Callable[[], object]]] = []
