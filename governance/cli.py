"""The `secondkey` command. Commands that need no database start without Django."""

import os
import sys
import tempfile
from importlib import import_module

HELP = """\
usage: secondkey COMMAND [--help]

  demo            try Secondkey on a throwaway insurance company
  serve           run the gateway, the console and the worker
  load            check and publish ontology folders, policy files and class files
  agent           add an agent and print its token
  reviewer        add a person to the console, or mend their sign-in
  webhook-secret  print the key that receivers check signatures with
  audit           verify or export the audit log, or print its head
  database        set up PostgreSQL roles, import from SQLite, finish a restore
  decide          judge calls from standard input against policy files
  policy          test and lint policy files; print starter packs
  ontology        write, check and build an ontology project

Django's own commands (migrate, check, changepassword, ...) work too."""
WRONG_ROLE = "  Fix: run commands as the owner, and `secondkey database grant` before `serve`."


def main() -> None:
    arguments = sys.argv[1:]
    if len(arguments) == 2 and arguments[0] == "help":
        arguments = [arguments[1], "--help"]
    match arguments:
        case [] | ["help" | "--help" | "-h"]:
            print(HELP)
        case ["version" | "--version"]:
            print(import_module("importlib.metadata").version("secondkey"))
        case ["decide" | "policy", *_]:
            sys.exit(import_module("guardrails.cli").main(arguments))
        case ["ontology", *rest]:
            sys.exit(import_module("ontologiq.cli").main(rest))
        case ["demo", *_]:
            with tempfile.TemporaryDirectory(prefix="secondkey-demo-") as home:
                # The demo must never publish its example into a real installation.
                for name in [name for name in os.environ if name.startswith("SECONDKEY_")]:
                    if name != "SECONDKEY_PASSWORD":
                        del os.environ[name]
                os.environ["SECONDKEY_HOME"] = home
                _manage(arguments)
        case [command, *rest]:
            _manage([command.replace("-", "_") if command[:1] != "-" else command, *rest])


def _manage(arguments: list[str]) -> None:
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line
    from django.db import DatabaseError

    os.environ["DJANGO_SETTINGS_MODULE"] = "governance.conf.settings"
    try:
        import_module("governance.conf.settings")
    except ImproperlyConfigured as error:
        sys.exit(f"secondkey: {error}")
    try:
        execute_from_command_line(["secondkey", *arguments])
    except DatabaseError as error:
        if "--traceback" in arguments:
            raise
        if "permission denied" in str(error):
            sys.exit(f"secondkey: The database refused this role: {error}\n{WRONG_ROLE}")
        sys.exit(f"secondkey: The database cannot be used: {error}")
