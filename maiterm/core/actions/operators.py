"""The people who use an installation."""

import getpass
from dataclasses import replace
from typing import Any

from django.apps import AppConfig
from django.contrib.auth.management import create_permissions
from django.contrib.auth.models import Group, Permission, User

from maiterm.core import wakeups
from maiterm.core.actors import SYSTEM, Actor
from maiterm.core.changes import changing

OPERATORS = "Operators"


def create_groups(sender: AppConfig, using: str, **_: Any) -> None:
    """Staff in this group can change things. Staff outside it can only look."""
    create_permissions(sender, verbosity=0, using=using)
    operate = Permission.objects.using(using).filter(content_type__app_label="core", codename="operate")
    if operate.exists():
        Group.objects.using(using).get_or_create(name=OPERATORS)[0].permissions.add(*operate)


def first_operator() -> User:
    """The person who set the installation up, made on first use. They sign in by link, so have no password."""
    with changing(None, SYSTEM):
        existing = User.objects.filter(is_superuser=True, is_active=True).order_by("pk").first()
        return existing or User.objects.create_superuser(_free_username())


def record_account_change(*, by: User, account: User | Group, action: str, **data: Any) -> None:
    """Django's own permissions govern these pages, so the right to operate is not asked for."""
    with changing(None, replace(Actor.human(by), user=None)) as log:
        log.record(str(account._meta.model_name), account.pk, action, **data)
        wakeups.wake(wakeups.ACCESS)


def _free_username() -> str:
    try:
        name = getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        name = "operator"
    return f"{name}-{User.objects.count() + 1}" if User.objects.filter(username=name).exists() else name
