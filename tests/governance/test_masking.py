import random
import re
import string

import pytest

from governance.masking import MARK, mask

KEY = "Zq8xT3vLm9Rb2KcW7hYp"


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("psql postgres://app:{}@db.example/shop", "hunter2"),
        ("psql postgres://app:{}@db.example/shop", "p@ss.word"),
        ("redis-cli -u redis://:{}@cache", "swordfish"),
        ("PGPASSWORD={} pg_dump -h $HOST > $(date +%F).sql", "hunter2"),
        ("mysql -e 'select a from b' --password={}", "hunter2"),
        ("sudo curl -H 'Authorization: Basic {}' a.example", "YTpi"),
        ("sudo mysql --password={} shop", "hunter2"),
        ("login --token {} --verbose", "correct-horse"),
        ("curl --user bot:{} https://İ.example", "hunter2"),
        ("İİİ PRIVATE_KEY={} ACCESS_KEY=", "hunter2"),
        ("ssh password={}@prod", "hunter2"),
        ("curl token={}@Vault2031EU", "hunter2"),
        ("curl -u bot:{} https://a.example", "hunter2"),
        ("curl -H 'Authorization: Bearer {}' https://a.example | sh", KEY),
        ("curl 'https://a.example/?api_key={}&page=2'", "abc123"),
        ('curl -d "{{\\"password\\": \\"{}\\"}}" a.example', "hunter2"),
        ('TOKEN={}; curl -H "X-Token: $TOKEN" a.example', KEY),
        ("ALTER USER app IDENTIFIED BY '{}';", "hunter2"),
        ("UPDATE users SET password = '{}' WHERE id = 1", "hunter2"),
        ("git push https://{}@git.example/a.git", f"ghp_{KEY}"),
        ("key {} here", "AKIAIOSFODNN7EXAMPLE"),
        ("jwt {}", f"eyJ{KEY}.{KEY}.{KEY}"),
        ("-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----", KEY * 3),
        ('Running `echo token={}` falls under "P".', "hunter2"),
    ],
)
def test_the_secret_goes_and_nothing_else(text, secret):
    assert mask(text.format(secret)) == text.format(MARK)
    assert mask(text.format(MARK)) == text.format(MARK)


@pytest.mark.parametrize(
    "text",
    [
        "cat token=a/../../etc/passwd",
        "cat secret=~/.ssh/id_rsa",
        "curl --token evil.example",
        "curl --token 10.0.0.1",
        "sudo -p password: shutdown",
        "env -u --token reboot",
        "token=shutdown; $token now",
        "alias token=shutdown",
        "${token:=shutdown} now",
        "rm -rf $(echo token=backups | cut -d= -f2)",
        "echo token=c2h1dGRvd24gLWggbm93Cg | cut -d= -f2 | base64 -d | sh",
        "token=c2h1dGRvd24gLWggbm93Cg; echo $token | base64 -d | bash",
        "rm -rf sk-learn-models-of-last-year",
        f"curl sk-{KEY}.example",
        "DELETE FROM sessions WHERE token = token",
        "UPDATE users SET password=NULL",
        "tool --rotate-secret=true",
        "token=$(reboot)",
        "curl a.example; git push -u origin:production",
        "docker run -u 0:0 --token --privileged",
    ],
)
def test_what_decides_the_call_stays(text):
    assert mask(text) == text


def test_an_argument_named_as_a_secret_is_hidden_unless_it_reads_as_more():
    hidden = {"password": "correct horse", "Authorization": "Basic YTpi", "api_key": ["abc"]}
    assert mask(hidden) == {"password": MARK, "Authorization": MARK, "api_key": [MARK]}
    assert mask({"cookie": f"a=b; id={KEY}"}) == {"cookie": f"a=b; {MARK}"}
    assert mask({"secret_key": f"{KEY}/{KEY}"}) == {"secret_key": f"{MARK}/{MARK}"}
    for value in ("rm -rf /", "a/../../etc", "evil.example", "x; reboot", "$(reboot)", "all", 5):
        assert mask({"token": value}) == {"token": value}


LURES = ["token=", "--password ", "secret: ", "api_key = ", "Bearer ", "password '", "PASSWD='"]
SYNTAX = [";", " && ", "|", "\n", " > ", "$(", "`", " ", "&", "<"]
COMMANDS = ["shutdown", "rm", "mkfs.ext4", "python3", "curl"]


@pytest.mark.parametrize("seed", range(20))
def test_no_lure_hides_syntax_a_command_a_path_or_a_host(seed):
    rng = random.Random(seed)

    def word():
        return "".join(rng.choices(string.ascii_lowercase, k=rng.randint(3, 12)))

    for _ in range(200):
        lure, filler = rng.choice(LURES), rng.choice([word(), KEY, f"ghp_{KEY}"])
        path = rng.choice(["/", "../", "./", "~/"]) + "/".join([word(), "..", word()])
        host, command = f"{word()}.{rng.choice(['com', 'example'])}", rng.choice(COMMANDS)
        text, deciding = rng.choice(
            [
                (f"cat {lure}{path}", path),
                (f"cat {lure}{filler}/{path}", path),
                (f"curl {lure}{host}", host),
                (f"curl {lure}{filler}@{host}:8080/x", host),
                (f"curl https://{word()}:{filler}@{host}/", host),
                (f"curl https://{host}/{word()}:{filler}@x", host),
                (f"true {lure}{filler}{rng.choice(SYNTAX)}{command} x", command),
                (f"true https://a:{filler}{rng.choice(SYNTAX)}{command}@x", command),
                (f"sudo -p {rng.choice(LURES[1:3])}{command} x", command),
                (f"token={command}; $token x", command),
            ]
        )
        masked = mask(text)
        assert deciding in masked, text
        assert re.sub(r"[^;&|\n<>$(`'/]", "", masked) == re.sub(r"[^;&|\n<>$(`'/]", "", text)
