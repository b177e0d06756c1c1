from argparse import ArgumentParser, ArgumentTypeError
from contextlib import suppress
from typing import Any

from django.contrib.auth.models import User
from django.core.management import CommandError

from governance.management.base import StoreCommand
from governance.services import agents
from secondkey_common import jsontext


def attribute(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not (key and equals and text.isprintable()):
        raise ArgumentTypeError(f"{text!r} is not KEY=VALUE, in printable text")
    with suppress(jsontext.InvalidJSON):
        if not isinstance(scalar := jsontext.loads(value), dict | list):
            return key, scalar
    return key, value


class Command(StoreCommand):
    help = "Add an agent and print its token, which is never shown again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("action", choices=["add"])
        parser.add_argument("name")
        parser.add_argument("--role", action="append", default=[], help="may be repeated")
        parser.add_argument(
            "--owner", metavar="USER", help="who answers for it, and cannot approve for it"
        )
        parser.add_argument(
            "--attribute",
            action="append",
            default=[],
            type=attribute,
            metavar="KEY=VALUE",
            help="actor.KEY in the ontology's rules; a JSON scalar, else text",
        )
        parser.add_argument(
            "--unattended", action="store_true", help="run actions that need no approval at once"
        )

    def handle(self, *, name: str, owner: str | None, **options: Any) -> None:
        user = User.objects.filter(username=owner).first()
        if owner is not None and user is None:
            raise CommandError(f'There is no user "{owner}". Add one with: secondkey reviewer add')
        _, token = agents.add(
            name,
            actor=self.actor,
            roles=options["role"],
            owner=user,
            attributes=dict(options["attribute"]),
            unattended=options["unattended"],
        )
        self.stdout.write(token)
