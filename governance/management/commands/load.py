from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from governance.management.base import StoreCommand
from governance.services import loading
from governance.services.publishing import Change
from secondkey_common import jsontext

MAX_PRINTED = 200


class Command(StoreCommand):
    help = "Check and publish ontology folders, policy files and class files."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
        for flag, text in {
            "--prune": "remove policies and roles that these files no longer hold",
            "--overwrite": "let the files replace edits made in the console",
            "--forget": "remove everything that came from these paths",
        }.items():
            parser.add_argument(flag, action="store_true", help=text)

    def handle(
        self, *, paths: list[Path], prune: bool, overwrite: bool, forget: bool, **_: Any
    ) -> None:
        loaded = loading.load(
            paths, actor=self.actor, prune=prune, overwrite=overwrite, forget=forget
        )
        for note in loaded.notes:
            self.stderr.write(note, style_func=self.style.WARNING)
        for change in loaded.changes[:MAX_PRINTED]:
            self.stdout.write("\n".join([str(change), *_details(change)]))
        if len(loaded.changes) > MAX_PRINTED:
            self.stdout.write(f"and {len(loaded.changes) - MAX_PRINTED:,} more")
        if loaded.release:
            self.stdout.write(f"Published release {loaded.release.pk}.")
        elif loaded.changes:
            where = f"{settings.CONSOLE_URL}/admin/"
            self.stdout.write(f"Saved as a draft. A second person must publish it at {where}")
        else:
            self.stdout.write("Nothing changed.")


def _details(change: Change) -> list[str]:
    before, after = change.before, change.after
    if not (before and after) or change.kind == "class file":
        return []
    if change.kind == "ontology":
        # Names only: the project file may hold a password.
        old, new = before["sources"], after["sources"]
        return [f"  {name}" for name in sorted(old | new) if old.get(name) != new.get(name)]
    return [
        f"  {key}: {_shown(before.get(key))} -> {_shown(value)}"
        for key, value in after.items()
        if before.get(key) != value
    ]


def _shown(value: Any) -> str:
    return jsontext.dumps(value).decode()
