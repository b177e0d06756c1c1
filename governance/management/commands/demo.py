import os
import secrets
import threading
from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from governance.demo import company
from governance.demo.receiver import Receiver
from governance.management.base import StoreCommand
from governance.management.commands.serve import add_addresses, use_addresses
from governance.processes import supervisor, web

WELCOME = """\
Secondkey is running on a throwaway insurance company. Ctrl-C stops it and deletes its data.

1. Sign in, and approve the waiting payment:

   {console}/admin/
   user:     {user}
   password: {password}

2. Be the agent. Read claim 501 before and after you approve, then propose another payment:

   curl {gateway}/api/v1/tools/get_claim -H 'Authorization: Bearer {token}' -d '{{"claim_id": "501"}}'
   curl {gateway}/api/v1/tools/propose_claim_pay -H 'Authorization: Bearer {token}' -d '{{"claim_id": "501", "amount": 900}}'
   curl {gateway}/api/v1/proposals -H 'Authorization: Bearer {token}'

   The whole API: {gateway}/api/docs

For real use, run agents as another OS user or on another machine.
"""  # noqa: E501 - each command must be one line, to be copied


class Command(StoreCommand):
    help = "Try Secondkey on a throwaway insurance company."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_addresses(parser)

    def handle(self, **options: Any) -> None:
        use_addresses(options)
        web.require_free(settings.GATEWAY_BIND, settings.CONSOLE_BIND)
        password = os.environ.get("SECONDKEY_PASSWORD") or secrets.token_hex(8)
        warehouse, token = company.furnish(password)
        with Receiver(warehouse, settings.WEBHOOK_SECRETS[0]) as receiver:
            threading.Thread(target=receiver.serve_forever, daemon=True).start()
            os.environ["WEBHOOK_BASE"] = receiver.url
            with supervisor.running() as children:
                welcome = WELCOME.format(
                    console=settings.CONSOLE_URL,
                    gateway=settings.GATEWAY_URL,
                    user=company.REVIEWER,
                    password=password,
                    token=token,
                )
                print(welcome, flush=True)
                children.wait()
            receiver.shutdown()
