"""Giving a phone a token of its own, by a code that it scans."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from maiterm.common.errors import Forbidden
from maiterm.core.actions.tokens import pair_device
from maiterm.core.api.account import IssuedSerializer
from maiterm.core.api.base import ApiView, Input, Serializer
from maiterm.core.web import throttle
from maiterm.core.web.addresses import pairing_link


class PairingLinkSerializer(Serializer):
    url = serializers.CharField(help_text="What to show as a QR code. The code is its fragment.")
    seconds = serializers.IntegerField(help_text="How long it works.")
    warning = serializers.CharField(help_text="Why a phone will not reach it; or empty.")


class PairingLinkInput(Serializer):
    answers_only = serializers.BooleanField(required=False, help_text="The device can only answer questions.")


class PairedSerializer(IssuedSerializer):
    answers_only = serializers.BooleanField()


class PairInput(Input):
    code = serializers.CharField(max_length=100)
    name = serializers.CharField(max_length=100, help_text="How the device is listed among your tokens.")


class PairingLinks(ApiView):
    replies_with_secret = True

    @extend_schema(request=PairingLinkInput, responses={201: PairingLinkSerializer})
    def post(self, request: Request) -> Response:
        """Make a link that pairs one device with your account."""
        link = pairing_link(self.user, host=request.get_host(), **self.body(PairingLinkInput))
        return Response(PairingLinkSerializer(link).data, 201)


class Pair(ApiView):
    authentication_classes = []
    permission_classes = []

    @extend_schema(request=PairInput, responses={201: PairedSerializer})
    def post(self, request: Request) -> Response:
        """Trade a pairing code for this device's token."""
        throttle.check(request)
        if (issued := pair_device(**self.body(PairInput))) is None:
            throttle.note_failure(request)
            raise Forbidden("bad_code", "That code was used or has expired. Get a new one with: maiterm pair")
        return Response({"id": issued[0].pk, "token": issued[1], "answers_only": issued[0].answers_only}, 201)
