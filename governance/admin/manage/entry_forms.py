"""Forms for the draft's entries. Each gives the `name` and `value` that the services take."""

from typing import Any

from django import forms
from django.utils.html import format_html

import guardrails
from governance.admin.manage import pages
from governance.admin.manage.fields import Lines, SeenForm, Text, TextFile, code_box, prose
from governance.models import DEFAULT_QUEUE, PolicyNode, Queue, Role
from secondkey_common.problems import InvalidFile

MAX_TYPED = 500_000

TYPE_NAMES = {
    "filesystem_restriction": "Files and folders",
    "network_restriction": "Websites and hosts",
    "database_restriction": "Databases",
    "table_restriction": "Tables",
    "column_restriction": "Columns",
    "command_restriction": "Commands",
    "tool_restriction": "Tools",
    "class_restriction": "Classes of things",
    "keyword": "Keyword",
}


def type_name(policy_type: str) -> str:
    return TYPE_NAMES.get(policy_type, TYPE_NAMES["keyword"])


def _explained(value: str, name: str, meaning: str) -> tuple[str, str]:
    return value, format_html("<span><b>{}</b> <small>{}</small></span>", name, meaning)


class EntryForm(SeenForm):
    name = forms.CharField(max_length=500)

    def value(self) -> dict[str, Any]:
        raise NotImplementedError

    def _kept(self, name: str) -> Any:
        """A list that was left alone stays exact, even if a file put a line break in an item."""
        field, cleaned = self.fields[name], self.cleaned_data[name]
        if isinstance(field, Lines) and (initial := self.initial.get(name)):
            return initial if field.clean(field.prepare_value(initial)) == cleaned else cleaned
        return cleaned


class PolicyForm(EntryForm):
    name = forms.CharField(max_length=500, help_text="Reviewers and agents see it as the reason.")
    description = prose("Why it exists", max_length=20_000)
    policy_type = forms.ChoiceField(label="Kind of thing", widget=forms.RadioSelect)
    target = Lines(
        "Patterns",
        "One to a line, like the examples above. A glob is a name in which * stands for anything.",
        required=True,
    )
    exceptions = Lines("Except", "Patterns of the same kind that this policy leaves alone.")
    access = forms.ChoiceField(
        label="When they are",
        initial="read",
        choices=[
            ("read", "Read, changed or deleted"),
            ("write", "Changed or deleted"),
            ("delete", "Deleted"),
        ],
        help_text="Makes no difference for commands and tools.",
    )
    effect = forms.ChoiceField(
        label="A call that matches is",
        initial="ask",
        widget=forms.RadioSelect,
        choices=[
            _explained("ask", "Held for a person", "It waits in a queue until someone decides."),
            _explained("deny", "Denied", "Nobody is asked. A call that only may match is held."),
        ],
    )
    observe = forms.BooleanField(
        label="Observe only",
        required=False,
        help_text="Count the calls that match, and neither hold nor deny them.",
    )
    severity = forms.ChoiceField(
        initial="medium",
        choices=[(word, word.capitalize()) for word in ("low", "medium", "high", "critical")],
        help_text="More severe calls come first in the inbox.",
    )
    queue = forms.ChoiceField(required=False, help_text="Whose inbox a held call goes to.")
    tools = Lines("Only these tools", "One to a line. Empty means every tool.")
    roles = Lines("Only agents with these roles", "One to a line. Empty means every agent.")
    when = Text(
        label="Only when",
        required=False,
        widget=code_box(2),
        help_text="A condition on the call's arguments: amount > 500 AND currency = 'EUR'",
    )

    sections = [
        ("", ["name", "description"]),
        ("What it covers", ["policy_type", "target", "exceptions", "access"]),
        ("What happens", ["effect", "observe", "severity", "queue"]),
        ("Narrow it, if you need to", ["tools", "roles", "when"]),
    ]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # In a file, any other word means keyword.
        if self.initial.get("policy_type", "keyword") not in TYPE_NAMES:
            self.initial["policy_type"] = "keyword"
        self.fields["policy_type"].choices = [  # type: ignore[attr-defined]
            _explained(key, type_name(key), meaning)
            for key, meaning in guardrails.POLICY_TYPES.items()
        ]
        queues = {*Queue.objects.values_list("name", flat=True), self.initial.get("queue", "")}
        self.fields["queue"].choices = [  # type: ignore[attr-defined]
            ("", f"The action's own queue, or else {DEFAULT_QUEUE}"),
            *((name, name) for name in sorted(queues - {""})),
        ]

    def clean(self) -> None:
        """Each field is checked by itself, so that its fault appears beside it."""
        kind = self.cleaned_data.get("policy_type")
        for key in ("target", "except", "when") if kind else ():
            field = PolicyNode.FIELDS[key]
            if value := self.cleaned_data.get(field):
                own_kind = "keyword" if key == "when" else kind
                sample = {"name": "-", "policy_type": own_kind, "target": "*"}
                try:
                    guardrails.check_policy(sample | {key: value})
                except InvalidFile as error:
                    for problem in error.problems[: pages.MAX_PROBLEMS]:
                        self.add_error(field, pages.sentence(problem, placed=False))

    def value(self) -> dict[str, Any]:
        return {key: self._kept(field) for key, field in PolicyNode.FIELDS.items()}


class RoleForm(EntryForm):
    name = forms.CharField(max_length=500, help_text="Agents are given roles by this name.")
    allow = Lines(
        "May call",
        "Tool names, one to a line; * stands for anything. Policies still apply to these calls. "
        "A tool in none of the three lists is denied.",
    )
    ask = Lines("Must ask a person before calling", "Wins over the list above.")
    deny = Lines("May never call", "Wins over both lists above.")

    def value(self) -> dict[str, Any]:
        return {key: self._kept(key) for key in Role.FIELDS}


class ClassFileForm(EntryForm):
    name = forms.CharField(
        max_length=500,
        required=False,
        help_text=f"Its ending gives its format: {', '.join(guardrails.CLASS_FILE_SUFFIXES)}. "
        "Leave it empty to use the uploaded file's name.",
    )
    file = TextFile(label="Upload a file", required=False, help_text="It replaces the text below.")
    text = Text(label="Or write it here", required=False, strip=False, widget=code_box(16))

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._too_long = ""
        if len(self.initial.get("text", "")) > MAX_TYPED:
            self._too_long = self.initial.pop("text")
            self.fields["text"].help_text = "It is too long to show. Leave this empty to keep it."

    def clean(self) -> None:
        if self.errors:
            return
        data = self.cleaned_data
        uploaded_name, uploaded = data["file"] or ("", "")
        data["name"] = data["name"] or uploaded_name
        data["text"] = uploaded or data["text"].removeprefix("\ufeff") or self._too_long
        if not data["text"].strip():
            raise forms.ValidationError("Upload a file, or write its text.")
        if not guardrails.is_class_file(data["name"]):
            raise forms.ValidationError({"name": "Give it a name like classes.ttl."})
        try:
            guardrails.Engine.from_document({}, {data["name"]: data["text"]})
        except InvalidFile as error:
            raise forms.ValidationError(pages.sentences(error.problems)) from None

    def value(self) -> dict[str, Any]:
        return {"text": self.cleaned_data["text"]}
