from django.contrib.auth.models import User
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from maiterm.common.errors import Forbidden
from maiterm.core.models import Token
from maiterm.core.queries import tokens


def answerers_may(view: object, method: str) -> bool:
    """A token that only answers questions reaches no route but those that name the method in `for_answerers`."""
    return method in getattr(view, "for_answerers", ())


def only_answers() -> Forbidden:
    return Forbidden("answers_only", "This device was paired to answer questions only. For more, pair it again.")


class OperatorToken(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, Token] | None:
        if not (secret := tokens.bearer(request.headers.get("Authorization", ""))):
            return None
        if token := tokens.operator_token(secret):
            if token.answers_only and not answerers_may(request.parser_context["view"], str(request.method)):
                raise only_answers()
            return token.user, token
        raise AuthenticationFailed("That is not a live operator token. Make one with: maiterm token NAME")

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"
