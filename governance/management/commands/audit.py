import os
import sys
from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import Any

from tqdm import tqdm

from governance.audit import chain, export, verifying
from governance.audit.chain import Head
from governance.management.base import StoreCommand
from governance.models import AuditEvent


def heads(text: str) -> list[Head]:
    """One head, or a file with one on each line."""
    try:
        return [Head.parse(text)]
    except ValueError as not_a_head:
        try:
            data = Path(text).read_bytes()
        except OSError as error:
            raise ArgumentTypeError(f"{text}: {error.strerror}; {not_a_head}") from None
    # PowerShell's `>` writes UTF-16.
    encoding = "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    found = []
    for number, line in enumerate(data.decode(encoding, "replace").splitlines(), 1):
        try:
            found += [Head.parse(line)] if line.strip() else []
        except ValueError as error:
            raise ArgumentTypeError(f"{text}:{number}: {error}") from None
    if not found:
        raise ArgumentTypeError(f"{text} holds no head")
    return found


class Command(StoreCommand):
    help = "Verify the audit log's chain, print its head, or export its rows."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        verify = actions.add_parser("verify", help="exit 1 and name the first row that is wrong")
        verify.add_argument(
            "--head",
            type=heads,
            action="extend",
            default=[],
            metavar="HEAD_OR_FILE",
            help="what `audit head` printed earlier; shows a cut or rewritten tail",
        )
        verify.add_argument(
            "--progress", action="store_true", help="show it even if stderr is not a terminal"
        )
        actions.add_parser("head", help="print the chain's end, to keep somewhere else")
        rows = actions.add_parser("export", help="write the rows to stdout, oldest first")
        rows.add_argument("--format", choices=["jsonl", "csv"], default="jsonl")
        rows.add_argument("--after", type=int, metavar="ID", help="only sealed rows after this one")

    def handle(self, *, action: str, **options: Any) -> None:
        if action == "verify":
            self.verify(options["head"], options["progress"])
        elif action == "head":
            self.stdout.write(str(chain.head()))
        else:
            self.export(options["format"], options["after"])

    def verify(self, exported: list[Head], progress: bool) -> None:
        hidden = False if progress else None  # To tqdm, None means "unless on a terminal".
        with tqdm(total=chain.head().id, unit=" rows", leave=False, disable=hidden) as bar:
            found = verifying.verify(exported, lambda row_id: bar.update(row_id - bar.n))
        self.stdout.write(f"The chain is intact: {found.sealed:,} sealed rows. Head: {found.head}")
        self.stdout.write(f"Rows that a worker has yet to seal: {found.unsealed:,}")
        if not exported:
            self.stdout.write("Not checked: whether the newest rows were cut off. Pass --head.")

    def export(self, form: Any, after: int | None) -> None:
        rows = AuditEvent.objects.order_by("id")
        if after is not None:
            # Past the seals, a row with a lower id may yet appear, and the next call would miss it.
            rows = rows.filter(id__gt=after, id__lte=chain.head().id)
        try:
            for line in export.lines(rows, form):
                self.stdout.write(line, ending="")
            self.stdout.flush()
        except BrokenPipeError:
            # The reader, `head` perhaps, has had enough; Python would complain again at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(1)
