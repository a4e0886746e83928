"""What belongs to an operator rather than to a project: preferences, hosts, tokens and sign-in links."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from maiterm.common.errors import NotFound
from maiterm.core.actions import tokens
from maiterm.core.actions.hosts import add_host, remove_host
from maiterm.core.actions.preferences import set_preferences
from maiterm.core.api.authentication import only_answers
from maiterm.core.api.base import ApiView, Input, PageQuery, Serializer, page_of
from maiterm.core.api.projects import NameInput
from maiterm.core.models import Preferences
from maiterm.core.queries.hosts import hosts_for
from maiterm.core.queries.tokens import tokens_for
from maiterm.core.web.addresses import sign_in_link


class PreferencesSerializer(Input):
    task_tracking = serializers.BooleanField(required=False)
    overlord = serializers.BooleanField(required=False)
    follow_ups = serializers.BooleanField(required=False)
    restart_agent = serializers.BooleanField(required=False)
    run_scripts_without_asking = serializers.BooleanField(required=False)
    keep_going = serializers.BooleanField(required=False)
    stall_minutes = serializers.FloatField(
        required=False, min_value=Preferences.STALL_MINUTES[0], max_value=Preferences.STALL_MINUTES[1]
    )


class HostSerializer(Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    owner = serializers.CharField()
    online = serializers.BooleanField()
    version = serializers.CharField()
    time_zone = serializers.CharField()
    seen_at = serializers.DateTimeField(allow_null=True)


class TokenSerializer(Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    kind = serializers.CharField()
    paired = serializers.BooleanField(help_text="It is a device's, from pairing.")
    answers_only = serializers.BooleanField()
    created_at = serializers.DateTimeField()


class IssuedSerializer(Serializer):
    id = serializers.IntegerField()
    token = serializers.CharField(help_text="Shown this once.")


class SignInInput(Input):
    page = serializers.CharField(required=False, max_length=2000, help_text="Such as /admin/board/.")


class LinkSerializer(Serializer):
    url = serializers.CharField()


class MyPreferences(ApiView):
    @extend_schema(responses=PreferencesSerializer)
    def get(self, request: Request) -> Response:
        """Your preferences. They govern the tabs on your hosts."""
        return Response(PreferencesSerializer(Preferences.of(self.user)).data)

    @extend_schema(request=PreferencesSerializer, responses=PreferencesSerializer)
    def patch(self, request: Request) -> Response:
        """Change some of your preferences."""
        return Response(PreferencesSerializer(set_preferences(user=self.user, **self.body(PreferencesSerializer))).data)


class Hosts(ApiView):
    replies_with_secret = True

    @extend_schema(parameters=[PageQuery], responses=page_of(HostSerializer))
    def get(self, request: Request) -> Response:
        """Your hosts, and those with a tab in one of your projects."""
        return self.page(hosts_for(self.user), lambda page: HostSerializer(page, many=True).data)

    @extend_schema(request=NameInput, responses={201: IssuedSerializer})
    def post(self, request: Request) -> Response:
        """Add a host of yours, and get the token with which it joins."""
        host, secret = add_host(owner=self.user, **self.body(NameInput))
        return Response({"id": host.pk, "token": secret}, 201)


class OneHost(ApiView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        """Remove a host that is away and has no tab or service, with its tokens and script approvals."""
        if (host := hosts_for(self.user).filter(pk=id).first()) is None:
            raise NotFound(f"There is no host {id}.")
        remove_host(user=self.user, host=host)
        return Response(status=204)


class Tokens(ApiView):
    replies_with_secret = True

    @extend_schema(parameters=[PageQuery], responses=page_of(TokenSerializer))
    def get(self, request: Request) -> Response:
        """The tokens that still work."""
        live = tokens_for(self.user).filter(revoked_at=None)
        return self.page(live, lambda page: TokenSerializer(page, many=True).data)

    @extend_schema(request=NameInput, responses={201: IssuedSerializer})
    def post(self, request: Request) -> Response:
        """Make an operator token."""
        token, secret = tokens.issue_operator_token(actor=self.actor, user=self.user, **self.body(NameInput))
        return Response({"id": token.pk, "token": secret}, 201)


class OneToken(ApiView):
    for_answerers = ("DELETE",)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        """Revoke a token, and close its sockets."""
        if self.answerer and self.answerer.pk != id:
            raise only_answers()
        if (token := tokens_for(self.user).filter(pk=id).first()) is None:
            raise NotFound(f"There is no token {id}.")
        tokens.revoke_token(actor=self.actor, token=token)
        return Response(status=204)


class SignInLinks(ApiView):
    replies_with_secret = True

    @extend_schema(request=SignInInput, responses={201: LinkSerializer})
    def post(self, request: Request) -> Response:
        """Make a link that signs you in to the console, once."""
        return Response({"url": sign_in_link(self.user, host=request.get_host(), **self.body(SignInInput))}, 201)
