"""Which proposal each paused call waits on, for frameworks that do not carry it themselves."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, TypeVar

MAX_REMEMBERED = 10_000

T = TypeVar("T")


class Recent(Generic[T]):
    """Forgetting is safe: the call is then put to the gateway as a new one."""

    def __init__(self) -> None:
        self._items: OrderedDict[Hashable, T] = OrderedDict()
        self._lock = threading.Lock()

    def put(self, key: Hashable, value: T) -> None:
        with self._lock:
            self._items[key] = value
            self._items.move_to_end(key)
            if len(self._items) > MAX_REMEMBERED:
                self._items.popitem(last=False)

    def get(self, key: Hashable) -> T | None:
        return self._items.get(key)

    def pop(self, key: Hashable) -> T | None:
        with self._lock:
            return self._items.pop(key, None)
