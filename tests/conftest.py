"""The fixed cast: an operator, their host, a project, and a tab with an idle agent."""

import signal
from datetime import UTC, datetime

import pytest
import time_machine
from channels.layers import channel_layers
from django.core.cache import cache
from hypothesis import HealthCheck, settings

from maiterm.core.actors import Actor
from tests.factories import HostFactory, ProjectFactory, TabFactory, UserFactory
from tests.support.clients import Agent, Api, HostEnd

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")


def pytest_configure():
    """A run in the background inherits these as ignored, and would pass that on to the programs that it tests."""
    for number, usual in {signal.SIGINT: signal.default_int_handler, signal.SIGHUP: signal.SIG_DFL}.items():
        if signal.getsignal(number) is signal.SIG_IGN:
            signal.signal(number, usual)


@pytest.fixture(autouse=True)
def _no_failed_sign_ins():
    cache.clear()


@pytest.fixture(autouse=True)
def _own_channel_layer():
    """Each test has its own event loop, and the Redis layer keeps locks that belong to the one that last received."""
    channel_layers.backends.clear()


@pytest.fixture
def clock():
    """A frozen clock; step it with `clock.shift(timedelta(...))`. Ask for it before the fixtures that make rows."""
    with time_machine.travel(datetime(2027, 3, 2, 12, 0, tzinfo=UTC), tick=False) as traveller:
        yield traveller


@pytest.fixture
def operator(db):
    return UserFactory(username="operator", is_superuser=True)


@pytest.fixture
def human(operator):
    return Actor.human(operator)


@pytest.fixture
def host(operator):
    return HostFactory(owner=operator, name="laptop")


@pytest.fixture
def project(db):
    return ProjectFactory(name="orchard")


@pytest.fixture
def tab(project, host):
    return TabFactory(project=project, host=host, name="main")


@pytest.fixture
def agent(tab):
    return Agent(tab)


@pytest.fixture
def api(operator):
    return Api(operator)


@pytest.fixture
def host_end(host):
    return HostEnd(host)
