from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from maiterm.core.models import Host
from maiterm.core.queries.tabs import tabs_for


def hosts_for(user: User) -> QuerySet[Host]:
    hosts = Host.objects.select_related("owner")
    return hosts if user.is_superuser else hosts.filter(Q(owner=user) | Q(pk__in=tabs_for(user).values("host_id")))
