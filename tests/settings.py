"""The product's settings, on a throw-away data folder."""

import atexit
import os
import shutil
import tempfile

os.environ["MAITERM_HOME"] = tempfile.mkdtemp(prefix="maiterm-tests-")
atexit.register(shutil.rmtree, os.environ["MAITERM_HOME"], ignore_errors=True)

from maiterm.settings import *  # noqa: E402, F403
from maiterm.settings import ALLOWED_HOSTS, DATABASE_URL, DATABASES, HOME, INSTALLED_APPS, MIDDLEWARE  # noqa: E402

CONSOLE_HOST = "testserver"
ALLOWED_HOSTS += [CONSOLE_HOST]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
TIME_ZONE = "UTC"
CELERY_TASK_ALWAYS_EAGER = True
# It would list every static file for each test's client. The tests with real servers have it.
MIDDLEWARE = [name for name in MIDDLEWARE if not name.startswith("servestatic")]
INSTALLED_APPS = [name for name in INSTALLED_APPS if name != "servestatic"]

if not DATABASE_URL:
    # A file, so that threads contend for it as they do in production.
    DATABASES["default"]["TEST"] = {"NAME": HOME.path / "tests.sqlite3"}
    DATABASES["default"]["OPTIONS"]["init_command"] = "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF"
