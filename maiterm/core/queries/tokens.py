import hashlib

from django.contrib.auth.models import User
from django.db.models import QuerySet, Subquery

from maiterm.common.errors import Forbidden
from maiterm.core.access import can_change
from maiterm.core.models import Host, Tab, Token
from maiterm.core.prepared import prepared
from maiterm.core.queries.tabs import all_tabs


def digest(secret: str) -> str:
    # The secrets are long and random, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def bearer(authorization: str) -> str:
    """The secret in an Authorization header, or ""."""
    scheme, _, secret = authorization.strip().partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""


def operator_token(secret: str) -> Token | None:
    return next((token for token in _operator_tokens(digest(secret)) if token.user.is_staff), None)


def host_of(secret: str) -> Host | None:
    return next(iter(_hosts(digest(secret))), None)


def tab_of(secret: str) -> Tab | None:
    """An agent has no more access than its host's owner, who may have lost theirs since the tab was opened."""
    tab = next(iter(_tabs(digest(secret))), None)
    if tab and not can_change(tab.host.owner, tab.project_id):
        raise Forbidden("not_a_member", f"{tab.host.owner} may no longer change this tab's project. Tell the user.")
    return tab


def tokens_for(user: User) -> QuerySet[Token]:
    return Token.objects.all() if user.is_superuser else Token.objects.filter(user=user)


@prepared
def _operator_tokens(digest: str) -> QuerySet[Token]:
    return _live(digest, Token.Kind.OPERATOR).select_related("user")


@prepared
def _hosts(digest: str) -> QuerySet[Host]:
    host = Subquery(_live(digest, Token.Kind.HOST).values("host"))
    return Host.objects.select_related("owner__preferences").filter(pk=host)


@prepared
def _tabs(digest: str) -> QuerySet[Tab]:
    return all_tabs().filter(pk=Subquery(_live(digest, Token.Kind.TAB).values("tab")))


def _live(digest: str, kind: Token.Kind) -> QuerySet[Token]:
    return Token.objects.filter(digest=digest, kind=kind, revoked_at=None, user__is_active=True)
