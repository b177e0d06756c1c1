"""The `secondkey ontology` commands."""

import argparse
import io
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

from sqlglot import exp

from ontologiq import format
from ontologiq.authoring import artifacts, dbt, scaffold
from ontologiq.authoring.data_tests import run_tests
from ontologiq.authoring.live import check_live
from ontologiq.authoring.page import render_page
from ontologiq.authoring.showing import show_record
from ontologiq.authoring.views import create_views
from ontologiq.errors import QueryFailed, ToolError, WarehouseUnavailable
from ontologiq.loading.folder import check_folder, require_project
from ontologiq.loading.project import settle
from ontologiq.loading.redaction import redact_setting, redact_text
from ontologiq.runtime import Ontology
from ontologiq.seeding import run_seeds
from secondkey_common.problems import InvalidFile

Options = argparse.Namespace

# Commands that people bring with them from ontologiq.
_MOVED = {
    "serve": "run `secondkey load FOLDER`, then `secondkey serve`",
    "propose": "agents propose through the gateway; see `secondkey agent add`",
    "approvals": "people approve in the console that `secondkey serve` starts",
    "workbench": "use the console that `secondkey serve` starts",
    "audit": "use the console, or `secondkey audit export`",
}


def main(argv: list[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if argv and argv[0] in _MOVED:
        print(f"There is no `ontology {argv[0]}`: {_MOVED[argv[0]]}.", file=sys.stderr)
        return 2
    try:
        options = _parser().parse_args(argv)
    except SystemExit as stop:
        return int(stop.code or 0)
    try:
        return options.run(options) or 0
    except (InvalidFile, ToolError, WarehouseUnavailable, OSError) as error:
        print(error, file=sys.stderr)
        return 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="secondkey ontology", description="Write, check and build an ontology project."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(
        name: str, run: Callable[..., int | None], opens: bool = True
    ) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=run.__doc__, description=run.__doc__)
        command.set_defaults(run=(lambda options: _with_project(run, options)) if opens else run)
        command.add_argument(
            "--project-dir", type=Path, default=Path(), metavar="DIR", help="default: here"
        )
        return command

    add("init", _init, opens=False).add_argument("folder", nargs="?", type=Path)
    new = add("new", _new, opens=False)
    new.add_argument("kind", choices=["object"])
    new.add_argument("name")
    importer = add("import", _import, opens=False)
    importer.add_argument("kind", choices=["dbt"])
    importer.add_argument("path", type=Path, help="a manifest.json, schema.yml or dbt folder")
    live = "also check tables, columns and functions in the warehouse"
    add("validate", _validate).add_argument("--live", action="store_true", help=live)
    for name, step in _STEPS.items():
        add(name, step)
    add("build", _build).set_defaults(live=False)
    add("debug", _debug)
    show = add("show", _show)
    show.add_argument("object")
    key = "a value, or COLUMN=VALUE for each column of a composite identity"
    show.add_argument("--key", "--id", action="append", required=True, help=key)
    add("docs", _docs).add_argument("-o", "--output", type=Path, metavar="FILE")
    export = add("export", _export)
    export.add_argument("-o", "--output", type=Path, metavar="FILE")
    export.add_argument("--format", choices=["turtle", "xml", "json-ld"], default="turtle")
    add("schema", _schema, opens=False).add_argument("kind", choices=["object", "project"])
    return parser


def _with_project(run: Callable[[Ontology, Options], int | None], options: Options) -> int | None:
    project = check_folder(options.project_dir)
    with Ontology(project) as ontology:
        try:
            return run(ontology, options)
        except (QueryFailed, WarehouseUnavailable) as error:
            print(error, file=sys.stderr)
            # Only `show` reads rows, whose values a driver's message might quote.
            if error.detail and run is not _show:
                print(redact_text(error.detail, project.connection), file=sys.stderr)
            return 1


def _report(path: Path, written: bool) -> None:
    print(f"{'Created' if written else 'Kept'} {path}")


def _init(options: Options) -> None:
    """Write a small project to start from."""
    folder = options.folder or options.project_dir
    for path, written in scaffold.init(folder):
        _report(path, written)
    print(f"\nNext: secondkey ontology build --project-dir {folder}")


def _new(options: Options) -> None:
    """Write an empty object."""
    require_project(options.project_dir)
    _report(scaffold.new_object(options.project_dir, options.name), True)


def _import(options: Options) -> None:
    """Draft objects from dbt models."""
    for model in dbt.read_models(options.path):
        if not dbt.is_usable(model.name):
            print(f"Skipped the model {model.name!r}: it is not a valid name", file=sys.stderr)
            continue
        for column in model.columns.values():
            if not dbt.is_usable(column.name):
                print(f"Skipped {model.name}.{column.name!r}: not a valid name", file=sys.stderr)
        path = options.project_dir / "objects" / f"{model.name.lower()}.yml"
        is_free = not path.with_suffix(".yaml").exists()
        _report(path, is_free and scaffold.create(path, dbt.draft_object(model)))
    print("\nNext: fill in each TODO, then run `secondkey ontology validate`.")


def _schema(options: Options) -> None:
    """Print the JSON Schema that gives an editor completion."""
    schema = format.OBJECT if options.kind == "object" else format.PROJECT
    print(json.dumps(format.document(schema), indent=2))


def _validate(ontology: Ontology, options: Options) -> None:
    """Report every problem in the project."""
    project = ontology.project
    if options.live:
        project = settle(project, [*project.warnings, *check_live(ontology.warehouse)])
    for warning in project.warnings:
        print(warning, file=sys.stderr)
    counts = {"object": project.objects, "tool": ontology.tools, "warning": project.warnings}
    summary = (f"{len(items)} {noun}{'s' * (len(items) != 1)}" for noun, items in counts.items())
    print(f"{project.name} is valid: {', '.join(summary)}")


def _compile(ontology: Ontology, _: Options) -> None:
    """Write views, catalogue, tool manifest and docs to target/."""
    print(f"Wrote {artifacts.compile_project(ontology.project)}")


def _seed(ontology: Ontology, _: Options) -> None:
    """Run the seed files."""
    print(f"Ran {run_seeds(ontology.warehouse)} seed statements")


def _run(ontology: Ontology, _: Options) -> None:
    """Create one view for each object."""
    for name in create_views(ontology.warehouse):
        print(f"Created the view {name}")


def _test(ontology: Ontology, _: Options) -> int:
    """Check keys, references and states against the data."""
    outcomes = list(run_tests(ontology.warehouse))
    passed = sum(outcome.status == "PASS" for outcome in outcomes)
    print(*outcomes, f"{passed} of {len(outcomes)} data tests passed", sep="\n")
    return int(passed < len(outcomes))


_STEPS: dict[str, Callable[[Ontology, Options], int | None]] = {
    "compile": _compile,
    "seed": _seed,
    "run": _run,
    "test": _test,
}


def _build(ontology: Ontology, options: Options) -> int:
    """Validate, compile, seed, run and test."""
    return int(any(step(ontology, options) for step in (_validate, *_STEPS.values())))


def _debug(ontology: Ontology, _: Options) -> None:
    """Show the connection's settings, and try it."""
    project, warehouse = ontology.project, ontology.warehouse
    print(f"adapter: {project.adapter}")
    for key, value in project.connection.items():
        print(f"{key}: {redact_setting(key, value)}")
    print(f"timezone: {project.timezone}\ntimeout: {project.timeout:g}s")
    start = time.perf_counter()
    warehouse.fetch(warehouse.statement(exp.select("1")), {})
    print(f"Connected in {(time.perf_counter() - start) * 1000:.0f} ms")


def _show(ontology: Ontology, options: Options) -> None:
    """Print one record and its actions. Sensitive values are left out."""
    print(*show_record(ontology, options.object, options.key), sep="\n")


def _docs(ontology: Ontology, options: Options) -> None:
    """Write the project as one HTML page."""
    path = options.output or ontology.project.folder / artifacts.PAGE
    artifacts.write(path, render_page(ontology.project))
    print(f"Wrote {path}")


def _export(ontology: Ontology, options: Options) -> None:
    """Write the project as OWL."""
    from ontologiq.authoring.owl import to_graph  # rdflib is slow to import.

    text = to_graph(ontology.project).serialize(format=options.format)
    if options.output:
        artifacts.write(options.output, text)
        print(f"Wrote {options.output}")
    else:
        sys.stdout.buffer.write(text.encode())  # These formats are UTF-8, whatever the terminal is.
