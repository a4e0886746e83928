import hashlib

from django.contrib.auth.models import User
from django.db.models import QuerySet

from maiterm.common.errors import Forbidden
from maiterm.core.access import can_change
from maiterm.core.models import Host, Tab, Token
from maiterm.core.prepared import prepared

_LOADED_WITH = {
    Token.Kind.OPERATOR: ["user"],
    Token.Kind.HOST: ["host__owner"],
    Token.Kind.TAB: ["tab__project", "tab__host__owner__preferences"],
}


def digest(secret: str) -> str:
    # The secrets are long and random, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def bearer(authorization: str) -> str:
    """The secret in an Authorization header, or ""."""
    scheme, _, secret = authorization.strip().partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""


def operator_token(secret: str) -> Token | None:
    return next((token for token in _live(secret, Token.Kind.OPERATOR) if token.user.is_staff), None)


def host_of(secret: str) -> Host | None:
    return next((token.host for token in _live(secret, Token.Kind.HOST)), None)


def tab_of(secret: str) -> Tab | None:
    """An agent has no more access than its host's owner, who may have lost theirs since the tab was opened."""
    tab = next((token.tab for token in _live(secret, Token.Kind.TAB)), None)
    if tab and not can_change(tab.host.owner, tab.project_id):
        raise Forbidden("not_a_member", f"{tab.host.owner} may no longer change this tab's project. Tell the user.")
    return tab


def tokens_for(user: User) -> QuerySet[Token]:
    return Token.objects.all() if user.is_superuser else Token.objects.filter(user=user)


def _live(secret: str, kind: Token.Kind) -> list[Token]:
    return _live_with_digest(digest(secret), kind=kind)


@prepared
def _live_with_digest(digest: str, *, kind: Token.Kind) -> QuerySet[Token]:
    live = Token.objects.filter(digest=digest, kind=kind, revoked_at=None, user__is_active=True)
    return live.select_related(*_LOADED_WITH[kind])
