"""What agents reach."""

from django.core.exceptions import ImproperlyConfigured

from governance.conf import environment as env
from governance.conf.addresses import is_private

MCP_ORIGINS = env.words("MCP_ORIGINS")

PROXY_FILE = env.text("PROXY_FILE")
PROXY_RESULT_RETENTION = env.days("PROXY_RESULT_DAYS", 7)

AGENT_OIDC_ISSUER = env.text("AGENT_OIDC_ISSUER")
AGENT_OIDC_AUDIENCES = env.words("AGENT_OIDC_AUDIENCE")
AGENT_OIDC_ROLES_CLAIM = env.text("AGENT_OIDC_ROLES_CLAIM", "roles")
AGENT_OIDC_JWKS_URL = env.text("AGENT_OIDC_JWKS_URL")
if bool(AGENT_OIDC_ISSUER) != bool(AGENT_OIDC_AUDIENCES):
    raise ImproperlyConfigured(
        "Set both SECONDKEY_AGENT_OIDC_ISSUER and SECONDKEY_AGENT_OIDC_AUDIENCE, or neither."
    )
if not all(map(is_private, filter(None, (AGENT_OIDC_ISSUER, AGENT_OIDC_JWKS_URL)))):
    raise ImproperlyConfigured(
        "SECONDKEY_AGENT_OIDC_ISSUER and SECONDKEY_AGENT_OIDC_JWKS_URL must start with https://."
    )

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["governance.api.authentication.BearerToken"],
    "DEFAULT_PERMISSION_CLASSES": [],
    "DEFAULT_PARSER_CLASSES": ["governance.api.exact_json.Parser"],
    "DEFAULT_RENDERER_CLASSES": ["governance.api.exact_json.Renderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "governance.api.exact_json.AlwaysJSON",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "governance.api.problems.handle",
    "UNAUTHENTICATED_USER": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Secondkey gateway",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SERVE_URLCONF": "governance.api.urls",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"validatorUrl": None},  # Its default calls swagger.io.
}
