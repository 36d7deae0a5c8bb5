"""Settings, all from the environment. docs/settings.md lists them."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
import dj_email_url
from csp.constants import NONE, SELF

from common.errors import RegistryError
from dream_client.bitcoin import header_settings
from dream_client.calendars import DEFAULT_CALENDARS, DEFAULT_UPGRADE_HOSTS
from dream_client.content import MAX_REQUEST_BYTES
from registry.home import Home
from registry.logs.formats import configuration
from registry.logs.masking import passwords_in


def _text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def _items(name: str) -> list[str]:
    return [item.strip().rstrip("/") for item in _text(name).split(",") if item.strip()]


def _number(name: str, default: int) -> int:
    value = _text(name, str(default))
    if not value.isdecimal():
        raise RegistryError(f"{name} must be a whole number, not {value!r}")
    return int(value)


def _amount(name: str, default: float) -> float:
    value = _text(name, str(default))
    if not re.fullmatch(r"[0-9]*\.?[0-9]+", value):
        raise RegistryError(f"{name} must be a number such as 0.25, not {value!r}")
    return float(value)


def _choice(name: str, *choices: str) -> str:
    value = _text(name, choices[0]).lower()
    if value not in choices:
        raise RegistryError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return value


def _switch(name: str) -> bool:
    return _choice(name, "0", "1", "false", "true", "no", "yes") in ("1", "true", "yes")


def _mail_settings(url: str) -> dict[str, Any]:
    """The parser passes over a scheme that it does not know, and its errors quote the password."""
    with suppress(ValueError):
        found: dict[str, Any] = dj_email_url.parse(url)
        if "EMAIL_BACKEND" in found:
            return found
    raise RegistryError(
        "EMAIL_URL must look like submission://user:password@host:587, "
        "with any / ? # or @ in the password percent-encoded"
    )


HOME = Home.from_environment()
REGISTRY_HOME = HOME.root
REGISTRY_KEYS = HOME.keys
REGISTRY_DEMO = HOME.demo_marker.exists()
REGISTRY_OFFLINE = REGISTRY_DEMO or _switch("REGISTRY_OFFLINE")
REGISTRY_URL = _text("REGISTRY_URL", HOME.last_address()).rstrip("/")
_address = urlsplit(REGISTRY_URL)
if _address.scheme not in ("http", "https") or not _address.hostname or _address.path:
    raise RegistryError(f"REGISTRY_URL must look like https://dreams.example, not {REGISTRY_URL!r}")
_https = _address.scheme == "https"

REGISTRY_SIGNUP = _choice("REGISTRY_SIGNUP", "open", "invitation")
REGISTRY_PROXIES = _number("REGISTRY_PROXIES", 0)
REGISTRY_DAILY_QUOTA = _number("REGISTRY_DAILY_QUOTA", 10_000)
REGISTRY_WRITES_PER_MINUTE = _number("REGISTRY_WRITES_PER_MINUTE", 3_000)
REGISTRY_SCHEDULE_SECONDS = _number("REGISTRY_SCHEDULE_SECONDS", 0)
REGISTRY_WEB_WORKERS = max(1, _number("REGISTRY_WEB_WORKERS", 2))
REGISTRY_OPERATORS = _items("REGISTRY_OPERATORS")
if not all(re.fullmatch(r"[^@\s]+@[^@\s]+", address) for address in REGISTRY_OPERATORS):
    raise RegistryError("REGISTRY_OPERATORS must be e-mail addresses, with commas between them")
_backups = _text("REGISTRY_BACKUPS")
REGISTRY_BACKUPS = HOME.root / Path(_backups).expanduser() if _backups else None
REGISTRY_BACKUPS_KEPT = max(1, _number("REGISTRY_BACKUPS_KEPT", 14))

LOG_REPOSITORY = REGISTRY_HOME / "log.git"
LOG_MIRROR_URL = _text("LOG_MIRROR_URL")
OTS_CALENDARS = _items("OTS_CALENDARS") or list(DEFAULT_CALENDARS)
OTS_UPGRADE_HOSTS = _items("OTS_UPGRADE_HOSTS") or [*DEFAULT_UPGRADE_HOSTS, *OTS_CALENDARS]
OTS_TIMEOUT_SECONDS = 10.0
try:
    BITCOIN_NETWORK, BITCOIN_HEADERS_URLS = header_settings(os.environ)
except ValueError as error:
    raise RegistryError(str(error)) from None

ARXIV_OAI_URL = _text("ARXIV_OAI_URL", "https://oaipmh.arxiv.org/oai")
ARXIV_API_URL = _text("ARXIV_API_URL", "https://export.arxiv.org/api/query")
ARXIV_TEXT_URL = _text("ARXIV_TEXT_URL", "https://arxiv.org").rstrip("/")
ARXIV_SETS = _items("ARXIV_SETS") or ["cs", "stat"]
EMBEDDING_MODEL = _text("EMBEDDING_MODEL", "sentence-transformers/all-MiniLM-L6-v2")
MATCHER_THRESHOLDS = _text("MATCHER_THRESHOLDS")
REVIEW_WEEKLY_CAP = _number("REVIEW_WEEKLY_CAP", 200)

JUDGE_URL = _text("JUDGE_URL")
JUDGE_MODEL = _text("JUDGE_MODEL")
JUDGE_API_KEY = _text("JUDGE_API_KEY")
JUDGE_TIMEOUT_SECONDS = _amount("JUDGE_TIMEOUT_SECONDS", 120)
JUDGE_DAILY_CALLS = _number("JUDGE_DAILY_CALLS", 500)
JUDGE_DAILY_USD = _amount("JUDGE_DAILY_USD", 1)
JUDGE_PRICE_IN = _amount("JUDGE_PRICE_IN", 0)
JUDGE_PRICE_OUT = _amount("JUDGE_PRICE_OUT", 0)
if JUDGE_URL and not JUDGE_MODEL:
    raise RegistryError("JUDGE_URL is set, so JUDGE_MODEL must name a model")

EMBEDDED_DATABASE = not _text("DATABASE_URL")
EMBEDDED_BROKER = not _text("CELERY_BROKER_URL")
try:
    _database: dict[str, Any] = (
        {
            "ENGINE": "django.db.backends.postgresql",
            "HOST": str(HOME.sockets),
            "PORT": "5432",
            "NAME": "registry",
            "USER": "registry",
        }
        if EMBEDDED_DATABASE
        else dict(dj_database_url.parse(_text("DATABASE_URL")))
    )
except ValueError:
    raise RegistryError("DATABASE_URL must look like postgres://user:password@host/name") from None
if not EMBEDDED_DATABASE:
    # A machine that vanishes closes no socket: its locks would stay for hours, and /healthz hang.
    _database["OPTIONS"] = {
        "connect_timeout": 20,
        "keepalives_idle": 30,
        "keepalives_interval": 10,
        "keepalives_count": 3,
        "options": "-c tcp_keepalives_idle=30 -c tcp_keepalives_interval=10",
        **_database.get("OPTIONS", {}),
    }
DATABASES = {"default": {**_database, "CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
BROKER_URL = _text("CELERY_BROKER_URL", f"redis+socket://{HOME.sockets}/valkey.sock")

if _text("EMAIL_URL"):
    vars().update(_mail_settings(_text("EMAIL_URL")))
else:
    EMAIL_BACKEND = "accounts.mailfiles.EmailBackend"
WEBHOOKS_ALLOW_PRIVATE = _switch("WEBHOOKS_ALLOW_PRIVATE")
EMAIL_TIMEOUT = 20
DEFAULT_FROM_EMAIL = _text("EMAIL_FROM", f"Dream Registry <registry@{_address.hostname}>")

DEBUG = False
SECRET_KEY = _text("REGISTRY_SECRET_KEY") or HOME.secret_key()
ALLOWED_HOSTS = [_address.hostname, "localhost", "127.0.0.1", "[::1]"]
CSRF_TRUSTED_ORIGINS = [REGISTRY_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _https
if _https and REGISTRY_PROXIES:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = _address.netloc
    SECURE_REDIRECT_EXEMPT = ["^healthz"]
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if _https else 0
# HSTS for subdomains and preloading bind other sites than this one: the domain's owner decides.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
DATA_UPLOAD_MAX_MEMORY_SIZE = MAX_REQUEST_BYTES
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:"],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}

INSTALLED_APPS = [
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "ninja",
    "pgtrigger",
    "common",
    "accounts",
    "timestamps",
    "dreams",
    "papers",
    "matching",
    "matching.catalogue",
    "matching.controls",
    "scores",
    "scores.backtest",
    "notifications",
    "registry",
]
MIDDLEWARE = [
    "registry.logs.requests.RequestLogMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "registry.web.page_cache.PageCacheMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "registry.web.api.problems.ProblemMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "accounts.sessions.RevokedTokenMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "registry.web.urls"
AUTH_USER_MODEL = "accounts.User"
LOGIN_URL = "/sign-in/"
AUTHENTICATION_BACKENDS = ["sesame.backends.ModelBackend"]
SESAME_TOKENS = ["sesame.tokens_v2"]
SESAME_SIGNATURE_SIZE = 16
SESAME_MAX_AGE = 15 * 60
SESAME_ONE_TIME = True

# A wheel carries templates, skills and static files in this package; a checkout has them beside it.
_package = Path(__file__).resolve().parent
ASSETS = _package if (_package / "templates").is_dir() else _package.parent
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "registry.web.context.site",
            ]
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True

TIME_ZONE = "UTC"
USE_TZ = True
LANGUAGE_CODE = "en"

_formats = ("json", "text") if _https else ("text", "json")
_urls = (_text("DATABASE_URL"), BROKER_URL, _text("EMAIL_URL"), LOG_MIRROR_URL, JUDGE_URL)
LOGGING_CONFIG = "registry.logs.formats.configure"
LOGGING = configuration(
    _choice("REGISTRY_LOG_FORMAT", *_formats), [SECRET_KEY, JUDGE_API_KEY, *passwords_in(*_urls)]
)
