"""Core's rows. Each app's tests keep the factories for that app's own."""

import factory
from django.contrib.auth.models import Group, User
from django.utils import timezone
from factory.django import DjangoModelFactory

from maiterm.common.text import match_key
from maiterm.core.actions.operators import OPERATORS
from maiterm.core.models import Host, Project, Tab


class UserFactory(DjangoModelFactory):
    """View-only staff, until put in a project and the Operators group."""

    class Meta:
        model = User

    username = factory.Sequence(lambda n: f"user{n}")
    is_staff = True


class ProjectFactory(DjangoModelFactory):
    class Meta:
        model = Project

    name = factory.Sequence(lambda n: f"project{n}")
    name_key = factory.LazyAttribute(lambda project: match_key(project.name))


class HostFactory(DjangoModelFactory):
    class Meta:
        model = Host

    name = factory.Sequence(lambda n: f"machine{n}")
    owner = factory.SubFactory(UserFactory, is_superuser=True)
    connection = "test"
    seen_at = factory.LazyFunction(timezone.now)


class TabFactory(DjangoModelFactory):
    class Meta:
        model = Tab

    project = factory.SubFactory(ProjectFactory)
    host = factory.SubFactory(HostFactory)
    name = factory.Sequence(lambda n: f"tab{n}")
    name_key = factory.LazyAttribute(lambda tab: match_key(tab.name))
    folder = "/srv/orchard"
    runtime = "demo"
    session_id = factory.Sequence(lambda n: f"session-{n}")
    agent = "idle"


def operator_of(*projects):
    """Staff who can change things in these projects, and see no others."""
    user = UserFactory()
    user.groups.add(Group.objects.get(name=OPERATORS))
    user.projects.add(*projects)
    return user
