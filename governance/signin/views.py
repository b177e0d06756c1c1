"""Giving a one-time code, and setting up the app that makes them."""

from base64 import b32encode
from textwrap import wrap
from typing import Any

import django_otp
import segno
from django import forms
from django.contrib import admin, auth, messages
from django.http import HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.safestring import SafeString
from django_otp.plugins.otp_totp.models import TOTPDevice

from governance.admin.manage import pages
from governance.admin.manage.fields import Form
from governance.admin.manage.pages import Request
from governance.audit import log
from governance.services import authenticators, reviewers
from governance.signin import gate

_OFFERED_KEY = "offered_totp_key"


class Code(forms.CharField):
    def __init__(self, label: str, **attributes: Any) -> None:
        attributes |= {"inputmode": "numeric", "autocomplete": "one-time-code"}
        super().__init__(label=label, max_length=12, widget=forms.TextInput(attributes))

    def to_python(self, value: Any) -> str:
        return "".join((super().to_python(value) or "").split())  # Apps show "123 456".


class CodeForm(Form):
    code = Code("Code from your authenticator app", autofocus=True)


def _password(label: str, kind: str, help_text: str = "") -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": f"{kind}-password"})
    return forms.CharField(label=label, strip=False, widget=widget, help_text=help_text)


class _OwnAccountForm(Form):
    password = _password("Your password", "current")

    def __init__(self, request: Request) -> None:
        super().__init__(pages.posted(request))
        self.request = request

    def clean_password(self) -> None:
        """Or whoever finds a browser signed in could take the account. Guesses are throttled."""
        name, password = self.request.user.username, self.cleaned_data["password"]
        if not auth.authenticate(self.request, username=name, password=password):
            raise forms.ValidationError("That is not your password.")


class EnrolForm(_OwnAccountForm):
    code = Code("Code that the new app shows")
    old_code = Code("Code from your present app")
    field_order = ["code", "old_code"]

    def __init__(self, request: Request, *, replacing: bool) -> None:
        super().__init__(request)
        if not replacing:
            del self.fields["old_code"]
        if replacing or not request.user.has_usable_password():
            del self.fields["password"]


class PasswordForm(_OwnAccountForm):
    new_password = _password(
        "New password", "new", "At least 8 characters. Not a common one, and not only digits."
    )
    repeated_password = _password("New password, once more", "new")

    def clean(self) -> None:
        said = self.cleaned_data
        if not self.errors and said["new_password"] != said["repeated_password"]:
            self.add_error("repeated_password", "The two new passwords differ.")


def change_password(request: Request) -> HttpResponse:
    form, user = PasswordForm(request), request.user
    if form.is_valid():
        with pages.refusals_on(form):
            reviewers.set_password(user, form.cleaned_data["new_password"], actor=user)
            auth.update_session_auth_hash(request, user)
            messages.success(request, "Your password is changed. Your other sessions have ended.")
            return redirect("admin:index")
    back = reverse("admin:index")
    return pages.show(
        request, "form", "Change my password", form=form, submit="Change it", back=back
    )


# In place of Django's own page, which neither audits the change nor limits guesses.
admin.site.password_change = change_password  # type: ignore[method-assign, assignment]


def _verified(request: Request, device: TOTPDevice) -> None:
    request.session.cycle_key()
    django_otp.login(request, device)


def code(request: Request) -> HttpResponse:
    wanted = request.GET.get("next", "")
    if not (wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, None)):
        wanted = reverse("admin:index")
    if not gate.owes_code(request.user):
        return HttpResponseRedirect(wanted)
    form = CodeForm(pages.posted(request))
    if form.is_valid():
        with pages.refusals_on(form):
            _verified(request, authenticators.verify(request.user, form.cleaned_data["code"]))
            log.record("signin.code_accepted", actor=request.user)
            return HttpResponseRedirect(wanted)
    return pages.show(request, "code", "Your code", folder="signin", form=form)


def authenticator(request: Request) -> HttpResponse:
    user = request.user
    replacing = bool(authenticators.device_of(user))
    offered = TOTPDevice(user=user)
    offered.key = request.session.setdefault(_OFFERED_KEY, offered.key)
    form = EnrolForm(request, replacing=replacing)
    if form.is_valid():
        with pages.refusals_on(form):
            new, old = form.cleaned_data["code"], form.cleaned_data.get("old_code", "")
            _verified(request, authenticators.enrol(user, offered.key, new, old_code=old))
            del request.session[_OFFERED_KEY]
            messages.success(request, "Your authenticator is set up. Each sign-in needs its code.")
            return redirect("authenticator")
    drawing = segno.make(offered.config_url).svg_inline(omitsize=True, light="#fff")
    return pages.show(
        request,
        "authenticator",
        "My authenticator",
        folder="signin",
        form=form,
        replacing=replacing,
        drawing=SafeString(drawing),
        key=" ".join(wrap(b32encode(offered.bin_key).decode(), 4)),
    )


def remove_authenticator(request: Request) -> HttpResponse:
    form = CodeForm(pages.posted(request))
    if form.is_valid():
        with pages.refusals_on(form):
            authenticators.verify(request.user, form.cleaned_data["code"])
            authenticators.remove(request.user, actor=request.user)
            messages.success(request, "Your authenticator is removed.")
            return redirect("authenticator")
    return pages.show(
        request,
        "form",
        "Remove my authenticator",
        form=form,
        question="Without it, you cannot approve on queues that require a code.",
        submit="Remove it",
        danger=True,
        back=reverse("authenticator"),
    )
