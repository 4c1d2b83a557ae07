"""Production settings. What differs between installations comes from `Installation`."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext
from psycopg.conninfo import conninfo_to_dict

from agentroom.installation import Installation, read_setting

django_stubs_ext.monkeypatch()
_installation = Installation()
_package = Path(__file__).parent
_assets = _package if (_package / "templates").exists() else _package.parent  # A wheel, or a checkout.


DEBUG = False
SECRET_KEY = _installation.secrets.signing
ENCRYPTION_KEY = _installation.secrets.encryption
RUNNER_SOCKET = _installation.runner_socket
DEMO_ROOT = _installation.folder / "demos"
LISTENING_PORT = read_setting("LISTENING_PORT", 8000)  # `up` sets it.
MEDIA_ROOT = _installation.files
FILE_UPLOAD_PERMISSIONS, FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o600, 0o700

TURN_THREADS = read_setting("TURN_THREADS", 128)
WEB_THREADS = 24  # Some wait long, for git or GitHub.
APPROVAL_LIVE_SECONDS = read_setting("APPROVAL_LIVE_SECONDS", 300)
CONTEXT_TOKENS = read_setting("CONTEXT_TOKENS", 150_000)
MAX_REQUEST_BYTES = 32 * 2**20

PUBLIC_URL = _installation.public_url
_url = urlsplit(PUBLIC_URL)
_https = _url.scheme == "https"
ALLOWED_HOSTS = [_url.netloc.removesuffix(f":{_url.port}"), "127.0.0.1", "localhost", "[::1]"]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
CSRF_COOKIE_NAME, SESSION_COOKIE_NAME = "agentroom_csrf", "agentroom_session"
CSRF_COOKIE_HTTPONLY = True
CSRF_COOKIE_SECURE = SESSION_COOKIE_SECURE = _https
if _https:  # We never speak TLS ourselves, so a proxy stands in front.
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    ALLAUTH_TRUSTED_PROXY_COUNT = 1
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'none'"],
        **{f"{kind}-src": ["'self'"] for kind in ("script", "style", "img", "connect", "frame")},
        "form-action": ["'self'"],
        "base-uri": ["'none'"],
        "frame-ancestors": ["'none'"],
    }
}

INSTALLED_APPS = [
    "apps.core",
    "apps.audit",
    "apps.people",
    "apps.projects",
    "apps.hosts",
    "apps.accounts",
    "apps.workers",
    "apps.chat",
    "apps.turns",
    "apps.usage",
    "apps.approvals",
    "apps.board",
    "apps.questions",
    "apps.changes",
    "apps.engine",
    "apps.room",
    "apps.overview",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "allauth",
    "allauth.account",
    "django_filters",
    "django_htmx",
    "django_tables2",
    "lucide",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "csp.middleware.CSPMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "apps.projects.gate.Gate",
]
ROOT_URLCONF = "agentroom.urls"
ASGI_APPLICATION = "agentroom.asgi.application"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": ["django.templatetags.i18n", "django.templatetags.static", "apps.core.tags"],
        },
    }
]
FORM_RENDERER = "apps.core.forms.Renderer"
DJANGO_TABLES2_TEMPLATE = "core/table.html"
STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets / "static"]
WHITENOISE_USE_FINDERS = True  # No build step, and so nothing to collect.

_database: dict[str, Any] = conninfo_to_dict(_installation.database_url)
DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.postgresql",
        "NAME": _database.pop("dbname", "agentroom"),
        **{name.upper(): _database.pop(name, "") for name in ("user", "password", "host", "port")},
        "CONN_HEALTH_CHECKS": True,
        "OPTIONS": {**_database, "pool": {"min_size": 1, "max_size": 12, "max_idle": 30, "timeout": 10}},
    }
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
REDIS_URL = _installation.redis_url
CACHES = {"default": {"BACKEND": "django.core.cache.backends.redis.RedisCache", "LOCATION": REDIS_URL}}
RQ_QUEUES = {"default": {"URL": REDIS_URL, "DEFAULT_TIMEOUT": 3600, "DEFAULT_RESULT_TTL": 0}}

AUTH_USER_MODEL = "people.Person"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
PASSWORD_RESET_TIMEOUT = 3 * 24 * 3600
LOGIN_URL, LOGIN_REDIRECT_URL, LOGOUT_REDIRECT_URL = "account_login", "home", "account_login"
ACCOUNT_ADAPTER = "apps.people.adapter.Adapter"
ACCOUNT_EMAIL_VERIFICATION = "none"  # An admin names every address, and there may be no mail server.
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_LOGIN_ON_PASSWORD_RESET = True
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None

LANGUAGE_CODE = "en"
TIME_ZONE = "UTC"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(processName)s: %(message)s"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    # Below errors, Django logs each refused path, and a path can hold a one-time link.
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "django.security.DisallowedHost": {"level": "CRITICAL"},  # Its page says what to do.
        "psycopg.pool": {"level": "ERROR"},
    },
}
