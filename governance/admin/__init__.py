"""The console: the only place that can approve."""

from governance.admin import manage, review, upstreams  # noqa: F401 - they register their pages
