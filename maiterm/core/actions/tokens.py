"""Issuing and revoking secrets. Only a digest is stored, so each secret is shown once."""

import secrets
from dataclasses import replace
from datetime import timedelta

from django.contrib.auth.models import User
from django.db.models import Q
from django.utils import timezone

from maiterm.common.errors import Forbidden
from maiterm.core import signals, wakeups
from maiterm.core.actors import SYSTEM, Actor
from maiterm.core.changes import changing
from maiterm.core.models import Host, OneTimeCode, Tab, Token
from maiterm.core.names import clean_name
from maiterm.core.queries.tokens import digest

CODE_LIFETIME = timedelta(minutes=10)
# By whether the device can only answer questions.
PAIRING_PURPOSES = {False: OneTimeCode.Purpose.PAIRING, True: OneTimeCode.Purpose.PAIRING_TO_ANSWER}


def issue_operator_token(
    *, actor: Actor, user: User, name: str, host: Host | None = None, paired: bool = False, answers_only: bool = False
) -> tuple[Token, str]:
    with changing(None, actor) as log:
        token = Token(kind=Token.Kind.OPERATOR, user=user, name=clean_name(name), host=host, paired=paired)
        token.answers_only = answers_only
        token, secret = _issue(token)
        log.record("token", token.pk, "paired" if paired else "issued")
    return token, secret


def issue_host_token(*, actor: Actor, host: Host) -> str:
    with changing(None, actor) as log:
        token, secret = _issue(Token(kind=Token.Kind.HOST, user=host.owner, name=host.name, host=host))
        log.record("token", token.pk, "issued")
    return secret


def issue_tab_token(*, tab: Tab) -> str:
    return _issue(Token(kind=Token.Kind.TAB, user_id=tab.host.owner_id, name=tab.name, tab=tab))[1]


def issue_machine_token(*, host: Host, name: str) -> str:
    """An operator token for use on a host's machine. It replaces the last one of that name."""
    actor = Actor.host(host)
    with changing(None, actor):
        for token in host.tokens.filter(kind=Token.Kind.OPERATOR, name=name, revoked_at=None):
            revoke_token(actor=actor, token=token)
        return issue_operator_token(actor=actor, user=host.owner, name=name, host=host)[1]


def revoke_token(*, actor: Actor, token: Token) -> None:
    """Revoking a host's token also revokes what was issued for use on that machine."""
    if actor.user and not actor.user.is_superuser and actor.user.pk != token.user_id:
        raise Forbidden("not_your_token", "Only its owner or a superuser can revoke a token.")
    affected = Q(pk=token.pk)
    if token.kind == Token.Kind.HOST:
        affected |= Q(host_id=token.host_id, kind=Token.Kind.OPERATOR)
    with changing(None, _on_own_account(actor)) as log:
        for each in Token.objects.filter(affected, revoked_at=None):
            each.revoked_at = timezone.now()
            each.save(update_fields=["revoked_at"])
            log.record("token", each.pk, "revoked")
            signals.token_revoked.send(Token, token=each, actor=log.actor)
        wakeups.wake(wakeups.ACCESS)


def issue_code(*, user: User, purpose: OneTimeCode.Purpose) -> str:
    code = _secret(purpose)
    OneTimeCode.objects.create(
        purpose=purpose, digest=digest(code), user=user, expires_at=timezone.now() + CODE_LIFETIME
    )
    return code


def redeem_code(*, code: str, purpose: OneTimeCode.Purpose) -> User | None:
    """The code's user, for the first caller alone."""
    live = OneTimeCode.objects.filter(
        purpose=purpose, digest=digest(code), expires_at__gt=timezone.now(), user__is_active=True
    )
    found = live.select_related("user").first()
    return found.user if found and live.delete()[0] else None


def pair_device(*, code: str, name: str) -> tuple[Token, str] | None:
    with changing(None, SYSTEM):  # so that a code is not spent on a name that is then refused
        for answers_only, purpose in PAIRING_PURPOSES.items():
            if user := redeem_code(code=code, purpose=purpose):
                actor = _on_own_account(Actor.human(user))
                return issue_operator_token(actor=actor, user=user, name=name, paired=True, answers_only=answers_only)
    return None


def _on_own_account(actor: Actor) -> Actor:
    """Logged under their name, but not asked for the right to operate: view-only staff pair and revoke phones too."""
    return replace(actor, user=None)


def _issue(token: Token) -> tuple[Token, str]:
    secret = _secret(token.kind)
    token.digest = digest(secret)
    token.save()
    return token, secret


def _secret(kind: str) -> str:
    return f"maiterm_{kind}_{secrets.token_urlsafe(24)}"
