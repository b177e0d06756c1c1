import pytest

from governance.upstreams import config
from governance.upstreams.credentials import Filled, Unreachable
from secondkey_common.problems import InvalidFile


def load(tmp_path, text):
    (tmp_path / "servers.yaml").write_text(text)
    return config.load(tmp_path / "servers.yaml")


def test_a_desktop_clients_file_is_read_as_it_is(tmp_path):
    servers = load(
        tmp_path,
        '{\n\t"globalShortcut": "",\n\t"mcpServers": {\n'
        '\t\t"files": {"command": "npx", "args": ["-y", 1], "autoApprove": []},\n'
        '\t\t"old": {"command": "x", "disabled": true},\n'
        '\t\t"far": {"type": "http", "url": "https://mcp.example.test/mcp"}\n\t}\n}',
    )
    assert list(servers) == ["files", "far"]
    assert servers["files"].args == ("-y", "1")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", '"servers" or "mcpServers"'),
        ("servers: [a]", '"servers" or "mcpServers"'),
        ("servers: {a__b: {command: x}}", "cannot be part of a tool's name"),
        ("servers: {a: {command: x}, A: {command: x}}", "only in case"),
        ("servers: {a: {command: x, url: y}}", 'either "command" or "url"'),
        ("servers: {a: {command: }}", "is empty"),
        ("servers:\n  a:\n    command: x\n    readonly: []", ':4:5: .*\n.*write "read_only"'),
        ("servers: {a: {url: x, type: sse}}", 'the only type is "http"'),
        ("servers: {a: {command: x, args: -y}}", "must be a list"),
        ("servers: {a: {command: x, env: [A=1]}}", "must be a mapping"),
        ("servers: {a: {command: x, disabled: no}}", "true or false"),
    ],
)
def test_a_fault_is_named(tmp_path, text, words):
    with pytest.raises(InvalidFile, match=words):
        load(tmp_path, text)


def test_a_variable_is_hidden_unless_it_is_part_of_a_path(tmp_path, monkeypatch):
    monkeypatch.setenv("WHO", tmp_path.name)
    monkeypatch.setenv("LOGIN", "a-long-credential")
    args = f"['{tmp_path.parent}/${{WHO}}', '--login=${{LOGIN}}']"
    filled = Filled(load(tmp_path, f"servers: {{a: {{command: x, args: {args}}}}}")["a"])
    path, login = filled.scrub(filled.args)
    assert path == str(tmp_path)
    assert "credential" not in login


@pytest.mark.parametrize("url", ["http://mcp.example.test/", "https://a:b@mcp.example.test/", "x"])
def test_credentials_never_travel_in_the_clear(tmp_path, url):
    with pytest.raises(Unreachable, match="must be https"):
        Filled(load(tmp_path, f"servers: {{a: {{url: '{url}'}}}}")["a"])
