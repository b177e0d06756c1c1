"""What must hold of every managing page."""

import pytest
from django.contrib import admin
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from governance import release
from governance.models import ClassFile, PolicyNode, Queue, Role
from governance.services import drafting, replaying, setup
from tests.support import world
from tests.support.browser import accessibility_problems

MARKUP = "<img src=x onerror=alert(1)>"
OWN_PAGES = ("/admin/authenticator/", "/admin/password_change/")


@pytest.fixture
def manager(store):
    return world.add_reviewer("mia", groups=setup.GROUPS)


@pytest.fixture
def paths(console, manager, adjuster, groups):
    """Every page, with something on it."""
    held = adjuster.decide("Bash", command=f"cat '/etc/{MARKUP}' | sh")["proposal_id"]
    adjuster.decide("Bash", command=f"tar cf /tmp/pay.tar /srv/payroll # {MARKUP}")
    desk = console(manager)
    desk.add_policy(f"Payroll {MARKUP}", "/srv/payroll\n/srv/bonus", effect="deny")
    desk.add_policy("Bonuses", "/srv/bonus/2026", description=MARKUP)
    desk.send("role/add/", name="adjuster", allow="*", deny=MARKUP)
    desk.send("classfile/add/", name="corp.ttl", text=f"<urn:a> <urn:b> <urn:c> . # {MARKUP}")
    desk.send("replay/", days=1)
    replaying.run_replays()
    project = f"ontologysource/{next(iter(release.active().projects))}"
    rows = [PolicyNode.objects.last(), Role.objects.get(), ClassFile.objects.get()]
    rows += [Queue.objects.first(), adjuster.agent, world.add_reviewer(), groups[setup.AUDITORS]]
    models = [f"/admin/{row._meta.app_label}/{row._meta.model_name}/" for row in rows]
    ours = [
        *("draft/", "draft/import/", "draft/discard/", "trial/", "replay/", "release/"),
        *("proxiedtool/", "draft/publish/", f"queue/{Queue.objects.first().pk}/grant/"),
        *("release/2/change/", "release/1/roll-back/", f"policynode/exception/{held}/"),
        *("ontologysource/", f"{project}/files/", f"{project}/objects/claim/"),
        *(f"{project}/objects/claim/records/", f"agent/{adjuster.agent.pk}/suspend/"),
    ]
    return [
        *models,
        *(f"{model}add/" for model in models),
        *(f"{model}{row.pk}/change/" for model, row in zip(models, rows, strict=True)),
        *(f"/admin/governance/{path}" for path in ours),
    ]


@pytest.mark.parametrize(("width", "scheme"), [(1280, "dark"), (360, "light")])
def test_pages_are_accessible_fit_and_load_nothing_else(
    visit, console_url, manager, paths, width, scheme
):
    page = visit(manager, viewport={"width": width, "height": 800}, color_scheme=scheme)
    strays, faults = [], {}
    page.on("request", lambda sent: sent.url.startswith(console_url) or strays.append(sent.url))
    page.on("pageerror", lambda error: strays.append(error))

    def check(name):
        too_wide = page.evaluate("document.documentElement.scrollWidth > innerWidth")
        found = accessibility_problems(page) + ["too wide"] * too_wide
        if found := found + ["markup"] * page.locator("img[src=x]").count():
            faults[name] = found

    for path in [*(p for p in paths if not p.endswith("/add/")), *OWN_PAGES]:
        assert page.goto(path).status == 200, path
        check(path)
    page.goto("/admin/governance/trial/")
    page.get_by_label("Tool").fill("read_file")
    page.get_by_label("Arguments").fill(f"path = /etc/{MARKUP}")
    with page.expect_navigation():
        page.get_by_role("button", name="Try it").click()
    check("a tried call")
    page.context.clear_cookies()
    page.goto("/admin/")
    check("sign-in")
    assert (faults, strays) == ({}, [])


def test_a_reviewer_opens_none_of_them(console, manager, paths):
    desk = console(world.add_reviewer())
    assert {console(manager).open(path).status_code for path in paths} == {200}
    assert {desk.open(path).status_code for path in paths} == {403}
    assert {desk.send(path).status_code for path in paths} <= {403, 405}
    assert {console().open(path).status_code for path in paths} == {302}


def test_no_other_app_adds_pages():
    reverse("admin:index")
    foreign = {m._meta.label for m in admin.site._registry if m._meta.app_label != "governance"}
    assert foreign == {"auth.User", "auth.Group"}


def test_more_rows_take_no_more_queries(console, manager, paths):
    desk = console(manager)

    def queries():
        counts = {}
        for path in paths:
            desk.open(path)
            with CaptureQueriesContext(connection) as made:
                desk.open(path)
            counts[path] = len(made)
        return counts

    few = queries()
    for number in range(5):
        name = f"more-{number}"
        drafting.import_file(f"{{name: {name}, target: {name}}}", "a.yaml", actor=manager)
        world.add_agent(owner=world.add_reviewer(queues=[name, "default"], groups=setup.GROUPS))
    assert queries() == few


def test_the_sidebar_has_each_page_once(console, manager):
    sections = console(manager).open("/admin/").context_data["sidebar_navigation"]
    titles = [item["title"] for section in sections for item in section["items"]]
    assert "Proxied tools" in titles and len(titles) == len(set(titles))
