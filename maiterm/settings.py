"""Django's settings. Only MAITERM_* variables steer them; docs/reference/settings.md lists those."""

import os
from pathlib import Path
from typing import Any

import django_stubs_ext

from maiterm import __version__, configuration
from maiterm.common import limits
from maiterm.common.home import Home

django_stubs_ext.monkeypatch()

HOME = Home.find().create()
_given = HOME.settings()
DATABASE_URL = _given.get("MAITERM_DATABASE_URL", "")
REDIS_URL = _given.get("MAITERM_REDIS_URL", "")
PUBLIC_URL = configuration.public_url(_given.get("MAITERM_PUBLIC_URL", ""))
# Cookies ignore ports, so the console has a host name that no dev server on localhost shares.
CONSOLE_HOST = _given.get("MAITERM_CONSOLE_HOST", "maiterm.localhost")

DEBUG = False
SECRET_KEY = _given.get("MAITERM_SECRET_KEY") or HOME.secret()
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", CONSOLE_HOST, *configuration.host_names(PUBLIC_URL)]

INSTALLED_APPS = [
    "maiterm.embedded",
    "maiterm.console",
    "maiterm.core",
    "maiterm.delivery",
    "maiterm.stack",
    "maiterm.steering",
    "tasks_app",
    "approvals_app",
    "approvals_app.permissions",
    "approvals_app.push",
    "followups_app",
    "maiterm.shifts",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "servestatic",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "maiterm.core.web.middleware.PageGuard",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]

ROOT_URLCONF = "maiterm.urls"
ASGI_APPLICATION = "maiterm.asgi.application"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATABASES = {"default": configuration.database(DATABASE_URL, HOME)}
CHANNEL_LAYERS = {"default": configuration.channel_layer(REDIS_URL)}
DATA_UPLOAD_MAX_MEMORY_SIZE = limits.REQUEST_BYTES

MACHINE_TZ = os.environ.get("TZ")  # Django is about to overwrite it
TIME_ZONE = configuration.local_time_zone()
USE_TZ = True
USE_I18N = False

_package = Path(__file__).parent
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # Inside the package in a wheel, beside it in a clone.
        "DIRS": [next(path for path in (_package / "templates", _package.parent / "templates") if path.is_dir())],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

STATIC_URL = "/static/"
SERVESTATIC_USE_FINDERS = True
SERVESTATIC_ALLOW_ALL_ORIGINS = False
SERVESTATIC_MAX_AGE = 0  # revalidated by ETag, so that an upgrade shows at once

LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"} for name in ("MinimumLength", "CommonPassword")
]
SESSION_COOKIE_NAME = "maiterm_session"
SESSION_COOKIE_AGE = 90 * 24 * 3600
CSRF_COOKIE_NAME = "maiterm_csrf"
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PUBLIC_URL.startswith("https:")
# Not on one machine: there the console must also work on loopback, and HSTS would break its dev servers' ports.
if DATABASE_URL and SESSION_COOKIE_SECURE:
    SECURE_SSL_REDIRECT = SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
    SECURE_SSL_HOST = PUBLIC_URL.removeprefix("https://")
    SECURE_REDIRECT_EXEMPT = ["^api/", "^healthz$", "^webhooks/"]  # a tunnel and a load balancer reach these directly
    SECURE_HSTS_SECONDS = 30 * 24 * 3600
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "maiterm.core.api.authentication.OperatorToken",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAdminUser"],
    "DEFAULT_PARSER_CLASSES": ["maiterm.core.api.parsers.JsonParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "maiterm.core.api.schema.Schema",
    "EXCEPTION_HANDLER": "maiterm.core.api.errors.as_response",
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "maiterm",
    "VERSION": __version__,
    "DESCRIPTION": "All that the console can do. Changes stream over a WebSocket at /ws/v1/changes/.",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_PERMISSIONS": REST_FRAMEWORK["DEFAULT_PERMISSION_CLASSES"],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": [],  # enums stay inline, since many fields share the name `state`
    "APPEND_COMPONENTS": {
        "schemas": {
            "Error": {
                "type": "object",
                "properties": {"code": {"type": "string"}, "message": {"type": "string"}},
                "required": ["code", "message"],
            }
        }
    },
}

CELERY_BROKER_URL = REDIS_URL or "memory://localhost/"
if REDIS_URL:
    # A worker that keeps its jobs' receipts in Redis dies if Redis goes while it holds one. Sweeps redo a lost job.
    CELERY_BROKER_TRANSPORT_OPTIONS = {"ack_emulation": False}
else:
    CELERY_BROKER_TRANSPORT = "maiterm.embedded.broker:Transport"
if not DATABASE_URL:
    CELERY_DB_REUSE_MAX = 1000  # opening SQLite costs more than a sweep does
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_BEAT_SCHEDULER = "maiterm.core.beat:Scheduler"
CELERY_TIMEZONE = "UTC"  # its intervals go wrong when summer time ends

LOGGING: dict[str, Any] = {
    "version": 1,
    "disable_existing_loggers": False,
    "filters": {"no_secrets": {"()": "maiterm.common.logs.NoSecrets"}},
    "formatters": {"plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain", "filters": ["no_secrets"]}},
    "root": {"handlers": ["stderr"], "level": configuration.log_level(_given.get("MAITERM_LOG_LEVEL") or "WARNING")},
    "loggers": {"django": {"handlers": [], "level": "ERROR"}},
}
