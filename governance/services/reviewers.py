"""Adding people from the command line, which is how the first ones get in."""

from django.contrib.auth.models import Group, User
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction
from guardian.shortcuts import assign_perm

from governance.audit import log
from governance.errors import Refusal
from governance.models import Queue
from governance.services.rights import APPROVE


@transaction.atomic
def add(
    name: str,
    password: str,
    *,
    actor: log.Actor,
    queues: list[str],
    groups: list[str] | None = None,
    email: str = "",
) -> User:
    user = User(username=name, email=email, is_staff=True)
    user.set_password(password)
    try:
        user.full_clean()
        validate_password(password, user)
        user.save()
        for queue_name in queues:
            queue = Queue.objects.filter(name=queue_name).first() or Queue(name=queue_name)
            queue.full_clean()
            queue.save()
            assign_perm(APPROVE, user, queue)
    except ValidationError as error:
        raise Refusal("invalid_arguments", " ".join(error.messages)) from None
    for group in groups or []:
        user.groups.add(Group.objects.get(name=group))
    log.record("reviewer.added", actor=actor, user=name, queues=queues, groups=groups or [])
    return user
