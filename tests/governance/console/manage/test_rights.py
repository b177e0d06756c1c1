import pytest
from django.contrib.auth.models import Group, User
from playwright.sync_api import expect

from governance.errors import Refusal
from governance.models import AuditEvent, Queue
from governance.services import access, identities, rights, setup
from tests.support import world

PEOPLE, GROUPS = "/admin/auth/user/", "/admin/auth/group/"


def approves(user):
    return [queue.name for queue in rights.granted_queues(user, rights.APPROVE)]


def grant(desk, holder, level=rights.APPROVE):
    kind = "group" if isinstance(holder, Group) else "user"
    queue = Queue.objects.get(name="default")
    return desk.send(f"queue/{queue.pk}/grant/", holder=f"{kind}-{holder.pk}", level=level)


@pytest.fixture
def other(store):
    return world.add_reviewer("other", queues=[], groups=[setup.RIGHTS_MANAGERS])


def test_a_rights_manager_sets_up_a_queue(visit, keeper):
    ada = world.add_reviewer("ada", queues=[])
    page = visit(keeper)
    page.get_by_role("link", name="Groups").click()
    page.get_by_role("link", name="Add a group").click()
    page.get_by_label("Name").fill("Finance")
    page.get_by_label("Read the audit log").check()
    page.get_by_role("button", name="Add the group").click()
    page.get_by_role("link", name="People").click()
    page.get_by_role("link", name="ada").click()
    page.get_by_label("Finance").check()
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Queues").click()
    page.get_by_role("link", name="Add a queue").click()
    page.get_by_label("Name").fill("payouts")
    page.get_by_label("Requires an authenticator code").check()
    page.get_by_role("button", name="Add the queue").click()
    expect(page.get_by_text("Nothing on this queue can be approved")).to_be_visible()
    page.get_by_label("Person or group").select_option(label="Finance")
    page.get_by_role("button", name="Set the right").click()
    expect(page.locator("#grants")).to_contain_text("Approve and reject")
    assert (approves(ada), ada.has_perm("governance.view_auditevent")) == (["payouts"], True)
    assert Queue.objects.get(name="payouts").requires_totp
    page.get_by_role("button", name="Remove Finance").click()
    expect(page.get_by_text("Nobody yet")).to_be_visible()
    assert approves(ada) == []
    acts = AuditEvent.objects.filter(actor="user:keeper").order_by("id")[1:]
    assert [row.event for row in acts] == [
        *("group.added", "person.changed", "queue.added", "grant.given", "grant.removed")
    ]


class TestNobodyServesThemselves:
    @pytest.fixture(params=["manager", "superuser"])
    def desk(self, request, console, keeper):
        keeper.is_superuser = request.param == "superuser"
        keeper.save()
        return console(keeper)

    def test_by_a_grant(self, desk, keeper, groups):
        assert "Nobody changes their own rights" in grant(desk, keeper).text
        assert "You are in" in grant(desk, groups[setup.RIGHTS_MANAGERS]).text
        assert approves(keeper) == []

    def test_and_each_attempt_is_on_the_record(self, desk, keeper, groups):
        grant(desk, keeper)
        desk.send(f"{PEOPLE}{keeper.pk}/change/", groups=groups[setup.AUDITORS].pk)
        desk.send(f"{GROUPS}{groups[setup.RIGHTS_MANAGERS].pk}/change/", abilities="publish")
        rows = AuditEvent.objects.filter(event="change.refused", actor="user:keeper").order_by("id")
        assert [(row.data["tried"], row.data["about"]) for row in rows] == [
            ("grant", ["queue default", "user keeper"]),
            ("change person", ["user keeper"]),
            ("change group", ["group Rights managers"]),
        ]

    def test_by_their_own_page_or_group(self, desk, keeper, groups):
        mine, wanted = groups[setup.RIGHTS_MANAGERS], groups[setup.POLICY_EDITORS]
        page = f"{PEOPLE}{keeper.pk}/change/"
        desk.send(page, is_active="on", groups=[mine.pk, wanted.pk])
        desk.send(f"{GROUPS}{mine.pk}/change/", abilities=["rights", "publish"])
        with pytest.raises(Refusal, match="their own rights"):
            access.change_person(keeper, actor=keeper, email="", is_active=True, groups=[wanted])
        with pytest.raises(Refusal, match="You are in"):
            access.change_group(mine, ["rights", "publish"], actor=keeper)
        assert (list(keeper.groups.all()), access.abilities_of(mine)) == ([mine], ["rights"])

    def test_by_a_second_account(self, desk, console, other, groups):
        desk.send(f"{PEOPLE}add/", name="twin", password=world.PASSWORD, is_superuser="on")
        twin, auditors = User.objects.get(username="twin"), groups[setup.AUDITORS]
        page = f"{PEOPLE}{twin.pk}/change/"
        assert "You made the account" in grant(desk, twin).text
        assert "You made the account" in desk.send(page, is_active="on", groups=auditors.pk).text
        assert not (twin.groups.exists() or twin.is_superuser)

        console(other).send(page, is_active="on", groups=auditors.pk)
        assert "You made the account" in grant(desk, auditors).text
        widened = desk.send(f"{GROUPS}{auditors.pk}/change/", abilities=["audit", "publish"])
        assert "You made the account" in widened.text
        assert approves(twin) == []

        grant(console(other), twin)
        assert approves(twin) == ["default"]
        grant(desk, twin, "")
        assert approves(twin) == []

    def test_by_taking_over_an_account(self, desk):
        ada = world.add_reviewer("ada")
        new = dict.fromkeys(("password", "password1", "password2"), "a-new-long-password")
        assert desk.send(f"{PEOPLE}{ada.pk}/password/", **new).status_code == 404
        desk.send(f"{PEOPLE}{ada.pk}/change/", is_active="on", is_superuser="on", **new)
        assert "already exists" in desk.send(f"{PEOPLE}add/", name="ADA", **new).text
        ada.refresh_from_db()
        assert ada.check_password(world.PASSWORD) and not ada.is_superuser
        assert desk.open("/admin/otp_totp/totpdevice/").status_code == 404

    @pytest.mark.parametrize("laxer", [{"approvers": 1, "requires_totp": "on"}, {"approvers": 2}])
    def test_by_relaxing_their_own_queue(self, desk, console, keeper, other, laxer):
        grant(console(other), keeper)
        path = f"queue/{Queue.objects.get().pk}/change/"
        desk.send(path, approvers=2, requires_totp="on")
        assert "someone else must relax" in desk.send(path, **laxer).text
        assert Queue.objects.filter(approvers=2, requires_totp=True).exists()
        console(other).send(path, **laxer)
        assert not Queue.objects.filter(approvers=2, requires_totp=True).exists()


def test_nobody_prepares_a_group_that_single_sign_on_will_put_them_in(console, other):
    claims = {"groups": [setup.RIGHTS_MANAGERS, "everyone"]}
    user = identities.admit("https://issuer.test", "1", claims)
    desk = console(user)
    assert "would put you in this group" in desk.send(f"{GROUPS}add/", name="everyone").text
    everyone = access.add_group("everyone", [], actor=other)
    assert "You are in" in grant(desk, everyone).text
    assert approves(identities.admit("https://issuer.test", "1", claims)) == []


def test_turning_a_person_off_ends_their_session(console, keeper):
    ada = world.add_reviewer("ada")
    hers = console(ada)
    console(keeper).send(f"{PEOPLE}{ada.pk}/change/")
    assert "login" in hers.open("/admin/")["Location"]


def test_a_page_left_open_does_not_undo_a_colleagues_change(console, keeper, other):
    ada = world.add_reviewer("ada")
    page, desk = f"{PEOPLE}{ada.pk}/change/", console(keeper)
    seen = desk.open(page).context_data["form"]["seen"].value()
    console(other).send(page, seen=seen, email=ada.email)
    assert "Someone changed this" in desk.send(page, seen=seen, is_active="on").text
    assert not User.objects.get(pk=ada.pk).is_active


def test_approvers_are_the_active_holders_of_the_grant(console, keeper, groups):
    ada, gone, _ = (world.add_reviewer(queues=[name]) for name in ("a", "a", "default"))
    member = world.add_reviewer(queues=[], groups=[setup.AUDITORS])
    User.objects.filter(pk=gone.pk).update(is_active=False)
    grant(console(keeper), groups[setup.AUDITORS])
    grant(console(keeper), ada, rights.VIEW)
    ids = dict(Queue.objects.values_list("name", "pk"))
    listed = rights.approvers(ids.values())
    assert listed[ids["a"]] == {ada.pk} and member.pk in listed[ids["default"]]


def test_a_queues_rules_can_be_saved_after_a_refused_grant(visit, keeper):
    page = visit(keeper)
    page.goto(f"/admin/governance/queue/{Queue.objects.get().pk}/change/")
    page.get_by_label("Person or group").select_option(label="keeper")
    page.get_by_role("button", name="Set the right").click()
    expect(page.get_by_role("alert")).to_contain_text("Nobody changes their own rights")
    page.get_by_label("Approvals needed").fill("2")
    with page.expect_navigation():
        page.get_by_role("button", name="Save the rules").click()
    assert Queue.objects.get().approvers == 2
