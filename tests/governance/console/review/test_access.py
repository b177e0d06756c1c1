"""Only a grant on a queue shows its proposals."""

import pytest
from django.contrib.auth.models import Group, Permission, User
from guardian.shortcuts import assign_perm

from governance.audit import hits
from governance.models import AuditEvent, Queue
from governance.services import rights
from tests.governance.console.review.pages import (
    AUDIT,
    INBOX,
    command_policy,
    downloaded,
    held,
    listed,
    page_of,
    stored,
)
from tests.support import world


@pytest.fixture
def salary(coder, tmp_path):
    world.load_policies(tmp_path, command_policy("Pay rises", "raise", queue="hr"))
    return held(coder, "raise zebediah")


def superuser():
    return User.objects.create_superuser("root", password=world.PASSWORD)


def auditor():
    user = world.add_reviewer(queues=[], groups=["Auditors"])
    wide = ["view_proposal", "view_queue", "approve_queue"]
    user.user_permissions.add(*Permission.objects.filter(codename__in=wide))
    return user


@pytest.mark.parametrize("person", [superuser, auditor, world.add_reviewer])
def test_someone_with_no_grant_sees_nothing_of_a_queue(salary, visit, person):
    entry = AuditEvent.objects.get(proposal_id=salary).pk
    hits.roll_up()
    outsider, member = visit(person()), visit(world.add_reviewer(queues=["hr"]))
    for url in [
        *("/admin/", INBOX, f"{INBOX}?status=all", f"{INBOX}?q=raise", f"{INBOX}?q={salary}"),
        *(AUDIT, f"{AUDIT}?q=raise", f"{AUDIT}?q={salary}", f"{AUDIT}{entry}/change/"),
        *(f"{AUDIT}export.csv", f"{AUDIT}export.jsonl", page_of(salary)),
    ]:
        assert "zebediah" in member.request.get(url).text(), url
        assert "zebediah" not in outsider.request.get(url).text(), url
    assert outsider.request.get(page_of(salary)).status == 404
    assert "Pay rises" in member.locator("#policies").inner_text()
    assert "Pay rises" not in outsider.content()
    assert "1\nHeld" in member.locator("#verdicts").inner_text()
    assert "0\nHeld" in outsider.locator("#verdicts").inner_text()
    assert member.locator("#menu-count").inner_text() == "1"
    assert not any(outsider.locator("#menu-count").all_text_contents())


@pytest.mark.parametrize("step", ["approve", "reject", "settle", "lift", "delete", "history"])
def test_a_guessed_address_changes_nothing(salary, client_of, step):
    form = {"digest": stored(salary).digest, "settlement": "applied", "post": "yes"}
    assert client_of(superuser()).post(page_of(salary, step), form).status_code == 404
    assert stored(salary).status == "pending_approval"


def test_a_viewing_grant_shows_but_does_not_decide(salary, client_of):
    user, group = world.add_reviewer(queues=[]), Group.objects.create(name="Watchers")
    user.groups.add(group)
    assign_perm("view_queue", group, Queue.objects.get(name="hr"))
    client = client_of(user)
    assert listed(client.get(INBOX)) == [salary]
    assert "/approve/" not in client.get(page_of(salary)).text
    for step in ("approve", "reject"):
        reply = client.post(page_of(salary, step), {"digest": stored(salary).digest})
        assert reply.status_code == 403
    assert stored(salary).status == "pending_approval"


def test_similar_calls_come_from_ones_own_queues(salary, coder, rita, client_of):
    earlier, latest = held(coder, "cat /etc/hosts"), held(coder, "cat /etc/group")
    assert listed(client_of(rita).get(page_of(latest))) == [earlier]


def test_rows_about_no_proposal_need_the_auditors_permission(coder, rita, client_of):
    coder.decide("Bash", command="echo marmalade")
    assert "marmalade" not in downloaded(client_of(rita).get(f"{AUDIT}export.csv"))
    assert "marmalade" not in client_of(rita).get(AUDIT).text
    assert "marmalade" in client_of(auditor()).get(AUDIT).text
    assert client_of(world.add_reviewer(queues=[])).get(AUDIT).status_code == 403


def test_a_decision_needs_a_post_with_the_forms_token(salary, client_of):
    client = client_of(world.add_reviewer(queues=["hr"]), enforce_csrf_checks=True)
    form = {"digest": stored(salary).digest}
    assert client.get(page_of(salary, "approve"), form).url == page_of(salary)
    refused = client.post(page_of(salary, "approve"), form)
    assert refused.status_code == 403 and "reload it and try again" in refused.text
    assert stored(salary).status == "pending_approval"


def test_an_approver_on_very_many_queues(rita, client_of):
    queues = Queue.objects.bulk_create(Queue(name=f"branch {n}") for n in range(1200))
    assign_perm("approve_queue", rita, queues)
    assert client_of(rita).get("/admin/").status_code == 200
    assert rights.approvers(queue.pk for queue in queues) == {q.pk: {rita.pk} for q in queues}
