import pytest
import yaml
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from governance.digests import digest_of
from governance.models import AuditEvent, ClassFile, PolicyNode, Proposal, Queue, Release, Role
from governance.services import access, drafting, publishing, rights, setup
from tests.support import world
from tests.support.processes import ROOT

CLASSES = (
    '@prefix : <urn:corp:> .\n@prefix sk: <urn:secondkey:> .\n:Health sk:path "/srv/clinic" .\n'
)


def upload(name, text):
    return SimpleUploadedFile(name, text if isinstance(text, bytes) else text.encode())


def verdict(path):
    return world.add_agent().decide("read_file", path=path)["verdict"]


def test_an_editor_writes_a_policy_publishes_it_and_rolls_back(visit, editor):
    page = visit(editor)
    page.get_by_role("link", name="Policies").click()
    page.get_by_role("link", name="Add a policy").click()
    page.get_by_label("Name", exact=True).fill("Payroll <b>files</b>")
    page.get_by_label("Websites and hosts").check()
    page.get_by_label("Patterns").fill("10.0.0.0/99")
    page.get_by_role("button", name="Save to the draft").click()
    expect(page.locator("#id_target_error")).to_contain_text('"10.0.0.0/99" is not a valid')
    page.get_by_label("Files and folders").check()
    page.get_by_label("Patterns").fill("/srv/payroll\n\n  /srv/bonus ")
    page.get_by_label("Denied").check()
    page.get_by_role("button", name="Save to the draft").click()
    expect(page.get_by_role("row", name="Payroll <b>files</b>")).to_contain_text("Unpublished")
    assert verdict("/srv/bonus/a") == "allow"

    page.get_by_role("link", name="Review and publish").click()
    expect(page.locator("ins").filter(has_text="/srv/")).to_have_text(
        ["/srv/payroll", "/srv/bonus"]
    )
    page.get_by_role("button", name="Publish 1 change").click()
    expect(page.get_by_text("Published release 2")).to_be_visible()
    assert verdict("/srv/bonus/a") == "deny"

    page.get_by_role("link", name="Releases").click()
    page.get_by_role("link", name="Release 1").click()
    page.get_by_role("link", name="Roll back to this release").click()
    page.get_by_role("button", name="Roll back now").click()
    expect(page.get_by_text("Rolled back. Release 3")).to_be_visible()
    assert verdict("/srv/bonus/a") == "allow"
    assert publishing.draft_content() == publishing.active_content()
    acts = AuditEvent.objects.filter(actor="user:editor").exclude(event__startswith="signin")
    assert [row.event for row in acts] == ["release.published"] * 2 + ["draft.edited"]


def test_a_drafter_edits_a_role_and_a_second_person_publishes(visit, drafter, publisher, configure):
    configure(PUBLISH_NEEDS_SECOND_PERSON=True)
    page = visit(drafter)
    page.goto("/admin/governance/role/add/")
    page.get_by_label("Name").fill("analyst")
    page.get_by_label("May call").fill("read_*")
    page.get_by_label("Name").press("Enter")
    page.get_by_role("link", name="Review and publish").click()
    expect(page.get_by_text("someone else must publish")).to_be_visible()

    page = visit(publisher)
    page.goto(f"/admin/governance/role/{Role.objects.get().pk}/change/")
    expect(page.get_by_label("May call")).to_be_disabled()
    page.get_by_role("link", name="Draft").click()
    expect(page.get_by_text("by drafter")).to_be_visible()
    page.get_by_role("button", name="Publish 1 change").click()
    expect(page.get_by_text("Published release")).to_be_visible()
    analyst = world.add_agent("analyst")
    assert [analyst.decide(tool)["verdict"] for tool in ("read_a", "send_a")] == ["allow", "deny"]


def test_a_class_file_from_windows_covers_its_members(visit, editor, console):
    page = visit(editor)
    page.goto("/admin/governance/classfile/add/")
    saved = CLASSES.replace("\n", "\r\n").encode("utf-8-sig")
    page.get_by_label("Upload a file").set_input_files(
        {"name": "corp.ttl", "mimeType": "text/turtle", "buffer": saved}
    )
    page.get_by_role("button", name="Save to the draft").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download corp.ttl").click()
    assert download.value.path().read_bytes() == CLASSES.encode()
    desk = console(editor)
    desk.add_policy("Health", "urn:corp:Health", policy_type="class_restriction")
    desk.publish()
    assert verdict("/srv/clinic/notes") == "ask"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonld", '{"@context": "URL/c", "@id": "urn:a"}'),
        ("a.jsonld", '{"@context": {"@import": "URL/c"}, "@id": "urn:a"}'),
        ("a.ttl", "<urn:a> <http://www.w3.org/2002/07/owl#imports> <URL/c> ."),
        (
            "a.rdf",
            '<!DOCTYPE r SYSTEM "URL/d" [<!ENTITY e SYSTEM "URL/c">]>'
            '<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
            '<r:Description r:about="urn:a"><r:value>&e;</r:value></r:Description></r:RDF>',
        ),
    ],
)
def test_a_class_file_causes_no_fetch(console, editor, receiver, name, text):
    desk = console(editor)
    reply = desk.send("classfile/add/", file=upload(name, text.replace("URL", receiver.url)))
    assert ClassFile.objects.exists() or "never fetched" in reply.text
    assert desk.open("draft/").status_code == 200
    assert not receiver.requests


@pytest.mark.parametrize(
    ("path", "name", "text", "said"),
    [
        ("classfile/add/", "a.ttl", "this is not turtle", "a.ttl, line 1"),
        ("classfile/add/", "a.txt", CLASSES, "a name like classes.ttl"),
        ("classfile/add/", "a.ttl", CLASSES + "# \0", "NUL"),
        ("draft/import/", "a.yaml", "- name: a\n  targt: b\n", "a.yaml, line 2"),
        ("draft/import/", "a.yaml", '- {name: a, target: b, description: "\\0"}', "NUL"),
        ("draft/import/", "a.yaml", f"- {{name: a, target: b, queue: {'q' * 201}}}", "over 200"),
        ("draft/import/", "a.yaml", "- name: é".encode("cp1252"), "not UTF-8"),
    ],
)
def test_a_bad_file_is_explained_and_changes_nothing(console, editor, path, name, text, said):
    assert said in console(editor).send(path, file=upload(name, text)).text
    assert publishing.draft_content() == publishing.active_content()


def test_an_export_loads_again_to_the_same_draft(console, editor, tmp_path):
    awkward = ["1e3", "tRue", "007", "~", "*", "a: b", "é\u2028x", "two\nlines", "no", "<<", "#a"]
    policies = [{"name": text, "target": [text, "1.50"], "description": text} for text in awkward]
    world.load(ROOT / "guardrails/packs/coding-agent.yaml")
    world.load_policies(
        tmp_path,
        *policies,
        {"name": "all", "target": "a", "when": "n > 5", "observe": True, "policy_type": "other"},
        roles={"1e3": {"allow": ["*"]}, "empty": {}},
        tools={"q": {"arguments": {"text": "sql"}, "dialect": "mysql"}},
        programs={"mytool": {"operands": "write"}},
        fallback={"except": ["**/admin.py"]},
    )
    desk, whole = console(editor), publishing.draft_content()
    exported = desk.open("draft/export/").text
    desk.send("draft/import/", file=upload("none.yaml", "policies: []"), replace="on")
    assert not any(publishing.draft_content().values())
    from_windows = exported.replace("\n", "\r\n").encode("utf-8-sig")
    desk.send("draft/import/", file=upload("policies.yaml", from_windows))
    assert publishing.draft_content() == whole
    (tmp_path / "again.yaml").write_text(exported)
    assert not world.load(tmp_path / "again.yaml").changes


def test_a_drafter_imports_observes_and_exports_without_javascript(visit, drafter, tmp_path):
    (tmp_path / "in.yaml").write_text("- {name: Payroll <b>x</b>, target: payroll, effect: deny}")
    page = visit(drafter, java_script_enabled=False)
    page.get_by_role("link", name="Draft").click()
    page.get_by_role("link", name="Import").click()
    page.get_by_label("Policy file").set_input_files(tmp_path / "in.yaml")
    page.get_by_role("button", name="Import to the draft").click()
    expect(page.get_by_text("Changes to the draft: 1.")).to_be_visible()

    page.get_by_role("link", name="Policies").click()
    page.get_by_role("link", name="Payroll").click()
    page.get_by_label("Observe only").press("Space")
    page.get_by_role("button", name="Save to the draft").press("Enter")
    expect(page.get_by_text('Saved "Payroll <b>x</b>"')).to_be_visible()
    expect(page.get_by_role("row", name="Payroll")).to_contain_text("Observe only")

    page.get_by_role("link", name="Review and publish").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Export as YAML").click()
    exported = yaml.safe_load(download.value.path().read_text())["policies"]
    assert [policy["name"] for policy in exported if policy.get("observe")] == ["Payroll <b>x</b>"]


def test_an_edit_made_meanwhile_is_not_overwritten(console, editor):
    desk = console(editor)
    desk.send("role/add/", name="a", allow="x")
    role = Role.objects.get()
    seen, path = digest_of(role.value), f"role/{role.pk}/change/"
    desk.send(path, name="a", allow="y", seen=seen)
    reply = desk.send(path, name="a", allow="typed_with_care", seen=seen)
    assert "Someone changed this role" in reply.text and "typed_with_care" in reply.text
    assert "Someone changed" in desk.send(f"role/{role.pk}/delete/", seen=seen).text
    assert "already a role" in desk.send("role/add/", name="a").text
    assert Role.objects.get().allow == ["y"]


def test_only_what_the_publisher_saw_is_published(console, editor):
    desk = console(editor)
    desk.add_policy("a", "a")
    seen = desk.seen()
    desk.add_policy("b", "b")
    for path in ("draft/publish/", "draft/discard/"):
        assert "The draft changed" in desk.send(path, seen=seen).text
    assert (Release.objects.count(), PolicyNode.objects.count()) == (1, 3)


def test_a_draft_that_cannot_compile_is_never_published(console, editor):
    desk = console(editor)
    desk.add_policy("Health", "corp:Nowhere", policy_type="class_restriction")
    reply = desk.publish()
    assert "cannot be published" in reply.text and "corp:Nowhere" in reply.text
    assert Release.objects.count() == 1
    desk.send("draft/discard/", seen=desk.seen(), only=0)
    assert "The draft is the same as release 1" in desk.open("draft/").text


def test_editing_and_publishing_are_separate_permissions(console, drafter, publisher):
    console(drafter).add_policy("a", "a")
    policy, other = PolicyNode.objects.get(name="a"), console(publisher)
    assert console(drafter).publish().status_code == 403
    assert console(drafter).send("release/1/roll-back/").status_code == 403
    for path in (f"policynode/{policy.pk}/change/", "draft/import/", "draft/discard/"):
        assert other.send(path).status_code == 403
    assert Release.objects.count() == 1


class TestSecondPerson:
    @pytest.fixture(autouse=True)
    def second(self, configure, editor):
        configure(PUBLISH_NEEDS_SECOND_PERSON=True)
        editor.is_superuser = True
        editor.save()
        return world.add_reviewer("second", queues=[], groups=[setup.POLICY_EDITORS])

    def test_no_contributor_publishes(self, console, editor, second, publisher):
        console(editor).add_policy("a", "a")
        value = drafting.current("policy", "a")
        drafting.save("policy", "renamed", value, actor=second, was="a", seen=digest_of(value))
        for user in (editor, second):
            assert "someone else publishes it" in console(user).publish().text
        assert Release.objects.count() == 1
        console(publisher).publish()
        assert (Release.objects.count(), publishing.authors()) == (2, [])

    def test_discarding_part_of_a_draft_is_contributing(self, console, editor, second):
        for name in "ab":
            console(second).add_policy(name, name)
        desk = console(editor)
        desk.send("draft/discard/", seen=desk.seen(), only=0)
        desk.publish()
        assert Release.objects.count() == 1
        desk.send("draft/discard/", seen=desk.seen())
        console(second).add_policy("c", "c")
        desk.publish()
        assert Release.objects.count() == 2

    def test_rolling_back_is_no_way_round(self, console, editor, second):
        console(editor).add_policy("a", "/srv/a")
        console(second).publish()
        assert "Someone else must publish" in console(editor).roll_back(1).text
        console(editor).publish()
        assert verdict("/srv/a") == "ask"
        console(second).publish()
        assert verdict("/srv/a") == "allow"

    def test_whoever_loaded_the_files_does_not_publish_them(self, console, editor, tmp_path):
        (tmp_path / "a.yaml").write_text("{name: a, target: a}")
        world.loading.load([tmp_path / "a.yaml"], actor="command:editor")
        assert "someone else publishes it" in console(editor).publish().text


def test_rolling_back_keeps_unpublished_edits(console, editor):
    desk = console(editor)
    desk.add_policy("published", "/srv/a")
    desk.publish()
    desk.add_policy("unfinished", "/srv/b")
    desk.roll_back(1)
    left = publishing.difference(publishing.active_content(), publishing.draft_content())
    assert [str(change) for change in left] == ['added policy "unfinished"']
    assert (verdict("/srv/a"), verdict("/srv/b")) == ("allow", "allow")


def test_load_keeps_an_edit_made_in_the_console(console, editor, tmp_path):
    world.load_policies(tmp_path, roles={"a": {"allow": ["x"]}})
    role = Role.objects.get()
    console(editor).send(f"role/{role.pk}/change/", name="a", allow="y", seen=digest_of(role.value))
    assert "Kept the console's edit" in world.load(tmp_path / "policies.json").notes[0]
    assert "1 unpublished change" in console(editor).open("role/").text


class TestExceptions:
    @pytest.fixture
    def held(self, tmp_path):
        policy = {"name": "Logs", "policy_type": "filesystem_restriction", "target": "/srv/logs"}
        world.load_policies(tmp_path, policy)
        return lambda command: world.add_agent().decide("Bash", command=command)["proposal_id"]

    def test_an_editor_drafts_one_from_a_proposal(self, visit, held, editor, keeper):
        proposal = held("cat /srv/logs/build.log /etc/hostname")
        access.grant(Queue.objects.get(), editor, rights.VIEW, actor=keeper)
        page = visit(editor)
        page.goto(f"/admin/governance/proposal/{proposal}/change/")
        page.get_by_role("link", name="exception").click()
        page.get_by_role("button", name="Add to the draft").click()
        page.get_by_role("button", name="Publish 2 changes").click()
        expect(page.get_by_text("Published release")).to_be_visible()
        paths = ("/srv/logs/build.log", "/etc/hostname", "/srv/logs/other", "/etc/shadow")
        assert list(map(verdict, paths)) == ["allow", "allow", "ask", "ask"]
        assert Proposal.objects.get(pk=proposal).status == "pending_approval"

    def test_it_needs_a_grant_on_the_queue(self, console, held, editor):
        editor.is_superuser = True
        editor.save()
        path = f"policynode/exception/{held('cat /srv/logs/a')}/"
        assert console(editor).open(path).status_code == 404
        assert console(editor).send(path, pattern_0="/srv").status_code == 404

    def test_an_agents_wildcard_is_never_suggested(self, console, held):
        user = world.add_reviewer(groups=[setup.POLICY_DRAFTERS])
        path = f"policynode/exception/{held('cat /srv/logs/*')}/"
        assert [hold["suggested"] for hold in console(user).open(path).context_data["holds"]] == [
            ""
        ]
        assert "would still stop" in console(user).send(path, pattern_0="/srv/logs/a").text


def test_an_edit_of_an_entry_renamed_meanwhile_is_not_lost(visit, console, editor):
    desk, page = console(editor), visit(editor)
    desk.send("role/add/", name="a", allow="x")
    role = Role.objects.get()
    page.goto(path := f"/admin/governance/role/{role.pk}/change/")
    desk.send(path, name="b", allow="x", seen=digest_of(role.value))
    page.get_by_label("May call").fill("typed_with_care")
    page.get_by_role("button", name="Save to the draft").click()
    expect(page.get_by_role("alert")).to_contain_text("removed or renamed this role")
    assert Role.objects.get().name == "b" and desk.open(path).status_code == 404
    page.get_by_role("button", name="Save to the draft").click()
    expect(page.get_by_role("row", name="typed_with_care")).to_be_visible()


def test_discarding_names_the_change_and_the_log_sums_it_up(console, editor, groups):
    desk = console(editor)
    desk.add_policy("a", "a")
    desk.add_policy("b", "b")
    asked = desk.open("draft/discard/", seen=desk.seen(), only=1).context_data["question"]
    assert asked.startswith('Discard the change to the policy "b"?')
    editor.groups.add(groups[setup.AUDITORS])
    [(_, _, summary), *_] = desk.open("auditevent/").context_data["rows"]
    assert summary == 'Changes: added policy "b"'
