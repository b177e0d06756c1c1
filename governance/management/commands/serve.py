import os
import resource
from argparse import ArgumentParser
from importlib import import_module
from typing import Any

from django.conf import settings

from governance import store
from governance.conf import environment
from governance.management.base import StoreCommand
from governance.operations import watching
from governance.processes import endings, supervisor, web


class Command(StoreCommand):
    help = "Run the gateway, the console and the worker."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_addresses(parser)
        parser.add_argument("--only", choices=supervisor.ROLES, help="run just this process")

    def handle(self, *, only: str | None, **options: Any) -> None:
        use_addresses(options)
        endings.stop_with_supervisor()
        _allow_more_files()
        if settings.METRICS_BIND and not endings.supervised():
            web.require_free(settings.METRICS_BIND)
            watching.share_metrics(*settings.METRICS_BIND)
            metrics = import_module("governance.operations.metrics")
            metrics.serve(*settings.METRICS_BIND, with_store=only in (None, "worker"))
        if only == "worker":
            import_module("governance.processes.worker").serve()
        store.disconnect()
        if only:
            web.serve(only)
        else:
            with supervisor.running() as children:
                print(supervisor.banner(), flush=True)
                children.wait()


def _allow_more_files() -> None:
    """Each waiting request holds a socket and the store's files; the usual 1,024 run out."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 10_240 if hard == resource.RLIM_INFINITY else min(hard, 65_536)
    if 0 < soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def add_addresses(parser: ArgumentParser) -> None:
    for role, port in (("gateway", 8000), ("console", 8001)):
        parser.add_argument(
            f"--{role}",
            type=environment.address,
            metavar="HOST:PORT",
            help=f"where the {role} listens (127.0.0.1:{port})",
        )


def use_addresses(options: dict[str, Any]) -> None:
    """An option beats the variable, here and in the processes that this one starts."""
    for role in ("GATEWAY", "CONSOLE"):
        if bind := options[role.lower()]:
            os.environ[f"SECONDKEY_{role}"] = f"{bind[0]}:{bind[1]}"
            setattr(settings, f"{role}_BIND", bind)
            url = environment.text(f"{role}_URL", environment.url_of(bind))
            setattr(settings, f"{role}_URL", url.rstrip("/"))
