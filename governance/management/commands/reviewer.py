import os
import sys
from argparse import ArgumentParser
from getpass import getpass
from typing import Any

from django.core.management import CommandError

from governance.management.base import StoreCommand
from governance.models import DEFAULT_QUEUE
from governance.services import reviewers, setup

GROUP_FLAGS = {
    "policy-editor": setup.POLICY_EDITORS,
    "rights-manager": setup.RIGHTS_MANAGERS,
    "agent-manager": setup.AGENT_MANAGERS,
    "auditor": setup.AUDITORS,
}


class Command(StoreCommand):
    help = "Add a person who approves in the console. The password is SECONDKEY_PASSWORD, or asked."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("action", choices=["add"])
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

    def handle(self, *, name: str, email: str, no_queue: bool, **options: Any) -> None:
        queues = [] if no_queue else options["queue"] or [DEFAULT_QUEUE]
        groups = options["groups"]
        reviewers.add(
            name, _password(), actor=self.actor, queues=queues, groups=groups, email=email
        )
        self.stdout.write(f"Added {name}, who approves on: {', '.join(queues) or 'no queue'}.")


def _password() -> str:
    if password := os.environ.get("SECONDKEY_PASSWORD"):
        return password
    if not sys.stdin.isatty():
        raise CommandError("Set SECONDKEY_PASSWORD, or run this in a terminal.")
    if (password := getpass()) != getpass("Again: "):
        raise CommandError("The two passwords differ.")
    return password
