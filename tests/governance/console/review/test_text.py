import html
import random
import re

import pytest

from governance.admin.review.text import MAX_LABELS, visible


def as_read(markup):
    labelled = re.sub(r'<span class="sk-(?:odd|twin)"[^>]*>(.*?)</span>', r"[\1]", markup)
    return html.unescape(re.sub(r"<[^>]*>", "", labelled))


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("<b>&amp;", "<b>&amp;"),
        ("ls \u202etxt.sh", "ls [U+202E]txt.sh"),
        ("r\u200bm", "r[U+200B]m"),
        ("a\rb\0\x1b[2K", "a[U+000D]b[U+0000][U+001B][2K"),
        ("a\u00a0b\u3164\ufe0f\U000e0041", "a[U+00A0]b[U+3164][U+FE0F][U+E0041]"),
        ("\u200b" * 5000, "[U+200B x5,000]"),
        ("p\u0430y", "p\u0430[U+0430]y"),
        ("\u0440\u0430\u0443", "\u0440[U+0440]\u0430[U+0430]\u0443[U+0443]"),
        ("\uff52m a\u2215b", "\uff52[U+FF52]m a\u2215[U+2215]b"),
        ("cafe\u0301", "cafe[U+0301]"),
        ("café Müller Привет 東京 €5", "café Müller Привет 東京 €5"),
        ("ls" + " " * 500 + "; rm x", "ls[500 spaces]; rm x"),
        ("ls" + "\n" * 9 + "rm x", "ls[9 line breaks]\nrm x"),
    ],
)
def test_odd_characters_are_labelled_and_plain_ones_left(text, read):
    assert as_read(visible(text)) == read


def test_right_to_left_words_cannot_reorder_their_neighbours():
    assert "mv <bdi>\u05d0\u05d1</bdi> 1 &gt; <bdi>\u05d2</bdi>" in visible(
        "mv \u05d0\u05d1 1 > \u05d2"
    )


def test_a_flood_of_odd_characters_is_all_shown_in_bounded_space():
    markup = visible("a\u200b" * 50_000)
    assert markup.count("U+200B") == 50_000
    assert markup.count("<span") == MAX_LABELS


def test_only_a_real_secret_gets_the_secrets_style():
    assert "sk-secret" in visible("token=Tr0ub4dor")
    assert "sk-secret" not in visible("token=\u2039hidden\u203a")
    assert as_read(visible(True, "rotate_secret")) == "true"


def test_a_value_that_a_policy_singles_out_is_not_masked():
    assert "<mark>Tr0ub4dor</mark>" in visible("go token=Tr0ub4dor", marked=[(9, 18)])
    assert "Tr0ub4dor" not in visible("go token=Tr0ub4dor", marked=[(0, 18)])


@pytest.mark.parametrize("seed", range(5))
def test_nothing_is_dropped_whatever_is_marked(seed):
    rng = random.Random(seed)
    for _ in range(200):
        text = "".join(rng.choices("ab <>&\"'\n\u0430\u05d0é\u2039;", k=rng.randrange(20)))
        spans = [sorted(rng.choices(range(25), k=2)) for _ in range(3)]
        assert re.sub(r"\[U\+\w+\]", "", as_read(visible(text, marked=spans))) == text
