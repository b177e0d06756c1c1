from typing import Any

from django.conf import settings
from django.core.management import BaseCommand


class Command(BaseCommand):
    help = "Print the key that receivers check Standard Webhooks signatures with."
    requires_system_checks: list[str] = []

    def handle(self, **_: Any) -> None:
        self.stdout.write(settings.WEBHOOK_SECRETS[0])
