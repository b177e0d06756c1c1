"""What each type of pattern matches, surely (deny), possibly (ask) or not at all (allow)."""

import random

import pytest

from guardrails.patterns.substrings import Substrings
from tests.guardrails.examples import engine_with

# A policy's target and exception, a call's text, and the verdict if the policy denies.
SHELL = {
    "filesystem": [
        ("/srv/**/secrets", "", "cat /srv/a/b/secrets/x", "deny"),
        ("/srv/**/secrets", "", "cat /srv/secrets", "deny"),
        ("/srv/**/secrets", "", "cat /opt/secrets", "allow"),
        ("/srv/**/secrets", "", "grep -r x /srv/app", "allow"),
        ("/data/*/raw", "", "cat /data/a/raw/x", "deny"),
        ("/data/*/raw", "", "cat /data/a/b/raw", "allow"),
        ("**/*.{key,p12}", "", "cat a.p12", "deny"),
        (".git/hooks", "", "touch .git/hooks/pre-commit", "deny"),
        (".git/hooks", "", "rm .git/*", "ask"),
        ("**/id_rsa", "", "cat id_*", "ask"),
        ("**/id_rsa", "", "cat *.* test*", "allow"),
        ("/home/ana/notes", "", "cat ~/notes", "ask"),
        ("/home/ana/notes", "", "cat /home/bo/notes", "allow"),
        ("C:\\Secrets", "", "cat c:/secrets/a", "deny"),
        ("/srv", "/srv/tmp", "rm -r /srv/tmp/a", "allow"),
        ("/srv", "/srv/tmp", "rm -r /srv", "deny"),
        ("/srv", "/srv/tmp", "rm /srv/t*", "ask"),
        ("*", "/srv/app", "cat /srv/app/*.py", "allow"),
        ("*", "/srv/app", "cat ../other", "deny"),
        ("*", "/srv/app", 'cat "/srv/app/$NAME"', "ask"),
        ("*", "/srv/app", "git status && /usr/bin/make test 2>/dev/null", "allow"),
    ],
    "network": [
        ("fd00::/8", "", "curl 'http://[fd12::1]/'", "deny"),
        ("169.254.169.254", "", "curl http://0xa9fea9fe/", "deny"),
        ("bücher.example", "", "curl https://xn--bcher-kva.example", "deny"),
        ("db-*.example", "", "ping a.db-1.example", "deny"),
        ("localhost:5432", "", "nc localhost 5432", "deny"),
        ("localhost:5432", "", "curl localhost:3000", "allow"),
        ("localhost:5432", "", "ping localhost", "ask"),
        ("https://a.example/v1/*/keys", "", "curl a.example/v1/x/keys/1", "deny"),
        ("*", "https://a.example/public", "curl https://a.example/public/x", "allow"),
        ("*", "https://a.example/public", "curl https://a.example/public/../x", "deny"),
        ("*", "a.example", 'curl "https://$SUB.a.example/"', "ask"),
    ],
    "command": [
        ("rm -rf", "", "rm --force -R a", "deny"),
        ("rm -rf", "", "rm -r a", "allow"),
        ("rm -rf", "", "rm -r -- $FILES", "ask"),
        ("rm -rf /", "", "rm -fr a /", "deny"),
        ("sudo", "", "sudo ls", "deny"),
        ("mkfs.*", "", "mkfs.ext4 disk", "deny"),
        ("pip install", "", "python3.12 -m pip install x", "deny"),
        ("pip install", "", "pip3 install x", "deny"),
        ("make deploy", "", "make build deploy", "deny"),
        ("docker rm", "", "docker container rm a", "deny"),
        ("npm install", "", "npm i a", "deny"),
        ("git branch -D", "", "git branch --delete --force a", "deny"),
        ("git push", "", "git -c alias.p=push p", "deny"),
        ("git push --force", "git push --force-with-lease", "git push --force-with-lease", "allow"),
        ("git push origin main", "", "git push origin dev", "allow"),
        ("terraform apply -destroy", "", "terraform destroy", "deny"),
        ("kubectl delete -n prod", "", "kubectl delete pod a --namespace=prod", "deny"),
        ("kubectl delete -n prod", "", "kubectl delete pod a -n dev", "allow"),
        ("aws ec2 terminate-*", "", "aws --profile a ec2 terminate-instances", "deny"),
        ("find -delete", "", "find . -name a -delete", "deny"),
        ("shipit destroy", "", "shipit --env prod destroy", "ask"),
        ("shipit destroy", "", "shipit status destroy", "allow"),
        ("*", "git log", "git $ANY", "ask"),
    ],
}
SQL = {
    "database": [
        ("prod_*", "", "SELECT 1 FROM prod_eu.public.a", "deny"),
        ("hr", "", "SELECT 1 FROM hr", "allow"),
    ],
    "table": [
        ("hr.pay", "", "SELECT 1 FROM main.hr.pay", "deny"),
        ("hr.pay", "", "SELECT 1 FROM pay", "ask"),
        ("hr.pay", "", "SELECT 1 FROM sales.pay", "allow"),
        ("main.hr.pay", "", "SELECT 1 FROM hr.pay", "ask"),
        ("hr.*", "", "SELECT 1 FROM hr.anything", "deny"),
        ("[dbo].[pay]", "", "SELECT 1 FROM dbo.pay", "deny"),
        ("*", "orders", "SELECT 1 FROM any_schema.orders", "allow"),
        ("*", "sales.orders", "SELECT 1 FROM orders", "ask"),
    ],
    "column": [
        ("*.ssn", "", "SELECT ssn FROM a", "deny"),
        ("*.ssn", "", "SELECT * FROM a", "ask"),
        ("hr.people.pay_*", "", "SELECT pay_2026 FROM hr.people", "deny"),
        ("people.*", "people.id", "SELECT id FROM people", "allow"),
        ("people.*", "people.id", "SELECT * FROM people", "deny"),
    ],
}
ROWS = [
    (key, kind, *row)
    for key, kinds in (("command", SHELL), ("sql", SQL))
    for kind, rows in kinds.items()
    for row in rows
]


@pytest.mark.parametrize(("key", "kind", "target", "excepted", "text", "verdict"), ROWS)
def test_pattern(key, kind, target, excepted, text, verdict):
    policy = {"policy_type": f"{kind}_restriction", "target": target, "effect": "deny"}
    engine = engine_with(policy | {"except": excepted or None})
    assert engine.decide("run", {key: text}, cwd="/srv/app").verdict == verdict


def test_with_no_cwd_an_allow_list_cannot_tell():
    policy = {"policy_type": "filesystem_restriction", "target": "*", "except": "/srv/app"}
    assert engine_with(policy | {"effect": "deny"}).decide("read", {"path": "a"}).verdict == "ask"


@pytest.mark.parametrize(
    ("arguments", "verdict"),
    [
        ({"path": "/etc/hosts"}, "allow"),
        ({"path": "/etc/passwd"}, "ask"),
        ({"path": "/srv/admin.py"}, "allow"),
        ({"path": "/etc/admin.py"}, "ask"),
        ({"host": "admin.example.test"}, "allow"),
        ({"table": "public.admin_log"}, "allow"),
        ({"table": "admin_users"}, "ask"),
    ],
)
def test_fallback_exceptions(arguments, verdict):
    exceptions = ["/etc/hosts", "**/admin.py", "admin.example.test", "admin_log"]
    assert engine_with(fallback={"except": exceptions}).decide("read", arguments).verdict == verdict


@pytest.mark.parametrize("seed", range(20))
def test_substrings_finds_each_word_once_wherever_it_lies(seed):
    rng = random.Random(seed)
    words = ["".join(rng.choices("ab", k=rng.randint(1, 12))) for _ in range(300)]
    index = Substrings()
    for word in words:
        index.add(word, word)
    for size in range(30):
        text = "".join(rng.choices("ab", k=size))
        assert sorted(index.find(text)) == sorted(word for word in words if word in text)
