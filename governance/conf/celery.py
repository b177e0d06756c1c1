"""The Celery app. A message is only a proposal's id: the row is the truth."""

from celery import Celery
from django.conf import settings

RUN_EFFECT = "secondkey.run_effect"

_TRANSPORT_OPTIONS = {
    "memory": {"polling_interval": 0.01},
    # Without these, a broker that vanishes and closes nothing is waited for without end.
    "redis": {"socket_connect_timeout": 2, "socket_timeout": 5, "socket_keepalive": True},
}
_url = settings.BROKER_URL or "memory://localhost/"
_kind = next((kind for kind in _TRANSPORT_OPTIONS if _url.startswith(kind)), "")

app = Celery("secondkey", set_as_current=False, fixups=[])
app.conf.update(
    # Not `broker_url`, which another application's CELERY_BROKER_URL would replace.
    broker_read_url=_url,
    broker_write_url=_url,
    broker_transport_options=_TRANSPORT_OPTIONS.get(_kind, {}),
    task_ignore_result=True,
    # One more try, for a connection that the broker closed while it was idle.
    task_publish_retry_policy={"max_retries": 1, "interval_start": 0},
    broker_connection_timeout=2,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    # No limit: with one, a thread pool's consumer sleeps for seconds each time it is reached.
    worker_prefetch_multiplier=0,
    worker_cancel_long_running_tasks_on_connection_loss=False,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
)
