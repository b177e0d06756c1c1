import stat
from decimal import Decimal
from importlib.metadata import version
from io import StringIO

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command

from governance.models import Agent
from governance.services import rights
from tests.support import world
from tests.support.processes import secondkey


def run(*arguments):
    call_command(*map(str, arguments), stdout=(out := StringIO()))
    return out.getvalue()


def test_the_first_command_makes_a_private_home(tmp_path):
    env = {"SECONDKEY_HOME": str(tmp_path / "home"), "SECONDKEY_DATABASE_URL": ""}
    result = secondkey("agent", "add", "first", env=env)
    assert (result.stderr, len(result.stdout.split())) == ("", 1)
    assert stat.S_IMODE((tmp_path / "home").stat().st_mode) == 0o700
    assert secondkey("webhook-secret", env=env).stdout.startswith("whsec_")


def test_a_shared_folder_is_not_made_a_home(tmp_path):
    tmp_path.chmod(0o1777)
    result = secondkey("webhook-secret", env={"SECONDKEY_HOME": str(tmp_path)})
    assert "is a shared folder" in result.stderr
    assert stat.S_IMODE(tmp_path.stat().st_mode) == 0o1777


@pytest.mark.parametrize("command", [["migrate"], ["audit", "verify"]])
def test_a_broken_store_is_named(tmp_path, command):
    (tmp_path / "secondkey.db").write_text("This is not SQLite. " * 10)
    env = {"SECONDKEY_HOME": str(tmp_path), "SECONDKEY_DATABASE_URL": ""}
    result = secondkey(*command, env=env)
    assert result.returncode == 1
    assert result.stderr == "secondkey: The database cannot be used: file is not a database\n"


def test_version_and_help_are_secondkeys_own():
    assert secondkey("--version").stdout.strip() == version("secondkey")
    for command in ("decide", "webhook-secret"):
        assert secondkey("help", command).stdout.startswith("usage:")


def test_agent_add_prints_a_token_and_stores_its_hash(claims):
    options = [f"--attribute={pair}" for pair in ("region=north", "cap=50.5", "code=007", "a=[1]")]
    token = run("agent", "add", "bot", "--role", "supervisor", *options).strip()
    stored = Agent.objects.values().get()
    assert stored["attributes"] == {
        "region": "north",
        "cap": Decimal("50.5"),
        "code": "007",
        "a": "[1]",
    }
    assert token not in str(stored)
    assert world.AgentClient(token).call("get_claim", claim_id=501).status_code == 200


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["new", "--role", "intern"], "not declared; use: adjuster, finance, supervisor"),
        (["new", "--owner", "nobody"], 'no user "nobody"'),
        (["new", "--attribute", "north"], "KEY=VALUE"),
        (["new", "--attribute", "region=\udcff"], "printable text"),
        (["Taken"], "already an agent"),
        (["taken "], "inner spaces"),
    ],
)
def test_agent_add_refuses(claims, arguments, cause):
    world.add_agent(name="taken")
    with pytest.raises(CommandError, match=cause):
        run("agent", "add", *arguments)
    assert Agent.objects.count() == 1


def test_reviewer_add_grants_one_queue(monkeypatch):
    monkeypatch.setenv("SECONDKEY_PASSWORD", world.PASSWORD)
    run("reviewer", "add", "ada", "--queue", "payouts", "--policy-editor")
    ada = User.objects.get(username="ada")
    assert [queue.name for queue in rights.granted_queues(ada, rights.APPROVE)] == ["payouts"]
    assert ada.has_perm("governance.publish_release")
    assert ada.check_password(world.PASSWORD)
    with pytest.raises(CommandError, match="already exists"):
        run("reviewer", "add", "ada")


def test_load_prints_the_difference(tmp_path):
    (path := tmp_path / "p.yaml").write_text("name: Vault\ntarget: vault\n")
    run("load", path)
    path.write_text("name: Vault\ntarget: vault\neffect: deny\n")
    assert run("load", path).splitlines() == [
        'changed policy "Vault"',
        '  effect: "ask" -> "deny"',
        "Published release 3.",
    ]


def test_the_models_have_their_migrations():
    assert "No changes" in run("makemigrations", "--check", "--dry-run")
