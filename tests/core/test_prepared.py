from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from maiterm.core.models import Tab
from maiterm.core.prepared import prepared
from tests.factories import TabFactory


def chosen(ids, before, *, order="pk"):
    return Tab.objects.filter(pk__in=ids, created_at__lt=before).select_related("host").order_by(order)


@pytest.fixture
def ids(db):
    return [tab.pk for tab in TabFactory.create_batch(6)]


def test_it_finds_what_the_queryset_would(ids):
    quick, now = prepared(chosen), timezone.now()
    for some in ([], ids[:1], ids[1:2], [ids[0], ids[0]], ids[2:5], ids, [None]):
        for before in (now + timedelta(days=1), now - timedelta(days=1)):
            for order in ("pk", "-pk"):
                assert quick(some, before, order=order) == list(chosen(some, before, order=order))


def test_it_is_built_once_and_reads_afresh(ids, django_assert_num_queries):
    built = []

    @prepared
    def with_id(tab_id):
        built.append(tab_id)
        return Tab.objects.filter(pk=tab_id).select_related("host")

    [before] = with_id(ids[0])
    Tab.objects.filter(pk=ids[0]).update(exempt=True)
    with django_assert_num_queries(2):
        [after], [other] = with_id(ids[0]), with_id(ids[1])
        assert after.host.name
    assert (before.exempt, after.exempt, other.pk) == (False, True, ids[1])
    assert after.created_at == Tab.objects.get(pk=ids[0]).created_at
    assert len(built) == 1
    assert with_id(2**70) == []


SHAPES = {
    "values": lambda tabs: tabs.values("name", "created_at", "host__name", later=F("pk") + 1),
    "all values": lambda tabs: tabs.values(),
    "tuples": lambda tabs: tabs.annotate(later=F("pk") + 1).values_list("later", "exempt", "created_at"),
    "named": lambda tabs: tabs.values_list("name", "exempt", named=True),
    "flat": lambda tabs: tabs.values_list("created_at", flat=True),
    "a percent sign": lambda tabs: tabs.annotate(odd=F("pk") % 2).exclude(name__contains="%s").values_list("odd"),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_its_rows_have_the_shape_that_was_asked_for(ids, shape):
    def query(some):
        return SHAPES[shape](Tab.objects.filter(pk__in=some).order_by("pk"))

    assert repr(prepared(query)(ids[:3])) == repr(list(query(ids[:3])))


def test_its_models_come_with_what_was_asked_for(ids, django_assert_num_queries):
    @prepared
    def with_id(tab_id):
        return Tab.objects.filter(pk=tab_id).defer("name").annotate(later=F("pk") + 1).prefetch_related("host")

    [tab] = with_id(ids[0])
    with django_assert_num_queries(0):
        assert (tab.later, tab.host.pk, tab.get_deferred_fields()) == (ids[0] + 1, tab.host_id, {"name"})
