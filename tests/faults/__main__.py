"""python -m tests.faults: drive proposals through failing processes, and judge what arrived."""

import argparse
import json
import os
import sys
from contextlib import ExitStack
from importlib import import_module

from tests.faults.servers import BROKERS, Postgres

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--store", choices=["postgresql", "sqlite"], default="postgresql")
parser.add_argument("--broker", choices=[*BROKERS, "none"], default="redis")
parser.add_argument("--proposals", type=int, default=2000)
parser.add_argument("--faults", type=int, default=24, help="kills and restarts, evenly spread")
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--seconds", type=int, default=1200, help="give up after this long")
parser.add_argument("--control", action="store_true", help="remove the claim's condition")
options = parser.parse_args()

with ExitStack() as stack:
    servers = {}
    os.environ.pop("TEST_DATABASE_URL", None)
    if options.store == "postgresql":
        servers["postgresql"] = stack.enter_context(Postgres())
        os.environ["TEST_DATABASE_URL"] = servers["postgresql"].url
    if options.broker != "none":
        servers["broker"] = stack.enter_context(BROKERS[options.broker]())
    import_module("tests.support.store").create()
    report = import_module("tests.faults.harness").Run(options, servers, stack).report()
print(json.dumps(report, indent=2))
sys.exit(bool(report["violations"]))
