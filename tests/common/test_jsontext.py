import pytest

from secondkey_common import jsontext


def test_numbers_survive_a_round_trip_digit_for_digit():
    text = b'{"a":500.010,"b":0.1000000000000000000000000000000001,"c":123456789012345678901234567}'
    assert jsontext.dumps(jsontext.loads(text)) == text
    assert jsontext.dumps(jsontext.loads_own(text)) == text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b'{"a": 1, "a": 2}', "appears twice"),
        (b"[NaN]", "out of range"),
        (b"[1e999999999999999999999]", "out of range"),
        (b'["\\ud800"]', "UTF-8"),
        (b'["\xff"]', "UTF-8"),
        (b'{"a": }', "line 1 column 7"),
        pytest.param(b"[" * 65 + b"]" * 65, "nested", id="just too deep"),
        pytest.param(b"[" * 100_000, "nested", id="far too deep"),
    ],
)
def test_doubtful_text_is_refused(text, cause):
    with pytest.raises(jsontext.InvalidJSON, match=cause):
        jsontext.loads(text)
