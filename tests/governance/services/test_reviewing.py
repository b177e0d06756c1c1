import pytest
from django.contrib.auth.models import Group, Permission, User
from django.utils import timezone
from guardian.shortcuts import assign_perm

from governance.errors import Refusal
from governance.models import Approval, Proposal, Queue
from governance.services import reviewing
from tests.support import world


def superuser():
    return User.objects.create_superuser("root")


def model_wide_permission():
    user = world.add_reviewer(queues=[])
    user.user_permissions.add(Permission.objects.get(codename="approve_queue"))
    return user


def deactivated():
    user = world.add_reviewer()
    user.is_active = False
    user.save()
    return user


def another_queue():
    return world.add_reviewer(queues=["hr"])


@pytest.mark.parametrize("person", [superuser, model_wide_permission, deactivated, another_queue])
def test_only_a_grant_on_the_queue_approves(adjuster, person):
    proposal_id, user = adjuster.propose(), person()
    with pytest.raises(Refusal, match="no right"):
        world.approve(proposal_id, user)
    with pytest.raises(Refusal, match="no right"):
        reviewing.reject(proposal_id, reviewer=user)
    assert not Approval.objects.exists()


def test_a_groups_grant_approves(adjuster):
    user, group = world.add_reviewer(queues=[]), Group.objects.create(name="Claims")
    user.groups.add(group)
    assign_perm("approve_queue", group, Queue.objects.get(name="default"))
    assert world.approve(adjuster.propose(), user).status == "approved"


def test_an_agents_owner_cannot_approve(claims):
    owner = world.add_reviewer()
    with pytest.raises(Refusal, match="own this agent"):
        world.approve(world.add_agent("adjuster", owner=owner).propose(), owner)


def test_the_digest_must_be_the_one_shown(adjuster):
    with pytest.raises(Refusal, match="not the call"):
        world.approve(adjuster.propose(), digest="0" * 64)


def test_an_expired_proposal_cannot_be_approved_and_the_agent_sees_it(adjuster):
    proposal_id = adjuster.propose()
    Proposal.objects.update(expires_at=timezone.now())
    with pytest.raises(Refusal, match="expired"):
        world.approve(proposal_id)
    assert adjuster.status(proposal_id) == "expired"
    assert world.events(proposal_id)[-1] == "proposal.expired"


def test_of_twenty_simultaneous_decisions_one_stands(adjuster, receiver):
    proposal_id = adjuster.propose()
    people = [world.add_reviewer() for _ in range(20)]
    results = world.together(*[lambda p=p: world.approve(proposal_id, p) for p in people])
    assert sum(isinstance(result, Refusal) for result in results) == 19
    assert Approval.objects.count() == 1
    assert world.run(proposal_id).status == "executed"
    assert len(receiver.requests) == 1


def test_a_queue_can_need_two_different_people(adjuster):
    Queue.objects.update(approvers=2)
    proposal_id, first = adjuster.propose(), world.add_reviewer()
    assert world.approve(proposal_id, first).status == "pending_approval"
    with pytest.raises(Refusal, match="someone else"):
        world.approve(proposal_id, first)
    assert world.approve(proposal_id).status == "approved"


def test_an_action_names_its_queue_approvers_and_expiry(adjuster, claims):
    more = "when: amount > 500\n      queue: payouts\n      approvers: 2\n      expires_in: 2h"
    world.edit(claims / "objects/claim.yml", "when: amount > 500", more)
    proposal = Proposal.objects.get(pk=adjuster.propose())
    assert (proposal.expires_at - proposal.created_at).total_seconds() == 7200
    statuses = [world.approve(proposal.pk, world.add_reviewer(queues=["payouts"])) for _ in "12"]
    assert [p.status for p in statuses] == ["pending_approval", "approved"]


def test_a_call_held_for_two_queues_needs_each(adjuster, tmp_path):
    policy = {"name": "Tax", "policy_type": "tool_restriction", "target": "*_pay", "queue": "tax"}
    world.load_policies(tmp_path, policy)
    proposal_id = adjuster.propose()
    assert world.approve(proposal_id).status == "pending_approval"
    assert world.approve(proposal_id).status == "pending_approval"
    assert world.approve(proposal_id, world.add_reviewer(queues=["tax"])).status == "approved"
    assert world.run(proposal_id).status == "executed"


def test_a_queue_can_require_a_one_time_code(adjuster):
    Queue.objects.update(requires_totp=True)
    proposal_id = adjuster.propose()
    with pytest.raises(Refusal, match="authenticator"):
        world.approve(proposal_id)
    assert world.approve(proposal_id, with_totp=True).status == "approved"


def test_a_mistaken_rejection_can_be_lifted(adjuster):
    proposal_id, person = adjuster.propose(), world.add_reviewer()
    reviewing.reject(proposal_id, reviewer=person)
    reviewing.lift_rejection(proposal_id, reviewer=person)
    assert adjuster.propose() == proposal_id
    assert world.approve(proposal_id, person).status == "approved"


def test_a_changed_action_must_be_confirmed_but_an_unrelated_edit_need_not(adjuster, claims):
    before, after = adjuster.propose(memo="a"), adjuster.propose(memo="b")
    world.edit(claims / "objects/policy.yml", "An insurance contract.", "A contract.")
    world.approve(before)
    assert world.run(before).status == "executed"

    world.edit(claims / "objects/claim.yml", "{claim_id}/payments", "{claim_id}/payouts")
    with pytest.raises(Refusal, match="has changed"):
        world.approve(after)
    fingerprint, definition = reviewing.current_definition(Proposal.objects.get(pk=after))
    assert "payouts" in definition
    world.approve(after, confirmed=fingerprint)
    assert world.run(after).status == "executed"
