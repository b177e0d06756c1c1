"""Every setting comes from a `SECONDKEY_*` variable; docs/settings.md lists them."""

# ruff: noqa: F403
from governance.conf.settings.console import *
from governance.conf.settings.core import *
from governance.conf.settings.gateway import *
from governance.conf.settings.operations import *
from governance.conf.settings.signin import *
