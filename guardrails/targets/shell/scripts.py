"""sed, awk and yq programs are text, unless they run commands or open files."""

import re

from guardrails.targets.model import HOLE, READ, WRITE
from guardrails.targets.programs.line import Word
from guardrails.targets.shell.effects import Effects

_UNTIL = r"(?:\\.|(?!{0})[^\\])*+{0}"  # Up to and with a delimiter.
_REGEX = r"(?:\\.|\[\^?+\]?+(?:\[:\w+:\]|[^]\n]){{0,80}}+\]|(?!{0})[^\\])*+{0}"
_sed_filler = re.compile(
    rf"(?:[\s;{{}}!,~+$\d\x01-\x03]|/{_REGEX.format('/')}[IM]*|\\(?P<d>.){_REGEX.format('(?P=d)')}[IM]*)*+",
    re.S,
).match
_sed_command = re.compile(
    rf"""s(?P<s>[^\\\n]){_REGEX.format("(?P=s)")}{_UNTIL.format("(?P=s)")}(?P<flags>[gpiImMe\d\x01-\x03]*)
    | y(?P<y>[^\\\n]){_UNTIL.format("(?P=y)")}{_UNTIL.format("(?P=y)")}
    | (?P<opens>[rRwW])[ \t]*(?P<file>[^\n]*)
    | (?P<runs>e)[^\n]*
    | \#[^\n]*
    | [aic](?:\\.|[^\\\n])*+\\?
    | [:btTv][^\n;]*
    | [=dDFgGhHlnNpPqQxz]""",
    re.S | re.X,
).match

_AWK_TOKEN = re.compile(
    r"""(?P<text>"(?:\\.|[^"\\])*+")|\#[^\n]*|\w+|\|\||>=|>>|\\\n|[^ \t]""",
    re.S,
)
_awk_regex = re.compile("/" + _REGEX.format("/"), re.S).match
_awk_may_act = re.compile(r"system|getline|ARGV|[>|@]").search

_YQ_LOAD = re.compile(r"""(?<![\w.])(?:str|xml_?)?load\w*+\s*+\(\s*+(?:"([^"\\]*+)"\s*+\))?""")
_yq_file = re.compile(r"[/~]|\.\.?/|\w[^\s(|]*\Z").match


def read_sed(script: Word, effects: Effects) -> None:
    text, at = script.literal, 0
    while (filler := _sed_filler(text, at)) and filler.end() < len(text):
        command = _sed_command(text, filler.end())
        if not command or command["runs"] or "e" in (command["flags"] or ""):
            effects.walker.unread(
                "a sed script that runs commands or is not understood", script.span
            )
            return
        if command["opens"]:
            effects.file(
                script.saying(command["file"]), READ if command["opens"] in "rR" else WRITE
            )
        at = command.end()
    if text == HOLE:
        effects.walker.unread("a sed script that is not known", script.span)


def read_awk(program: Word, effects: Effects) -> None:
    text = program.literal
    if not _awk_may_act(text) and text != HOLE:
        return
    tokens = _awk_tokens(text)
    statement, depth = "", 0  # The `print` or `getline` that is being read, and brackets within it.
    for position, token in enumerate(tokens):
        depth += (token in ("(", "[")) - (token in (")", "]"))
        if token in ("print", "printf", "getline"):
            statement, depth = token, 0
        elif token in (";", "}") or depth < 0 or (token == "\n" and tokens[position - 1] != ","):
            statement, depth = "", 0
        opens = (
            statement and not depth and token in (("<",) if statement == "getline" else (">", ">>"))
        )
        name, following = [*tokens[position + 1 : position + 3], ";", ";"][:2]
        if (
            opens
            and name[0] == '"'
            and "\\" not in name
            and following in (";", "}", ")", "\n", ">")
        ):
            effects.file(program.saying(name[1:-1]), READ if token == "<" else WRITE)
        elif opens or token in ("system", "|", "ARGV", "@") or text == HOLE:
            effects.walker.unread("an awk program that runs commands or opens files", program.span)
            return


def read_yq(expression: Word, effects: Effects) -> None:
    if _yq_file(expression.text):  # With no expression, the first operand is a file.
        effects.file(expression, READ)
    for found in _YQ_LOAD.finditer(expression.literal):
        effects.file(expression.saying(found[1] or HOLE), READ)


def _awk_tokens(text: str) -> list[str]:
    tokens: list[str] = []
    at = 0
    regex_can_close = True
    while found := _AWK_TOKEN.search(text, at):
        # After a value a slash divides; anywhere else it opens a regular expression.
        if found[0] == "/" and regex_can_close and (not tokens or tokens[-1] in "(,{};!~&||\n=?:"):
            regex = _awk_regex(text, found.start())
            found, regex_can_close = regex or found, regex is not None
        tokens.append(found[0])
        at = found.end()
    return tokens
