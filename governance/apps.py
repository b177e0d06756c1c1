from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_migrate


class GovernanceConfig(AppConfig):
    name = "governance"
    verbose_name = "Secondkey"

    def ready(self) -> None:
        post_migrate.connect(_furnish, sender=self)


def _furnish(app_config: AppConfig, **_: Any) -> None:
    from django.contrib.auth.management import create_permissions

    from governance.services.setup import furnish

    # This app is listed before auth, whose own handler has therefore not run yet.
    create_permissions(app_config, verbosity=0)
    furnish()
