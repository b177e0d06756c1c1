"""Which of many words occur in a text, at a cost set by the text and not by the words."""

from typing import Generic, TypeVar

T = TypeVar("T")

_SCANNED = 24  # So few words are quicker to try than to look up.
_HEAD_SIZES = (0, 1, 2, 3, 3, 5)


class Substrings(Generic[T]):
    def __init__(self) -> None:
        self.values: dict[str, list[T]] = {}
        # The lengths of the words that start with each head, for each size of head.
        self._heads: dict[int, dict[str, tuple[int, ...]]] = {}

    def add(self, word: str, value: T) -> None:
        self.values.setdefault(word, []).append(value)
        size = _HEAD_SIZES[min(len(word), 5)]
        heads = self._heads.setdefault(size, {})
        lengths = heads.get(word[:size], ())
        if len(word) not in lengths:
            heads[word[:size]] = (*lengths, len(word))

    def count(self, word: str) -> int:
        return len(self.values.get(word, ()))

    def find(self, text: str) -> list[T]:
        values = self.values
        found: list[T] = []
        if len(values) <= _SCANNED:
            for word in values:
                if word in text:
                    found += values[word]
            return found
        words = {
            text[start : start + length]: None
            for size, heads in self._heads.items()
            for start in range(len(text) - size + 1)
            for length in heads.get(text[start : start + size], ())
        }
        return [value for word in words if word in values for value in values[word]]
