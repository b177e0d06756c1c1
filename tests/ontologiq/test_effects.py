"""Building a webhook's request, and finding a handler. Nothing is sent."""

import sys

import pytest

from ontologiq import Handler, ToolError, UnsetVariable, Webhook, check_folder
from secondkey_common.problems import InvalidFile
from tests.ontologiq.projects import action, sources, thing, write


@pytest.mark.parametrize(
    ("url", "key", "expected"),
    [
        ("{{ env.BASE }}/a/{id}", "B/1 é?#", "https://x.test/s3cret/a/B%2F1%20%C3%A9%3F%23"),
        ("{{env.BASE}}?id={id}", "..", "https://x.test/s3cret?id=.."),
        ("https://x.test/{id}", "{{ env.BASE }}", "https://x.test/%7B%7B%20env.BASE%20%7D%7D"),
        ("http://127.0.0.1:81/{id}", "1.5", "http://127.0.0.1:81/1.5"),
        ("http://[::1]/{id}", "...", "http://[::1]/..."),
        ("http://LOCALHOST/{id}", "1", "http://LOCALHOST/1"),
    ],
)
def test_url(url, key, expected):
    assert Webhook(url).resolve({"id": key}, {"BASE": "https://x.test/s3cret\n"}) == (expected, {})


REFUSED = {
    "plain http": ("http://s3cret.test/", "1"),
    "a host that starts like loopback": ("http://127.0.0.1.s3cret.test/", "1"),
    "a backslash before loopback": ("http://s3cret.test\\@127.0.0.1/", "1"),
    "credentials": ("https://me:s3cret@x.test/", "1"),
    "another scheme": ("file:///s3cret", "1"),
    "no scheme": ("s3cret.test/a", "1"),
    "a bad port": ("https://x.test:s3cret/", "1"),
    "a line break": ("https://x.test/a\r\ns3cret", "1"),
    "a key in the host": ("https://s3cret.test{id}", ".evil.test"),
    "a key in the port": ("https://s3cret.test:{id}/", "81"),
    "a dot segment": ("https://s3cret.test/a/{id}/b", ".."),
    "a dot segment inside a key": ("https://s3cret.test/a/{id}/b", "x/../y"),
    "a dot segment made of two parts": ("https://s3cret.test/a/.{id}/b", "."),
}


@pytest.mark.parametrize(("url", "key"), REFUSED.values(), ids=REFUSED)
def test_url_is_refused_without_being_shown(url, key):
    start, brace, rest = url.partition("{")
    with pytest.raises(ToolError) as caught:
        Webhook("{{ env.BASE }}" + brace + rest).resolve({"id": key}, {"BASE": start})
    assert caught.value.code == "effect_misconfigured"
    assert "s3cret" not in str(caught.value)


@pytest.mark.parametrize("environ", [{}, {"BASE": ""}])
def test_an_unset_variable_is_named_and_can_be_retried(environ):
    with pytest.raises(UnsetVariable, match="BASE"):
        Webhook("{{ env.BASE }}/a").resolve({}, environ)


def test_headers_take_their_secrets_from_the_environment():
    webhook = Webhook("https://x.test", {"Authorization": "Bearer {{ env.KEY }}"})
    assert webhook.resolve({}, {"KEY": "k"})[1] == {"Authorization": "Bearer k"}
    with pytest.raises(ToolError) as caught:
        webhook.resolve({}, {"KEY": "s3cret\r\nHost: y"})
    assert "s3cret" not in str(caught.value)


@pytest.mark.parametrize("name", ["content-type", "Idempotency-Key", "Host", "Webhook-Signature"])
def test_our_own_headers_cannot_be_replaced(name):
    with pytest.raises(ToolError, match="may not set"):
        Webhook("https://x.test", {name: "x"}).resolve({}, {})


@pytest.fixture
def own_path(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))


def test_a_handler_is_imported_from_its_own_project_folder(tmp_path, own_path):
    for name in ("one", "two", "one"):
        files = {"jobs/run.py": "from jobs.word import WORD\ndef go(body): return WORD, body"}
        folder = write(tmp_path / name, files | {"jobs/word.py": f"WORD = {name!r}"})
        assert Handler("jobs.run:go").load(folder)({}) == (name, {})


@pytest.mark.parametrize("module", ["absent:go", "raises:go", "exits:go", "plain:go", "json:go"])
def test_a_handler_that_cannot_load_is_misconfigured(tmp_path, own_path, module):
    files = {"raises.py": "raise OSError('s3cret')", "exits.py": "raise SystemExit"}
    write(tmp_path, files | {"plain.py": "go = 1", "json.py": "def go(body): pass"})
    with pytest.raises(ToolError) as caught:
        Handler(module).load(tmp_path)
    assert caught.value.code == "effect_misconfigured"
    assert "s3cret" not in str(caught.value)


def test_validate_finds_a_handler_without_running_it(tmp_path):
    def check(module):
        obj = thing(actions=[action(effect={"type": "handler", "module": module})])
        code = {"tasks/__init__.py": "1 / 0", "tasks/deep/run.py": "1 / 0\ndef go(body): pass"}
        return str(check_folder(write(tmp_path, sources(obj) | code)).warnings)

    assert "was not found" not in check("tasks.deep.run:go")
    assert "was not found" in check("tasks.deep.walk:go")
    with pytest.raises(InvalidFile, match='has no "goo"'):
        check("tasks.deep.run:goo")
