"""Form parts for the managing pages."""

import re
from pathlib import PurePath
from typing import Any

from django import forms
from django.core.exceptions import PermissionDenied
from django.core.files.uploadedfile import UploadedFile

from governance.digests import digest_of
from secondkey_common import jsontext

MAX_UPLOAD = 32 * 2**20


class Form(forms.Form):
    # Heading and field names, for a form that is long enough to need them.
    sections: list[tuple[str, list[str]]] = []

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.label_suffix = ""

    def laid_out(self) -> list[tuple[str, list[forms.BoundField]]]:
        named = [(heading, [self[name] for name in names]) for heading, names in self.sections]
        return named or [("", self.visible_fields())]

    def lock(self) -> None:
        """Show the values, and take none."""
        if self.is_bound:
            raise PermissionDenied
        for field in self.fields.values():
            field.disabled = True


class SeenForm(Form):
    """Carries a digest of what the person was shown, for the service to compare."""

    seen = forms.CharField(widget=forms.HiddenInput, required=False)


class FreshForm(SeenForm):
    """Refuses a page that was left open, which would undo what a colleague has done since."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["seen"] = digest_of(self.initial)

    def clean(self) -> None:
        if self.cleaned_data.get("seen") not in ("", self.initial["seen"]):
            raise forms.ValidationError(
                "Someone changed this after you opened it. Open it again to see how it stands."
            )
        del self.cleaned_data["seen"]


def prose(label: str, help_text: str = "", max_length: int = 2000) -> forms.CharField:
    return Text(
        label=label,
        help_text=help_text,
        required=False,
        max_length=max_length,
        widget=forms.Textarea({"rows": 2}),
    )


def code_box(rows: int) -> forms.Textarea:
    return forms.Textarea(
        {"rows": rows, "class": "mg-code", "spellcheck": "false", "autocapitalize": "off"}
    )


class Text(forms.CharField):
    """Browsers send every line break as CRLF."""

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class Lines(Text):
    """A list of texts, one to a line."""

    def __init__(self, label: str, help_text: str = "", *, required: bool = False) -> None:
        super().__init__(label=label, help_text=help_text, required=required, widget=code_box(2))

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        lines = (line.strip() for line in super().clean(value).split("\n"))
        return [line for line in lines if line]


class Pairs(Text):
    """A mapping, as `name = value` lines or as a JSON object. A value is JSON, or else text."""

    def __init__(self, label: str, help_text: str = "") -> None:
        super().__init__(label=label, help_text=help_text, required=False, widget=code_box(3))

    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        if all(re.fullmatch(r"[\w.-]+", key) for key in value):
            return "\n".join(f"{key} = {_written(item)}" for key, item in value.items())
        return jsontext.dumps(value).decode()

    def clean(self, value: Any) -> dict[str, Any]:
        text = super().clean(value)
        if text.startswith("{"):
            try:
                return dict(jsontext.loads(text))
            except jsontext.InvalidJSON as error:
                raise forms.ValidationError(f"This is not valid JSON: {error}") from None
        pairs: dict[str, Any] = {}
        for line in filter(str.strip, text.split("\n")):
            key, equals, item = (part.strip() for part in line.partition("="))
            if not (key and equals):
                raise forms.ValidationError(f'Write "{line[:60]}" as: name = value')
            if key in pairs:
                raise forms.ValidationError(f'"{key[:60]}" is given twice.')
            pairs[key] = _read(item)
        return pairs


def _read(text: str) -> Any:
    try:
        return jsontext.loads(text)
    except jsontext.InvalidJSON:
        return text


def _written(value: Any) -> str:
    bare = isinstance(value, str) and value.isprintable() and _read(value.strip()) == value
    return value if bare else jsontext.dumps(value).decode()


class TextFile(forms.FileField):
    """Cleans to the file's name and its text, read as `secondkey load` reads it."""

    def clean(self, data: Any, initial: Any = None) -> tuple[str, str] | None:
        file: UploadedFile | None = super().clean(data, initial)
        if not file:
            return None
        if (file.size or 0) > MAX_UPLOAD:
            raise forms.ValidationError(f"The file is larger than {MAX_UPLOAD // 2**20} MB.")
        try:
            text = file.read().decode("utf-8-sig")
        except UnicodeDecodeError:
            raise forms.ValidationError("The file is not UTF-8 text. Save it as UTF-8.") from None
        return PurePath(file.name or "").name, text.replace("\r\n", "\n").replace("\r", "\n")
