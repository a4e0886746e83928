import itertools

import pytest
from django.contrib.auth.models import Group, Permission, User

from maiterm.core import access
from tests.factories import ProjectFactory, UserFactory, operator_of

WAYS = ("in person", "by group", "not")


@pytest.mark.parametrize(("permitted", "joined"), list(itertools.product(WAYS, WAYS)))
def test_a_change_needs_the_right_and_the_project_each_held_in_person_or_by_a_group(project, permitted, joined):
    user, group = UserFactory(), Group.objects.create(name="Night crew")
    operator_of(project)  # another's rights are not theirs
    ProjectFactory().members.add(user)
    user.groups.add(group)
    user.user_permissions.add(Permission.objects.get(codename="view_project"))
    if rights := {"in person": user.user_permissions, "by group": group.permissions}.get(permitted):
        rights.add(Permission.objects.get(codename="operate"))
    if joined == "in person":
        project.members.add(user)
    elif joined == "by group":
        project.groups.add(group)

    assert access.can_operate(user) == user.has_perm(access.OPERATE) == (permitted != "not")
    assert access.is_member(user, project.pk) == (project in access.visible_projects(user)) == (joined != "not")
    assert access.can_change(user, project.pk) == ("not" not in (permitted, joined))


@pytest.mark.parametrize("superuser", [False, True])
def test_a_deactivated_account_cannot_operate(project, superuser):
    User.objects.filter(pk=(user := operator_of(project)).pk).update(is_active=False, is_superuser=superuser)
    assert not access.can_operate(User.objects.get(pk=user.pk))


def test_the_right_to_operate_is_looked_up_once_for_a_page_of_rows(project, django_assert_num_queries):
    user = User.objects.get(pk=operator_of(project).pk)
    with django_assert_num_queries(1):
        assert all(access.can_operate(user) for _ in range(3))
