"""Properties of the word reader, on seeded random input."""

import itertools
import random
import shlex

from guardrails import Engine
from guardrails.targets.braces import expand, marked

ENGINE = Engine.from_nodes([])


def paths_of(command):
    targets = ENGINE.decide("run", {"command": command}).targets
    return [target.value for target in targets if target.kind != "command"]


def quoted(text, rng):
    """One word, each character in a style of its own."""

    def styles(character):
        in_double = "\\" + character if character in '$`"' else character
        yield from (shlex.quote(character), f'"{in_double}"', f"$'\\u{ord(character):04x}'")
        if character != "\n":
            yield "\\" + character

    return "".join(rng.choice(list(styles(character))) for character in text)


def test_any_quoting_of_a_name_gives_that_name():
    rng = random.Random(3)
    for _ in range(1500):
        name = "/x" + "".join(rng.choices("ab é#$`'\"*?[]{},;&|<>()~!=\n\t", k=rng.randint(1, 6)))
        command = f"cat {quoted(name, rng)}"
        assert paths_of(command) == [name], command


def test_braces_give_every_combination_in_order():
    rng = random.Random(4)
    for _ in range(200):
        groups = [
            rng.sample(["a", "bc", "", "d"], rng.randint(2, 3)) for _ in range(rng.randint(1, 4))
        ]
        text = "-".join("{" + ",".join(group) + "}" for group in groups)
        assert expand(marked(text)) == ["-".join(each) for each in itertools.product(*groups)]


def test_a_script_saved_on_windows_reads_the_same():
    script = "set -e\ncd /srv\ncat <<END > a\ntext\nEND\ncat b\n"
    assert (
        paths_of(script.replace("\n", "\r\n")) == paths_of(script) == ["/srv", "/srv/a", "/srv/b"]
    )
