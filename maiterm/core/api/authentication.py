from django.contrib.auth.models import User
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from maiterm.core.models import Token
from maiterm.core.queries import tokens


class OperatorToken(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, Token] | None:
        if not (secret := tokens.bearer(request.headers.get("Authorization", ""))):
            return None
        if token := tokens.operator_token(secret):
            return token.user, token
        raise AuthenticationFailed("That is not a live operator token. Make one with: maiterm token NAME")

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"
