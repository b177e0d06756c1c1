"""Which of many words occur in a text, at a cost set by the text and not by the words."""

from functools import cache
from typing import Generic, TypeVar

T = TypeVar("T")
Places = tuple[tuple[int, int], ...]  # Of a piece: its offset in a word, and that word's length.

_SCANNED = 8  # The first few words are quicker to try than to look up.
# By a word's length: the size of the pieces that it is filed under, and how many there are.
# A word filed under its first three pieces is met by looking at every third piece of a text.
_FILING = ((0, 1), (1, 1), (2, 1), (3, 1), (3, 1), (5, 1), (5, 1), (5, 1), (6, 3))


@cache
def _place(offset: int, length: int) -> Places:
    return ((offset, length),)


class Substrings(Generic[T]):
    def __init__(self) -> None:
        self.values: dict[str, list[T]] = {}
        self._scanned: list[str] = []
        self._pieces: dict[tuple[int, int], dict[str, Places]] = {}
        # A miss in a large dict visits other keys, far apart in memory; in a set it does not.
        self._any_piece: set[str] = set()

    def add(self, word: str, value: T) -> None:
        if word not in self.values:
            self._file(word)
        self.values.setdefault(word, []).append(value)

    def _file(self, word: str) -> None:
        if len(self._scanned) < _SCANNED:
            self._scanned.append(word)
            return
        size, stride = filing = _FILING[min(len(word), 8)]
        pieces = self._pieces.setdefault(filing, {})
        for offset in range(stride):
            piece = word[offset : offset + size]
            self._any_piece.add(piece)
            places = pieces.get(piece, ())
            if (offset, len(word)) not in places:
                pieces[piece] = places + _place(offset, len(word))

    def count(self, word: str) -> int:
        return len(self.values.get(word, ()))

    def find(self, text: str) -> list[T]:
        values = self.values
        found: list[T] = []
        for word in self._scanned:
            if word in text:
                found += values[word]
        if not self._pieces:
            return found
        words = {
            text[start - offset : start - offset + length]: None
            for (size, stride), pieces in self._pieces.items()
            for start in range(0, len(text) - size + 1, stride)
            if text[start : start + size] in self._any_piece
            for offset, length in pieces.get(text[start : start + size], ())
        }
        for word in words:
            if word in values and word not in self._scanned:
                found += values[word]
        return found
