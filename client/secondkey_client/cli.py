"""The `secondkey-client` command. It imports nothing that could be missing until it is safe to."""

import argparse
import os
import sys
import threading

BLOCK = 2  # The only exit code that makes Claude Code stop a call.


def main() -> int:
    options = _parser().parse_args()
    try:
        return int(options.run(options))
    except BaseException as error:
        print(f"secondkey-client: {_described(error)}", file=sys.stderr)
        return BLOCK


def _described(error: BaseException) -> str:
    from secondkey_client.errors import SecondkeyError

    return str(error) if isinstance(error, SecondkeyError) else f"{type(error).__name__}: {error}"


def _hook(options: argparse.Namespace) -> int:
    if options.settings:
        from secondkey_client.claude_code import settings

        print(settings(options.wait, options.deadline, options.own_server))
        return 0
    seconds = options.wait + options.deadline
    watchdog = threading.Timer(seconds, _block, [f"it had no answer within {seconds:g} s"])
    watchdog.daemon = True
    watchdog.start()
    try:
        from secondkey_client.claude_code import answer

        code, out, err = answer(sys.stdin.buffer, options.wait, options.own_server)
        sys.stdout.write(out)
        sys.stdout.flush()
        sys.stderr.write(err)
    except BaseException as error:
        _block(f"{type(error).__name__}: {error}")
    return code


def _block(cause: str) -> None:
    text = (
        f"Not run: the Secondkey hook failed, which counts as a denial ({cause[:1000]}). "
        "Do not work around this. Try again later, or tell the user.\n"
    )
    try:
        os.write(2, text.encode(errors="replace"))
    finally:
        os._exit(BLOCK)


def _mcp(options: argparse.Namespace) -> int:
    from secondkey_client.bridge import Bridge
    from secondkey_client.transport import Transport

    Bridge(Transport(timeout=options.timeout), sys.stdout.buffer).serve(sys.stdin.buffer)
    return 0


def _seconds(text: str) -> float:
    if not 0 <= (seconds := float(text)) <= 86_400:
        raise argparse.ArgumentTypeError("give 0 to 86400 seconds")
    return seconds


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="secondkey-client",
        description="Connects an agent to the gateway at SECONDKEY_URL, with SECONDKEY_TOKEN.",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    hook = commands.add_parser("hook", help="judge the tool call that a coding agent sends")
    hook.set_defaults(run=_hook)
    hook.add_argument("agent", choices=["claude-code"])
    hook.add_argument("--settings", action="store_true", help="print the settings that install it")
    hook.add_argument(
        "--wait",
        type=_seconds,
        default=0,
        metavar="SECONDS",
        help="how long a held call waits for a person (default: 0)",
    )
    hook.add_argument(
        "--deadline",
        type=_seconds,
        default=20,
        metavar="SECONDS",
        help="block the call when this much more has passed without an answer (default: 20)",
    )
    hook.add_argument(
        "--own-server",
        default="",
        metavar="NAME",
        help="the name of this gateway among Claude Code's MCP servers; its tools are judged there",
    )
    mcp = commands.add_parser("mcp", help="serve the gateway's tools over MCP on stdin and stdout")
    mcp.set_defaults(run=_mcp)
    mcp.add_argument(
        "--timeout",
        type=_seconds,
        default=300,
        metavar="SECONDS",
        help="how long the gateway may stay silent (default: 300)",
    )
    return parser
