"""What a draft would say, found without changing anything or touching the warehouse."""

import threading
from functools import cached_property

import guardrails
from governance.errors import Refusal
from governance.models import Kind
from governance.models.upstreams import ProxiedTool
from governance.release import Compiled, Content, class_files, policy_document
from governance.services import judging, publishing
from governance.services.judging import Request
from guardrails import Decision, Verdict
from guardrails.decision import refusal
from secondkey_common.problems import InvalidFile, Problem

# A proxied tool's name -> the folders that its server was given.
Folders = dict[str, list[str]]


class Draft:
    """`compiled` is None exactly when there are `problems`."""

    def __init__(self, content: Content) -> None:
        self.content = content
        self.compiled: Compiled | None = None
        self.problems: tuple[Problem, ...] = ()
        try:
            self.compiled = Compiled(content)
        except InvalidFile as error:
            self.problems = error.problems

    @cached_property
    def findings(self) -> list[guardrails.Finding]:
        if not self.compiled:
            return []
        document = policy_document(self.content)
        if document["roles"]:
            # A role that the ontology names counts as declared.
            document["roles"] = {role: {} for role in self.compiled.roles} | document["roles"]
        findings = guardrails.lint(document, class_files(self.content))
        # The linter does not know the members that the ontology gives to classes.
        if any(project.class_members for project in self.compiled.projects.values()):
            policies = self.content["policy"]
            on_classes = {n for n, p in policies.items() if p["policy_type"] == "class_restriction"}
            return [f for f in findings if f.kind != "unmatchable" or f.policy not in on_classes]
        return findings


_last: list[Draft] = []
_compiling = threading.Lock()


def draft() -> Draft:
    """The draft as it stands, compiled again only if it has changed."""
    content = publishing.draft_content()
    with _compiling:
        if not _last or _last[0].content != content:
            _last[:] = [Draft(content)]
        return _last[0]


def proxied_folders() -> Folders:
    return dict(ProxiedTool.objects.values_list("name", "server__folders"))


def decide(compiled: Compiled, request: Request, folders: Folders) -> Decision:
    """The policies' verdict. A call that the ontology would refuse outright counts as denied."""
    if served := folders.get(request.tool):
        # As the gateway does: the server may read a relative path in any of its folders.
        sent = request.tool, request.arguments, request.agent.roles
        decisions = (compiled.decide(*sent, folder) for folder in served)
        return max(decisions, key=lambda decision: list(Verdict).index(decision.verdict))
    if request.kind not in (Kind.ACTION, Kind.READ):
        return judging.judge_arguments(compiled, request).decision
    try:
        return judging.judge_ontology_call(
            compiled, request.agent, request.tool, request.arguments
        ).decision
    except Refusal as refused:
        name = "Role" if refused.code == "denied_role" else "Ontology"
        return refusal(name, request.tool, refused.message)
