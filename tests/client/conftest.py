from tests.support.fixtures import *  # noqa: F403  # isort: skip
from tests.client.setting import *  # noqa: F403
