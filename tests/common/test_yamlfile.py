import json
from decimal import Decimal

import pytest

from secondkey_common import yamlfile
from secondkey_common.problems import InvalidFile


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("TRUE", True),
        ("no", "no"),
        ("'true'", "true"),
        ("0007", "0007"),
        ("5432", 5432),
        ("0.10", Decimal("0.10")),
        ("2021-02-01", "2021-02-01"),
        ("", None),
    ],
)
def test_scalars(written, value):
    read = yamlfile.load(f"key: {written}", "f.yml")["key"]
    assert (read, type(read)) == (value, type(value))


def test_merged_keys_yield_to_written_ones_and_keep_their_place():
    document = yamlfile.load("a: &a {x: 1, y: 2}\nb:\n  <<: *a\n  y: 3\n", "f.yml")
    assert document["b"] == {"x": 1, "y": 3}
    assert yamlfile.place_of(document["b"], "y") == (4, 3)
    assert yamlfile.place_of(document["b"], "x") == (1, 8)


ALIAS_BOMB = "a0: &a0 [x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\na: 2", 'f.yml:2:1: "a" is repeated from line 1'),
        ("a: 1\n---\nb: 2", "f.yml:2:1: a second YAML document"),
        ("a:\n\t- b", "f.yml:2:1: not valid YAML"),
        ("a: 1\nb: \x00", "f.yml:2:1: not valid YAML"),
        ("a: !!python/name:os.system", "not supported"),
        pytest.param("[" * 1000, "nested more than", id="deep"),
        pytest.param(ALIAS_BOMB, "aliases expand", id="alias bomb"),
    ],
)
def test_refusals_name_the_place_and_cause(text, message):
    with pytest.raises(InvalidFile, match=message):
        yamlfile.load(text, "f.yml")


def test_a_windows_file_reads_like_a_clean_one(tmp_path):
    path = tmp_path / "f.yml"
    path.write_bytes(b"\xef\xbb\xbfa: |\r\n  b\r\n")
    assert yamlfile.load(yamlfile.read_text(path), "f.yml") == {"a": "b\n"}


@pytest.mark.parametrize("indent", [None, "\t"])
@pytest.mark.parametrize(
    "value", [{"a": ["\N{KEY}", {"\N{KEY}": 1}]}, {"k" * 2000: None}, ["\\ud83d\\udd11", "\x7f"]]
)
def test_valid_json_loads(value, indent):
    assert yamlfile.load(json.dumps(value, indent=indent), "f.json") == value


def test_half_a_surrogate_pair_is_refused():
    with pytest.raises(InvalidFile, match=r"f\.json:1:"):
        yamlfile.load(json.dumps(["\ud83d"]), "f.json")
