"""DRF's reading and writing of JSON, with every digit kept."""

from typing import IO, Any

from django.conf import settings
from django.http import HttpRequest
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer

from governance.errors import Refusal
from secondkey_common import jsontext


def read_object(stream: IO[Any] | HttpRequest) -> dict[str, Any]:
    most = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    data = stream.read(most + 1)
    if len(data) > most:
        raise Refusal("too_large", f"The body is over {most // 2**20} MB.")
    try:
        body = jsontext.loads(data) if data.strip() else {}
    except jsontext.InvalidJSON as error:
        raise Refusal("malformed_json", f"The body is not valid JSON: {error}.") from None
    if not isinstance(body, dict):
        raise Refusal("invalid_arguments", "The body must be a JSON object.")
    return body


class Parser(BaseParser):
    media_type = "application/json"

    def parse(self, stream: IO[Any], media_type: Any = None, parser_context: Any = None) -> Any:
        return read_object(stream)


class Renderer(BaseRenderer):
    media_type = "application/json"
    format = "json"
    charset = None

    def render(self, data: Any, media_type: Any = None, renderer_context: Any = None) -> bytes:
        return jsontext.dumps(data)


class AlwaysJSON(BaseContentNegotiation):
    """`curl -d` labels JSON as a form. With no cookies there is no forged form to fear."""

    def select_parser(self, request: Any, parsers: Any) -> Any:
        return parsers[0]

    def select_renderer(self, request: Any, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type
