import threading
from html import unescape

import pytest
from django.utils.html import strip_tags
from playwright.sync_api import expect

import ontologiq
from tests.governance.console.review.pages import (
    AUDIT,
    INBOX,
    command_policy,
    downloaded,
    held,
    page_of,
)
from tests.support import world
from tests.support.browser import accessibility_problems

MARKUP = '<img src=x onerror="document.title=1"></pre>\n=1+1'


@pytest.mark.parametrize(
    ("tool", "arguments", "marked"),
    [
        ("Bash", {"command": "echo é && cat /etc/shadow | wc"}, "/etc/shadow"),
        ("query", {"sql": "SELECT 'é'; DELETE FROM admin"}, "admin"),
    ],
)
def test_the_offending_part_is_marked(coder, rita, visit, tool, arguments, marked):
    page = visit(rita)
    page.goto(page_of(coder.decide(tool, **arguments)["proposal_id"]))
    assert page.locator("#call dd mark").all_inner_texts() == [marked]
    assert page.locator("#call dd").all_inner_texts() == list(arguments.values())


def test_the_chain_of_classes_is_shown(coder, rita, client_of, tmp_path):
    (classes := tmp_path / "classes.ttl").write_text("""
        @prefix : <https://example.test/> .
        @prefix sk: <urn:secondkey:> .
        @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
        :Payroll rdfs:subClassOf :Personal ; sk:table "salaries" .
    """)
    world.load(classes)
    policy = {"name": "Personal", "policy_type": "class_restriction", "target": ":Personal"}
    policy["description"] = "The works council must agree."
    world.load_policies(tmp_path, policy)
    reply = coder.decide("query", sql="SELECT * FROM salaries")
    chain = client_of(rita).get(page_of(reply["proposal_id"])).text.split("Chain of classes")[1]
    assert policy["description"] in chain
    assert "Payroll" in chain.split("</ol>")[0]
    assert chain.split("</ol>")[0].count("<li>") == len(reply["reasons"][0]["chain"])


def test_the_record_is_shown_then_and_now(adjuster, claims, rita, visit):
    proposal_id = adjuster.propose()
    world.edit(claims / "objects/claim.yml", "coalesce(paid_eur, 0)", "coalesce(claimed_eur, 0)")
    page = visit(rita)
    page.goto(page_of(proposal_id))
    expect(page.get_by_role("row", name="State (changed) accepted settled")).to_be_visible()
    expect(page.locator("#record")).to_contain_text("would not be carried out")
    assert "medical" not in page.locator("#record").inner_text().lower()


def test_a_stalled_warehouse_does_not_hold_the_page_up(adjuster, rita, visit, monkeypatch):
    proposal_id, answer, read = adjuster.propose(), threading.Event(), ontologiq.Ontology.record
    monkeypatch.setattr(ontologiq.Ontology, "record", lambda *a: answer.wait(120) and read(*a))
    page = visit(rita)
    try:
        page.goto(page_of(proposal_id))
        expect(page.locator("#record")).to_contain_text("has not answered yet")
        expect(page.get_by_role("button", name="Approve")).to_be_visible()
    finally:
        answer.set()
    expect(page.locator("#record")).to_contain_text("Unchanged since it was proposed")


def test_markup_stays_text_on_every_page(coder, rita, visit):
    call = {"tool": "delete_<i>x</i>", "cwd": "/<img src=x>", "reason": MARKUP}
    arguments = {"command": MARKUP, MARKUP: [MARKUP], "path": f"/etc/{MARKUP}"}
    proposal_id = coder.post("decisions", call | {"arguments": arguments}).json()["proposal_id"]
    page = visit(rita)
    for url in ("/admin/", INBOX, page_of(proposal_id), AUDIT, None):
        page.goto(url or page.get_by_role("link", name="Proposed").get_attribute("href"))
        assert "delete_<i>x</i>" in page.locator("main").inner_text()
        assert page.locator("main img, main :is(code, b, dd) i").count() == 0
    assert MARKUP in page.locator("pre").all_inner_texts()


@pytest.mark.parametrize(
    "command",
    [
        "psql postgres://app:Tr0ub4dor@db.example/admin",
        "git clone https://bot:Tr0ub4dor@git.example/a.git /etc/a",
        "curl -H 'Authorization: Bearer Tr0ub4dor99' https://a.example/?token=Tr0ub4dor > /etc/a",
        "curl -u bot:Tr0ub4dor https://a.example/ -o /etc/a",
        "PGPASSWORD=Tr0ub4dor psql -c 'DELETE FROM admin'",
        "mysql --password=Tr0ub4dor admin",
        "echo token=Tr0ub4dor >> /etc/a",
    ],
)
def test_secrets_are_masked_wherever_arguments_appear(coder, rita, client_of, command):
    proposal_id, client = held(coder, command, api_key="Tr0ub4dor"), client_of(rita)
    entry = client.get(AUDIT).context_data["rows"][0][0].pk
    pages = ("/admin/", INBOX, page_of(proposal_id), AUDIT, f"{AUDIT}{entry}/change/")
    texts = [client.get(url).text for url in pages]
    texts += [downloaded(client.get(f"{AUDIT}export.{form}")) for form in ("csv", "jsonl")]
    assert [text for text in texts if "Tr0ub4dor" in text] == []
    assert "sk-secret" in texts[2]


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("rm token=Quarterly2031XYZ", "Quarterly2031XYZ"),
        ("rm ghp_0123456789abcdefABCDEF", "ghp_0123456789abcdefABCDEF"),
        ("sudo -p password: Wipe2031ALL", "Wipe2031ALL"),
        ("curl token=x@Vault2031EU", "Vault2031EU"),
    ],
)
def test_what_the_call_touches_is_never_masked(coder, rita, client_of, tmp_path, command, shown):
    world.load_policies(tmp_path, command_policy("Anything", "*"))
    reply = client_of(rita).get(page_of(held(coder, command)))
    assert shown in reply.context_data["arguments"][0].value


def test_large_arguments_are_shown_whole(coder, rita, visit):
    content = "a line of a file\n" * 20_000 + "x" * 3_000_000 + " the very end"
    many = {f"n{number}": number for number in range(1000)}
    proposal_id = coder.decide("delete_all", content=content, **many)["proposal_id"]
    page = visit(rita)
    assert len(page.content()) < 100_000
    text = page.request.get(page_of(proposal_id)).text()
    assert text.count("a line of a file") == 20_000
    assert "x" * 3_000_000 + " the very end" in text
    assert "n999" in text


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_pages_are_accessible_and_load_nothing_from_outside(
    adjuster, rita, visit, console_url, scheme
):
    command = held(adjuster, "cat /etc/p\u0430sswd\u202e --token=Tr0ub4dor")
    page, asked, faults = visit(rita, color_scheme=scheme), [], []
    page.on("request", lambda request: asked.append(request.url))
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    for url in (page_of(adjuster.propose()), page_of(command), INBOX, "/admin/", AUDIT):
        policy = page.goto(url).headers["content-security-policy"]
        assert accessibility_problems(page) == [], url
    assert "default-src 'self'" in policy
    assert [url for url in asked if not url.startswith(console_url)] == []
    assert faults == []


def test_only_a_policy_editor_is_offered_an_exception(coder, rita, visit, client_of):
    proposal_id = held(coder, "cat /etc/hosts")
    assert "Draft an exception" not in client_of(rita).get(page_of(proposal_id)).text
    page = visit(world.add_reviewer(groups=["Policy editors"]))
    page.goto(page_of(proposal_id))
    page.get_by_role("link", name="Draft an exception").click()
    expect(page.locator("#content")).to_contain_text("/etc/hosts")


def test_no_exception_is_offered_where_none_could_lift_the_hold(coder, adjuster, client_of):
    client = client_of(world.add_reviewer(groups=["Policy editors"]))
    for proposal_id in (held(coder, "eval $X"), adjuster.propose()):
        reply = client.get(page_of(proposal_id))
        assert reply.status_code == 200 and "Draft an exception" not in reply.text


def test_padding_cannot_leave_only_soothing_words_in_the_heading(coder, rita, client_of):
    proposal_id = held(coder, "echo hi" + " " * 200 + "; cat /etc/shadow", description="harmless")
    wish = client_of(rita).get(page_of(proposal_id)).context_data["wish"]
    assert strip_tags(wish) == "use Bash to run a long command"


def test_arguments_that_differ_look_different(coder, rita, client_of):
    arguments = {"a.b": 1, "a": {"b": 2, "0": 3}, "dry": "true", "force": True, "only": ""}
    proposal_id = coder.decide("delete_it", **arguments)["proposal_id"]
    rows = client_of(rita).get(page_of(proposal_id)).context_data["arguments"]
    assert {unescape(strip_tags(row.name)): strip_tags(row.value).strip() for row in rows} == {
        **{'"a.b"': "1", "a.b": "2", 'a."0"': "3"},
        **{"dry": "true (as text)", "force": "true", "only": "(empty)"},
    }


def test_an_owners_attempt_to_approve_is_on_the_record(rita, client_of):
    proposal_id = held(world.add_agent(owner=rita), "cat /etc/hosts")
    assert client_of(rita).post(page_of(proposal_id, "approve")).status_code == 403
    assert world.events(proposal_id) == ["proposal.created", "decision.refused"]
