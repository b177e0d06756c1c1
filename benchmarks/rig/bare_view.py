"""The floor: a DRF view with no middleware, one ORM read and one synced SQLite insert."""

import django
from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.db import connection, models
from django.urls import path

settings.configure(
    ROOT_URLCONF=__name__,
    ALLOWED_HOSTS=["127.0.0.1"],
    DATABASES={
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": "bare.db",
            "CONN_MAX_AGE": None,
            "OPTIONS": {"init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL"},
        }
    },
    REST_FRAMEWORK={
        "DEFAULT_AUTHENTICATION_CLASSES": [],
        "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
        "UNAUTHENTICATED_USER": None,
    },
)
django.setup()

from rest_framework.request import Request  # noqa: E402 - DRF reads the settings on import
from rest_framework.response import Response  # noqa: E402
from rest_framework.views import APIView  # noqa: E402


class Row(models.Model):
    text = models.TextField()

    class Meta:
        app_label = "bare"


class Decide(APIView):
    def post(self, request: Request) -> Response:
        Row.objects.get(pk=1)
        Row.objects.create(text=str(request.data))
        return Response({"verdict": "allow"})


with connection.cursor() as cursor:
    cursor.execute("CREATE TABLE IF NOT EXISTS bare_row (id INTEGER PRIMARY KEY, text TEXT)")
    cursor.execute("INSERT INTO bare_row (text) VALUES ('first')")

urlpatterns = [path("api/v1/decisions", Decide.as_view())]
application = WSGIHandler()
