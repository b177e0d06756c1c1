"""The pages for people who approve and audit."""

from governance.admin.review import registry  # noqa: F401 - it registers the pages
