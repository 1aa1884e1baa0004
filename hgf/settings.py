import os
from pathlib import Path
from typing import Any

import environ
from django.core.exceptions import ImproperlyConfigured
from django.utils.csp import CSP
from platformdirs import user_data_dir

from hgf.mail import mailer
from hgf.secret import read_or_create_secret

env = environ.Env()

PACKAGE_DIR = Path(__file__).resolve().parent
# A wheel carries templates and static files inside the package; a checkout has them beside it.
ASSET_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent

DATA_DIR = Path(env.str("HGF_DATA_DIR", "") or user_data_dir("hgf")).expanduser().resolve()
DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
os.environ.setdefault("FORESTS_CACHE_DIR", str(DATA_DIR / "cache" / "kernels"))
os.environ.setdefault("MPLCONFIGDIR", str(DATA_DIR / "cache" / "matplotlib"))

SCALED = "DATABASE_URL" in env
if ("REDIS_URL" in env) != SCALED:
    raise ImproperlyConfigured("Scaled mode needs both DATABASE_URL and REDIS_URL.")

DEBUG = False
SECRET_KEY_FILE = DATA_DIR / "secret-key"
SECRET_KEY = env.str("HGF_SECRET_KEY", "") or read_or_create_secret(SECRET_KEY_FILE)
ALLOWED_HOSTS = [*env.list("HGF_ALLOWED_HOSTS", default=[]), "localhost", "127.0.0.1", "[::1]"]

# TLS ends at a proxy in front, which must set X-Forwarded-Proto and append to X-Forwarded-For.
TLS = env.bool("HGF_TLS", SCALED)
PROXIES = env.int("HGF_PROXIES", int(TLS))
if TLS:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = ["^healthz$", "^readyz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

SECURE_CSP = {
    "default-src": [CSP.SELF],
    "base-uri": [CSP.NONE],
    "object-src": [CSP.NONE],
    "frame-ancestors": [CSP.NONE],
    "form-action": [CSP.SELF, "https://orcid.org"],
}

# So many in so many seconds. The first three are by address, and sized for a lecture hall.
RATE_LIMITS = {
    "new_guest": (env.int("HGF_GUESTS_AN_ADDRESS", 1000), 600),
    "stranger": (2000, 60),
    "sign_in": (120, 60),
    "password": (10, 300),
    "start": (60, 60),
    "look": (600, 60),
    "socket": (120, 60),
    "message": (40, 4),
}
ACCOUNT_RATE_LIMITS = {
    "login": "300/m/ip",
    "login_failed": "120/m/ip,10/5m/key",
    "signup": "300/m/ip",
}

INSTALLED_APPS = [
    "game",
    # The admin is loaded with the addresses, so a command that shows no page starts sooner.
    "hgf.admin_site.Config",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
]
MIDDLEWARE = [
    "hgf.middleware.behind_proxies",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "hgf.middleware.small_bodies",
    "django.middleware.csrf.CsrfViewMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "hgf.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSET_DIR / "templates"],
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

DATABASES: dict[str, Any] = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": DATA_DIR / "hgf.sqlite3",
        "CONN_MAX_AGE": None,
        # IMMEDIATE takes the write lock up front: a read lock that upgrades ignores the timeout.
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            "init_command": "PRAGMA journal_mode=WAL",
        },
    }
}
CHANNEL_LAYERS: dict[str, Any] = {"default": {"BACKEND": "channels.layers.InMemoryChannelLayer"}}
CACHES: dict[str, Any] = {
    "default": {
        "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
        "OPTIONS": {"MAX_ENTRIES": 50_000},
    }
}
if SCALED:
    DATABASES["default"] = env.db("DATABASE_URL") | {
        "ENGINE": "hgf.postgres",
        "CONN_MAX_AGE": None,
        "CONN_HEALTH_CHECKS": True,
    }
    # PostgreSQL then plans each frequent query once. Planning was most of its work in a game.
    PREPARING = {"server_side_binding": True, "prepare_threshold": 2}
    DATABASES["default"]["OPTIONS"] = PREPARING | DATABASES["default"].get("OPTIONS", {})
    CELERY_BROKER_URL = env.str("REDIS_URL")
    CACHES["default"] = {
        "BACKEND": "hgf.cache.RedisCache",
        "LOCATION": CELERY_BROKER_URL,
    }
    # The other Redis layer times out on an idle connection, and takes the socket with it.
    CHANNEL_LAYERS["default"] = {
        "BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer",
        "CONFIG": {"hosts": [CELERY_BROKER_URL]},
    }

# Stored files hold patient data. No address serves this folder.
MEDIA_ROOT = env.str("HGF_STORE", str(DATA_DIR / "store"))
STORAGES: dict[str, Any] = {
    "default": {"BACKEND": "hgf.storage.WholeFileStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if MEDIA_ROOT.startswith("s3://"):
    BUCKET, _, PREFIX = MEDIA_ROOT.removeprefix("s3://").partition("/")
    S3 = {"bucket_name": BUCKET, "location": PREFIX}
    STORAGES["default"] = {"BACKEND": "hgf.bucket.BucketStorage", "OPTIONS": S3}

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSET_DIR / "static"]
WHITENOISE_USE_FINDERS = True

# A guest's cookie is all that ties them to their hands.
SESSION_COOKIE_AGE = 365 * 24 * 3600
SESSION_ENGINE = "game.sessions"
SESSION_COOKIE_NAME = "hgf_session"
CSRF_COOKIE_NAME = "hgf_csrf"
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "profile"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_PRESERVE_USERNAME_CASING = False
ACCOUNT_EMAIL_VERIFICATION = "none"
# An address is asked for only where a mail server can use it to reset a password.
HAS_MAIL = "EMAIL_URL" in env
ACCOUNT_SIGNUP_FIELDS = ["username*", *["email"] * HAS_MAIL, "password1*"]
MAILERS = {"default": mailer(env.email_url("EMAIL_URL", "dummymail://"))}
# Django takes a site that sends no mail for a mistake.
SILENCED_SYSTEM_CHECKS = [] if HAS_MAIL else ["mail.E001"]
DEFAULT_FROM_EMAIL = env.str("HGF_FROM_EMAIL", "webmaster@localhost")
if "ORCID_CLIENT_ID" in env:
    INSTALLED_APPS.append("allauth.socialaccount.providers.orcid")
    ORCID = {"client_id": env.str("ORCID_CLIENT_ID"), "secret": env.str("ORCID_SECRET")}
    SOCIALACCOUNT_PROVIDERS = {"orcid": {"APP": ORCID}}
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]

LANGUAGE_CODE = "en-gb"
TIME_ZONE = "UTC"
USE_I18N = False

LOG_FIELDS = "%(asctime)s %(levelname)s %(name)s: %(message)s"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {"format": LOG_FIELDS},
        "json": {"()": "pythonjsonlogger.json.JsonFormatter", "format": LOG_FIELDS},
    },
    "handlers": {
        "console": {"class": "logging.StreamHandler", "formatter": "json" if SCALED else "plain"}
    },
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "game": {"level": "INFO" if SCALED else "WARNING"},
        "django.request": {"level": "ERROR"},
        # A wrong Host header is the visitor's fault, and gets its 400.
        "django.security.DisallowedHost": {"level": "CRITICAL"},
    },
}

# How long a job may show no sign of life before it counts as lost.
PATIENCE_SECONDS = env.float("HGF_PATIENCE_SECONDS", 16.0)
CELERY_TASK_IGNORE_RESULT = True
# For the schedule, whose tasks are quick and must not wait behind batch work.
CELERY_TASK_DEFAULT_QUEUE = "score"
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_HIJACK_ROOT_LOGGER = CELERY_WORKER_REDIRECT_STDOUTS = False
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
# The sweeper sends a lost job again, so Redis need not track what workers have taken.
CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_connect_timeout": 2, "ack_emulation": False}
# Celery would otherwise open a new database connection for every task.
CELERY_DB_REUSE_MAX = 100_000
CELERY_BEAT_SCHEDULE = {
    "sweep": {"task": "game.tasks.sweep", "schedule": PATIENCE_SECONDS / 2},
    "sessions": {"task": "game.tasks.clear_sessions", "schedule": 24 * 3600.0},
    "uploads": {"task": "game.tasks.discard_old_uploads", "schedule": 600.0},
    "retrain": {
        "task": "game.tasks.retrain_changed_studies",
        "schedule": env.float("HGF_RETRAIN_SECONDS", 600.0),
    },
}
