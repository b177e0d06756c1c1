"""What every command that uses the store shares."""

import fcntl
import os
import pwd
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from governance import release, store
from governance.errors import Refusal
from governance.services.setup import furnish
from secondkey_common.problems import InvalidFile


def prepare_store() -> None:
    """Creates or migrates the embedded store. A shared one is migrated only when asked."""
    with (settings.HOME / "migrating").open("w") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            if not settings.EMBEDDED:
                raise CommandError("The database is not up to date. Run: secondkey migrate")
            call_command("migrate", verbosity=0, skip_checks=True)
        elif settings.EMBEDDED:
            furnish()  # In case the first run was stopped just after its last migration.


class StoreCommand(BaseCommand):
    requires_system_checks: list[str] = []

    @property
    def actor(self) -> str:
        with suppress(KeyError):  # A container's user may have no name.
            return f"command:{pwd.getpwuid(os.getuid()).pw_name}"
        return f"command:{os.getuid()}"

    def run_from_argv(self, argv: list[str]) -> None:
        try:
            super().run_from_argv(argv)
        finally:
            # Left to their own threads, these would be closing while the interpreter exits.
            release.forget()
            store.disconnect()

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            prepare_store()
            return super().execute(*args, **options)
        except (Refusal, InvalidFile) as error:
            raise CommandError(str(error)) from None
