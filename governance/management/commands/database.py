from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from governance.management.base import StoreCommand
from governance.operations import moving, roles
from governance.processes.supervisor import ROLES


class Command(StoreCommand):
    help = "Limit PostgreSQL roles, move an embedded store to PostgreSQL, or follow up a restore."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        grant = actions.add_parser("grant", help="give each process's role just what it needs")
        for role in ROLES:
            grant.add_argument(
                f"--{role}", default=f"secondkey_{role}", metavar="ROLE", help="(%(default)s)"
            )
        move = actions.add_parser("import", help="copy an embedded store into a new database")
        move.add_argument("file", type=Path, help="the old home's secondkey.db")
        actions.add_parser("restored", help="hold back what may have run since the backup")

    def handle(self, *, action: str, **options: Any) -> None:
        if action == "restored":
            held = moving.after_restore(actor=self.actor)
            self.stdout.write(f"Approved proposals held back, as they may have run already: {held}")
        elif settings.EMBEDDED:
            raise CommandError("Set SECONDKEY_DATABASE_URL, with the role that owns the tables.")
        elif action == "grant":
            roles.grant({role: options[role] for role in ROLES}, actor=self.actor)
            self.stdout.write("Granted. Run this again after every `secondkey migrate`.")
        else:
            moving.import_sqlite(options["file"], actor=self.actor, copied=self.report)
            self.stdout.write("Imported, and the audit chain verifies. Do not serve the old home.")

    def report(self, table: str, rows: int) -> None:
        if rows:
            self.stdout.write(f"{rows:>12,}  {table}")
