import os
import sys
from argparse import ArgumentParser
from getpass import getpass
from typing import Any

from django.contrib.auth.models import User
from django.core.management import CommandError

from governance.management.base import StoreCommand
from governance.models import DEFAULT_QUEUE
from governance.services import authenticators, reviewers, setup

GROUP_FLAGS = {
    "policy-editor": setup.POLICY_EDITORS,
    "policy-drafter": setup.POLICY_DRAFTERS,
    "policy-publisher": setup.POLICY_PUBLISHERS,
    "record-reader": setup.RECORD_READERS,
    "rights-manager": setup.RIGHTS_MANAGERS,
    "agent-manager": setup.AGENT_MANAGERS,
    "auditor": setup.AUDITORS,
}


class Command(StoreCommand):
    help = "Add a person, give them rights or let them back in. A password is SECONDKEY_PASSWORD."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "action", choices=["add", "grant", "password", "unlock", "remove-authenticator"]
        )
        parser.add_argument("name")
        parser.add_argument("--email", default="", help="where notices go")
        queues = parser.add_mutually_exclusive_group()
        queues.add_argument(
            "--queue", action="append", help=f"may be repeated; created if new ({DEFAULT_QUEUE})"
        )
        queues.add_argument("--no-queue", action="store_true", help="grant no right to approve")
        for flag, group in GROUP_FLAGS.items():
            parser.add_argument(
                f"--{flag}",
                dest="groups",
                action="append_const",
                const=group,
                help=f'also join the group "{group}"',
            )

    def handle(self, *, action: str, name: str, email: str, **options: Any) -> None:
        queues, groups = options["queue"] or [], options["groups"] or []
        if action == "add":
            queues = queues or ([] if options["no_queue"] else [DEFAULT_QUEUE])
            reviewers.add(
                name, _password(), actor=self.actor, queues=queues, groups=groups, email=email
            )
            self.stdout.write(f"Added {name}, who approves on: {', '.join(queues) or 'no queue'}.")
            return
        if email or bool(queues or groups) != (action == "grant"):
            wanted = (
                "--queue or a group's flag, and no --email" if action == "grant" else "no options"
            )
            raise CommandError(f"{action} takes {wanted}.")
        if not (user := User.objects.filter(username=name).first()):
            raise CommandError(f'There is nobody called "{name}".')
        match action:
            case "grant":
                reviewers.give(user, actor=self.actor, queues=queues, groups=groups)
            case "password":
                reviewers.set_password(user, _password(), actor=self.actor)
            case "unlock":
                reviewers.unlock(user, actor=self.actor)
            case _:
                authenticators.remove(user, actor=self.actor)
        self.stdout.write("Done.")


def _password() -> str:
    if password := os.environ.get("SECONDKEY_PASSWORD"):
        return password
    if not sys.stdin.isatty():
        raise CommandError("Set SECONDKEY_PASSWORD, or run this in a terminal.")
    if (password := getpass()) != getpass("Again: "):
        raise CommandError("The two passwords differ.")
    return password
