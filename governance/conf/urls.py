"""The console's routes. The gateway's are in `governance.api.urls`."""

from django.conf import settings
from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

import governance.admin  # noqa: F401 - registers our pages, and no other app's
from governance.signin import views

_staff = admin.site.admin_view
urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("admin/code/", _staff(views.code), name="code"),
    path("admin/authenticator/", _staff(views.authenticator), name="authenticator"),
    path(
        "admin/authenticator/remove/",
        _staff(views.remove_authenticator),
        name="remove_authenticator",
    ),
    *([path("", include("governance.signin.oidc"))] if settings.OIDC_ISSUER else []),
    path("admin/", admin.site.urls),
]
