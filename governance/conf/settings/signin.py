"""The console's apps, sessions and sign-in. The gateway has none of this middleware."""

INSTALLED_APPS = [
    "governance",  # First, so that its templates override those of the next two.
    "unfold",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "guardian",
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
]
ROOT_URLCONF = "governance.conf.urls"
AUTHENTICATION_BACKENDS = [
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
