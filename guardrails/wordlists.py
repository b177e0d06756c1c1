"""Short ways to write the word lists that the readers are driven by."""


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def each_means(words: str, meaning: str) -> dict[str, str]:
    return dict.fromkeys(words.split(), meaning)
