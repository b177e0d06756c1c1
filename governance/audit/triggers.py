"""The migration step that makes a table append-only.

SQLite rebuilds a table to alter it and drops its triggers on the way, so a migration that alters
one of these tables must end with this step again.
"""

from typing import Any

from django.db import migrations


def append_only(table: str) -> migrations.RunPython:
    def install(apps: Any, editor: Any) -> None:
        if editor.connection.vendor == "sqlite":
            refuse = f"BEGIN SELECT RAISE(ABORT, '{table} is append-only'); END"
            triggers = {
                "update": f"UPDATE ON {table}",
                "delete": f"DELETE ON {table}",
                # REPLACE deletes the old row without firing the trigger above.
                "replace": f"INSERT ON {table} WHEN NEW.id IN (SELECT id FROM {table})",
            }
            for name, when in triggers.items():
                editor.execute(
                    f"CREATE TRIGGER IF NOT EXISTS {table}_no_{name} BEFORE {when} {refuse}"
                )
            return
        editor.execute(
            "CREATE OR REPLACE FUNCTION governance_refuse_change() RETURNS trigger AS $$ "
            "BEGIN RAISE EXCEPTION '% is append-only', TG_TABLE_NAME; END $$ LANGUAGE plpgsql",
            params=None,
        )
        editor.execute(
            f"CREATE OR REPLACE TRIGGER {table}_append_only "
            f"BEFORE UPDATE OR DELETE OR TRUNCATE ON {table} "
            "FOR EACH STATEMENT EXECUTE FUNCTION governance_refuse_change()"
        )

    return migrations.RunPython(install)
