import duckdb
from playwright.sync_api import expect

from governance import release
from governance.models import AuditEvent
from tests.support import world


def test_a_reader_sees_records_but_no_sensitive_value(visit, reader, claims):
    with duckdb.connect(claims / "claims.duckdb", read_only=True) as warehouse:
        rows = warehouse.sql("SELECT medical_notes FROM claims").fetchall()
    secrets = [notes for (notes,) in rows if notes]
    page = visit(reader)
    page.get_by_role("link", name="Ontology").click()
    page.get_by_role("link", name="claim", exact=True).click()
    expect(page.get_by_role("row", name="medical_notes")).to_contain_text("never shown")
    page.get_by_role("link", name="See the records").click()
    expect(page.locator("tbody tr")).to_have_count(len(rows))
    assert secrets and not any(secret in page.content() for secret in secrets)
    page.get_by_label("claim_id").fill("501")
    page.get_by_role("button", name="Find").click()
    expect(page.locator("tbody tr")).to_have_count(1)
    looked = AuditEvent.objects.filter(event="records.viewed", actor="user:reader")
    assert [len(row.data["records"]) for row in looked] == [1, len(rows)]


def test_records_need_their_own_permission_and_a_sound_request(console, editor, reader, claims):
    base = f"ontologysource/{next(iter(release.active().projects))}/objects"
    assert console(editor).open(f"{base}/claim/").status_code == 200
    assert console(editor).open(f"{base}/claim/records/").status_code == 403
    assert console(reader).open(f"{base}/nothing/records/").status_code == 404
    assert (
        "cursor" in console(reader).open(f"{base}/claim/records/", cursor="x").context_data["fault"]
    )


def test_a_typed_password_is_on_no_page(console, editor, tmp_path):
    folder, desk = world.copy_claims(tmp_path), console(editor)
    for password in ("first-sesame", "second-sesame"):
        (folder / "ontologiq.yml").write_text(
            "name: claims\nadapter: postgres\n"
            f"connection: {{host: 127.0.0.1, user: a, database: b, password: {password}}}\n"
        )
        world.load(folder)
    paths = ["ontologysource/claims/files/", "release/2/change/", "release/3/change/"]
    paths += ["release/1/roll-back/", "release/3/export/", "draft/export/", "draft/"]
    replies = [desk.open(path) for path in paths]
    assert {(reply.status_code, "sesame" in reply.text) for reply in replies} == {(200, False)}
    assert "A hidden value" in replies[2].text
