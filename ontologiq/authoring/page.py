"""The project as one HTML page, for whoever has to sign it off. It loads nothing else."""

from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

from ontologiq.authoring.diagram import draw
from ontologiq.loading.definition import describe_param
from ontologiq.model import Action, BusinessObject, Caller, Grant, Project, Property, spell_duration

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


class Html(str):
    """Markup. Any other text is escaped on its way into the page."""


def _join(*parts: str) -> Html:
    return Html("".join(part if isinstance(part, Html) else escape(part) for part in parts))


def _tag(name: str, *parts: str, **attributes: str) -> Html:
    given = "".join(f' {key.rstrip("_")}="{escape(text)}"' for key, text in attributes.items())
    return Html(f"<{name}{given}>{_join(*parts)}</{name}>")


def _code(text: str) -> Html:
    return _tag("code", text)


def _lines(parts: Iterable[str]) -> Html:
    return Html("<br>".join(map(_join, parts)))


def _link(name: str) -> Html:
    return _tag("a", name, href=f"#object-{name}")


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Html:
    body = [_tag("tr", *(_tag("td", cell) for cell in row)) for row in rows]
    head = _tag("tr", *(_tag("th", heading, scope="col") for heading in headings))
    return _tag("div", _tag("table", head, *body), class_="wide") if body else Html()


def render_page(project: Project) -> str:
    about = f"{len(project.objects)} objects on {project.adapter}. Version {project.digest}."
    head = _join(
        Html('<meta charset="utf-8"><meta name="viewport" content="width=device-width">'),
        Html(f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'),
        _tag("title", f"{project.name}: objects and roles"),
        _tag("style", Html(Path(__file__).with_name("page.css").read_text(encoding="utf-8"))),
    )
    body = _join(
        _tag("h1", project.name),
        _tag("small", about),
        _tag("h2", "Objects"),
        _tag("p", "An arrow points from an object to one that it belongs to."),
        _tag("div", Html(draw(project)), class_="wide"),
        _tag("h2", "What each role can do"),
        _tag("p", "This is what the ontology allows. The gateway's policies can only narrow it."),
        _roles(project),
        *map(_object, project.objects.values()),
    )
    return f"<!doctype html>\n{_tag('html', _tag('head', head), _tag('body', body), lang='en')}\n"


def _roles(project: Project) -> Html:
    roles = sorted(project.roles)
    callers = [*(Caller((role,)) for role in roles), Caller()]
    rows = [
        [_link(name), *(_abilities(obj, caller) for caller in callers)]
        for name, obj in project.objects.items()
    ]
    return _table(["Object", *roles, "Any other agent"], rows)


def _abilities(obj: BusinessObject, caller: Caller) -> Html:
    grants = [grant for grant in obj.grants if grant.covers(caller)]
    items: list[str] = []
    if grants or not obj.grants:
        items.append("read some records" if grants and all(g.where for g in grants) else "read")
    for action in obj.actions.values():
        if caller.roles and caller.roles[0] in action.roles:
            need = "with approval" if action.approval_required else "no approval"
            need = "approval at times" if action.when else need
            link = _tag("a", action.name, href=f"#action-{obj.name}.{action.name}")
            items.append(_join(link, _tag("small", need + ", if entitled" * bool(action.where))))
    return _join(*(_tag("div", item) for item in items)) or _join("nothing")


def _object(obj: BusinessObject) -> Html:
    facts = {
        "Table": _code(obj.table),
        "Identity": _code(", ".join(obj.identity)),
        "Class": obj.owl_class and _code(obj.owl_class),
        "Read by": _lines(map(_grant, obj.grants)) or "every agent",
    }
    properties = [
        [
            _join(prop.name, _tag("small", prop.description)),
            prop.type,
            _code(prop.expression.text),
            _shown_to(prop),
        ]
        for prop in obj.properties.values()
    ]
    states = [[s.name, _code(s.condition.text) if s.condition else "otherwise"] for s in obj.states]
    relations = [
        [r.name, _join(r.type.replace("_", " "), " ", _link(r.target)), r.description]
        for r in obj.relations.values()
    ]
    return _tag(
        "section",
        _tag("h2", obj.name),
        _tag("p", obj.description),
        _facts(facts),
        _table(["Property", "Type", "From", "Shown to"], properties),
        _table(["State", "The first that is true"], states),
        _table(["Relation", "Leads to", "About"], relations),
        *map(_action, obj.actions.values()),
        id=f"object-{obj.name}",
    )


def _grant(grant: Grant) -> Html:
    who = ", ".join(grant.roles) or "any agent"
    return _join(who, " where ", _code(grant.where.text)) if grant.where else _join(who)


def _shown_to(prop: Property) -> Html:
    if prop.sensitive:
        return _tag("mark", "no agent")
    guards = [Html(" or ".join(map(_grant, grants))) for grants in prop.guards]
    return Html("; and ".join(guards)) or _join("every reader")


def _action(action: Action) -> Html:
    people = "one person" if action.approvers == 1 else f"{action.approvers} people"
    approval = _join(people, f" in the queue {action.queue}" if action.queue else "")
    if action.when:
        approval = _join(approval, ", when ", _code(action.when.text))
    elif not action.approval_required:
        approval = _join(_tag("mark", "none"), ", for an agent that may act unattended")
    effect = action.would
    facts = {
        "Roles": ", ".join(action.roles),
        "Entitled if": _code(action.where.text) if action.where else "",
        "Requires": _code(action.requires.text) if action.requires else "",
        "Inputs": _lines(
            _join(_code(n), ": ", describe_param(p)) for n, p in action.params.items()
        ),
        "Approval": approval,
        "Expires after": spell_duration(action.expires_in) if action.expires_in else "",
        "Limits": _lines(f"{limit}, then {limit.exceeded}" for limit in action.limits),
        "Effect": _join(effect["type"], " ", _code(effect.get("template") or effect["module"])),
    }
    heading = _tag("h3", f"Action: {action.name}", id=f"action-{action.object}.{action.name}")
    return _join(heading, _tag("p", action.description), _facts(facts))


def _facts(facts: dict[str, str]) -> Html:
    return _tag(
        "dl", *(_join(_tag("dt", k), _tag("dd", text)) for k, text in facts.items() if text)
    )
