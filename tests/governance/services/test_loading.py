import pytest
from django.db import DatabaseError, connection

from governance.models import AuditEvent, PolicyNode, Release
from governance.services import publishing
from secondkey_common.problems import InvalidFile
from tests.support import world


@pytest.fixture
def write(tmp_path):
    def write(name="a.yaml", **targets):
        lines = [f"- {{name: {policy}, target: {target}}}\n" for policy, target in targets.items()]
        (tmp_path / name).write_text("".join(lines))
        return tmp_path / name

    return write


def active():
    policies = publishing.active_content()["policy"]
    return {name: policy["target"][0] for name, policy in policies.items() if len(name) == 1}


def test_a_change_holds_from_the_next_call(write):
    agent = world.add_agent()
    assert agent.decide("read", path="/srv/vault")["verdict"] == "allow"
    assert [str(c) for c in world.load(write(a="vault")).changes] == ['added policy "a"']
    assert agent.decide("read", path="/srv/vault")["verdict"] == "ask"
    assert world.load(write(a="vault")).release is None


def test_only_prune_removes_and_only_from_that_file(write):
    world.load(write(a="x", b="y"), write("other.yaml", c="z"))
    assert "--prune" in world.load(write(a="w")).notes[0]
    assert active() == {"a": "w", "b": "y", "c": "z"}
    world.load(write(a="w"), prune=True)
    assert active() == {"a": "w", "c": "z"}


def test_another_files_policy_is_not_replaced(write):
    world.load(write(a="x"))
    with pytest.raises(InvalidFile, match=r"came from .*a\.yaml"):
        world.load(write("other.yaml", a="y"))


def test_a_link_with_a_new_target_is_the_same_file(write, tmp_path):
    (mounted := tmp_path / "mounted.yaml").symlink_to(write("v1.yaml", a="x", b="y"))
    world.load(mounted)
    mounted.unlink()
    mounted.symlink_to(write("v2.yaml", a="z"))
    world.load(mounted, prune=True)
    assert active() == {"a": "z"}


def test_forget_takes_either_name_of_a_project_and_no_other(claims):
    with pytest.raises(InvalidFile, match="nothing came from this path"):
        world.load(claims.with_name("clams"), forget=True)
    world.load(claims / "ontologiq.yml", forget=True)
    assert publishing.active_content()["ontology"] == {}


@pytest.mark.parametrize("edit", ["change", "delete"])
def test_a_console_edit_is_never_silently_discarded(write, edit):
    world.load(write(a="x"))
    row = PolicyNode.objects.filter(name="a")
    row.update(target=["edited"]) if edit == "change" else row.delete()
    draft = publishing.draft_content()

    assert "Kept the console's edit" in world.load(write(a="x")).notes[0]
    with pytest.raises(InvalidFile, match="edited in the console"):
        world.load(write(a="y"))
    assert publishing.draft_content() == draft

    world.load(write(a="y"), overwrite=True)
    assert active() == {"a": "y"}


def test_load_does_not_publish_someone_elses_draft(write):
    PolicyNode.objects.create(name="d", target=["unfinished"])
    world.load(write(a="x"))
    assert active() == {"a": "x"}


def test_with_a_second_person_required_load_makes_a_draft(write, configure):
    configure(PUBLISH_NEEDS_SECOND_PERSON=True)
    world.load(write(a="x"))
    assert (active(), PolicyNode.objects.filter(name="a").count()) == ({}, 1)


def test_one_broken_file_stops_the_whole_load(claims, write):
    before = Release.objects.count(), publishing.draft_content()
    (claims / "objects/claim.yml").write_text("object: claim\nidentiti: [x]\n")
    with pytest.raises(InvalidFile, match=r"claim\.yml:2:1.*identiti"):
        world.load(write(a="x"), claims)
    assert (Release.objects.count(), publishing.draft_content()) == before


def test_what_does_not_compile_is_never_published(tmp_path):
    (tmp_path / "classes.ttl").write_text("this is not Turtle")
    with pytest.raises(InvalidFile, match=r"classes\.ttl"):
        world.load(tmp_path / "classes.ttl")
    assert (Release.objects.count(), publishing.draft_content()["class file"]) == (1, {})


@pytest.mark.parametrize("model", [AuditEvent, Release])
def test_audit_rows_and_releases_cannot_be_changed(model):
    table, before = model._meta.db_table, list(model.objects.values())
    wipe = (
        f"REPLACE INTO {table} SELECT * FROM {table}"
        if connection.vendor == "sqlite"
        else f"TRUNCATE {table} CASCADE"
    )
    for sql in (f"UPDATE {table} SET id = id + 100", f"DELETE FROM {table}", wipe):
        with pytest.raises(DatabaseError, match="append-only"), connection.cursor() as cursor:
            cursor.execute(sql)
    assert list(model.objects.values()) == before != []
