"""The console's apps, sessions and sign-in. The gateway has none of this middleware."""

from datetime import timedelta
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from governance.conf import environment as env
from governance.conf.settings import console

INSTALLED_APPS = [
    "governance",  # First, so that its templates override those of the next two.
    "unfold",
    # No discovery: other apps' pages would set passwords, edit rights and show TOTP keys.
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "guardian",
    "axes",
    "django_otp",
    "django_otp.plugins.otp_totp",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django_otp.middleware.OTPMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    *console.CONSOLE_MIDDLEWARE,
    "governance.signin.gate.require_code",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "governance.conf.urls"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
    "guardian.backends.ObjectPermissionBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword")
]
ANONYMOUS_USER_NAME = None  # Or guardian would create an active user row.
LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"
# Browsers share cookies between ports, so other Django sites on this host must not clash.
SESSION_COOKIE_NAME = "secondkey_session"
CSRF_COOKIE_NAME = "secondkey_csrf"
SESSION_COOKIE_AGE = 12 * 3600

# Throttling. axes counts by name, since a guesser can have many addresses; our handler adds a
# limit on the names that one address may try.

AXES_HANDLER = "governance.signin.throttle.Handler"
AXES_CLIENT_IP_CALLABLE = "governance.signin.throttle.address"
AXES_LOCKOUT_PARAMETERS = ["username"]
SILENCED_SYSTEM_CHECKS = ["axes.W006"]  # It asks for the address as well.
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_LOCKOUT_TEMPLATE = "governance/signin/locked.html"
AXES_SENSITIVE_PARAMETERS = ["username", "ip_address", "code", "new_password", "repeated_password"]
AXES_DISABLE_ACCESS_LOG = True  # The audit log has each sign-in.
AXES_VERBOSE = False
OTP_TOTP_ISSUER = "Secondkey"

# Single sign-on. Every process loads the apps, so allauth is there only when it is wanted.

OIDC_ISSUER = env.text("OIDC_ISSUER").rstrip("/")
OIDC_GROUPS_CLAIM = env.text("OIDC_GROUPS_CLAIM", "groups")
if OIDC_ISSUER:
    _issuer = urlsplit(OIDC_ISSUER)
    _local = _issuer.scheme == "http" and _issuer.hostname in ("localhost", "127.0.0.1", "::1")
    # It is TLS that vouches for the tokens.
    if not (_local or (_issuer.scheme == "https" and _issuer.hostname)):
        raise ImproperlyConfigured("SECONDKEY_OIDC_ISSUER must be an https:// address.")
    if not env.text("OIDC_CLIENT_ID"):
        raise ImproperlyConfigured("SECONDKEY_OIDC_ISSUER needs SECONDKEY_OIDC_CLIENT_ID.")
    INSTALLED_APPS += [
        "allauth",
        "allauth.account",
        "allauth.socialaccount",
        "allauth.socialaccount.providers.openid_connect",
    ]
    MIDDLEWARE.append("allauth.account.middleware.AccountMiddleware")
    SOCIALACCOUNT_ADAPTER = "governance.signin.oidc.Adapter"
    SOCIALACCOUNT_LOGIN_ON_GET = True
    SOCIALACCOUNT_PROVIDERS = {
        "openid_connect": {
            "APPS": [
                {
                    "provider_id": "sso",
                    "name": "Single sign-on",
                    "client_id": env.text("OIDC_CLIENT_ID"),
                    "secret": env.text("OIDC_CLIENT_SECRET"),
                    "settings": {
                        "server_url": OIDC_ISSUER,
                        "oauth_pkce_enabled": True,
                        "scope": ["openid", "profile", "email", *env.words("OIDC_SCOPES")],
                    },
                }
            ]
        }
    }
