"""The `secondkey ontology` commands."""

import argparse
import sys
from pathlib import Path

from ontologiq import WarehouseUnavailable, check_folder, seed
from secondkey_common.problems import InvalidFile


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="secondkey ontology")
    parser.add_argument("command", choices=["validate", "seed", "build"])
    parser.add_argument("--project-dir", type=Path, default=Path())
    options = parser.parse_args(argv)
    try:
        project = check_folder(options.project_dir)
        for warning in project.warnings:
            print(warning, file=sys.stderr)
        print(f"{project.name}: {len(project.objects)} objects, no errors")
        if options.command != "validate":
            print(f"Ran {seed(project)} statements")
    except (InvalidFile, WarehouseUnavailable) as error:
        print(error, file=sys.stderr)
        return 1
    return 0
