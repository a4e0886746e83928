"""Django's pages for users and groups, with what is done there put in the audit log."""

from typing import Any

from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import Group, User
from django.http import HttpRequest

from maiterm.core.actions.operators import record_account_change
from maiterm.core.admin.base import user_of


class Audited(admin.ModelAdmin[Any]):
    def log_addition(self, request: HttpRequest, obj: Any, message: Any) -> Any:
        record_account_change(by=user_of(request), account=obj, action="added")
        return super().log_addition(request, obj, message)

    def log_change(self, request: HttpRequest, obj: Any, message: Any) -> Any:
        if fields := [label for part in message for label in part.get("changed", {}).get("fields", [])]:
            switched = "activated" if getattr(obj, "is_active", True) else "deactivated"
            action = switched if "Active" in fields else "edited"
            record_account_change(by=user_of(request), account=obj, action=action, fields=fields)
        return super().log_change(request, obj, message)

    def log_deletions(self, request: HttpRequest, queryset: Any) -> Any:
        for account in queryset:
            record_account_change(by=user_of(request), account=account, action="deleted")
        return super().log_deletions(request, queryset)


admin.site.unregister([User, Group])


@admin.register(User)
class UserAdmin(Audited, auth_admin.UserAdmin[User]):
    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Nobody may delete a token on its own page, but a user's tokens go with them."""
        doomed, counts, _lacking_permission, protected = super().get_deleted_objects(objs, request)
        return doomed, counts, set(), protected


@admin.register(Group)
class GroupAdmin(Audited, auth_admin.GroupAdmin):
    pass
