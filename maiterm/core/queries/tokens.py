import hashlib

from django.contrib.auth.models import User
from django.db.models import QuerySet

from maiterm.core.models import Host, Tab, Token


def digest(secret: str) -> str:
    # The secrets are long and random, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def bearer(authorization: str) -> str:
    """The secret in an Authorization header, or ""."""
    scheme, _, secret = authorization.strip().partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""


def operator_token(secret: str) -> Token | None:
    return _live(secret, Token.Kind.OPERATOR).filter(user__is_staff=True).select_related("user").first()


def host_of(secret: str) -> Host | None:
    token = _live(secret, Token.Kind.HOST).select_related("host__owner").first()
    return token.host if token else None


def tab_of(secret: str) -> Tab | None:
    token = _live(secret, Token.Kind.TAB).select_related("tab__project", "tab__host__owner__preferences").first()
    return token.tab if token else None


def tokens_for(user: User) -> QuerySet[Token]:
    return Token.objects.all() if user.is_superuser else Token.objects.filter(user=user)


def _live(secret: str, kind: Token.Kind) -> QuerySet[Token]:
    return Token.objects.filter(digest=digest(secret), kind=kind, revoked_at=None, user__is_active=True)
