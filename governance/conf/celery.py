"""The Celery app. A message is only a proposal's id: the row is the truth, and a sweep resends."""

from uuid import UUID

from celery import Celery
from django.conf import settings

RUN_EFFECT = "secondkey.run_effect"

app = Celery("secondkey", set_as_current=False, fixups=[])
app.conf.update(
    broker_url=settings.BROKER_URL or "memory://",
    task_default_queue="secondkey",
    task_ignore_result=True,
    # A caller must not wait for a broker that is down.
    task_publish_retry=False,
    broker_connection_timeout=2,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_transport_options={"polling_interval": 0.01} if not settings.BROKER_URL else {},
    # With a limit, the in-memory consumer sleeps for two seconds each time it is reached.
    worker_prefetch_multiplier=4 if settings.BROKER_URL else 0,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
)


def send_effect_message(proposal_id: UUID) -> None:
    app.send_task(RUN_EFFECT, args=[str(proposal_id)], ignore_result=True)
