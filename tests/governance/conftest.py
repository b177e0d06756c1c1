from tests.support.fixtures import *  # noqa: F403  # isort: skip
from tests.support.browser import *  # noqa: F403
