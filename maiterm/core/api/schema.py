"""What the OpenAPI schema says of every route: its errors, its token and its Idempotency-Key."""

from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiParameter

_ERROR = {
    "description": "400 malformed, 401 or 403 not allowed, 404 unknown, 409 against a rule, 413 too large, "
    "429 throttled, 503 the database is away or full.",
    "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}},
}
ERROR_STATUSES = ("400", "401", "403", "404", "409", "413", "429", "503")
_KEY = OpenApiParameter(
    "Idempotency-Key",
    str,
    OpenApiParameter.HEADER,
    description="Any unique text. A repeat does nothing for 90 days, and for a day gets the first reply.",
)


class Schema(AutoSchema):
    def get_override_parameters(self) -> list[Any]:
        return [] if self.method == "GET" or not self.view.permission_classes else [_KEY]

    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        operation = super().get_operation(*args, **kwargs)
        if operation:
            operation["responses"] = dict.fromkeys(ERROR_STATUSES, _ERROR) | operation["responses"]
        return operation


class OperatorTokenScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = "maiterm.core.api.authentication.OperatorToken"
    name = "operatorToken"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "From `maiterm token NAME`, or from pairing."}
