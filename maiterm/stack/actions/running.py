"""Asking for a service to start or stop, and recording what its host says happened."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from django.utils import timezone

from maiterm.common.errors import Refused
from maiterm.core import wakeups
from maiterm.core.access import can_change, check_may_act_on
from maiterm.core.actors import Actor
from maiterm.core.changes import Log, changing
from maiterm.stack import queries, signals
from maiterm.stack.models import Service

State = Service.State


def start_service(*, actor: Actor, service: Service) -> None:
    """One that is running is left alone. One that is stopping starts again afterwards."""
    with _commanding(actor, service) as (log, service):
        if service.state == State.STOPPING:
            _stop(log, service, then_start=True)
        elif not service.is_running:
            _start(log, service)


def stop_service(*, actor: Actor, service: Service) -> None:
    with _commanding(actor, service) as (log, service):
        if service.is_running:
            _stop(log, service, then_start=False)


def restart_service(*, actor: Actor, service: Service) -> None:
    with _commanding(actor, service) as (log, service):
        if service.is_running:
            _stop(log, service, then_start=True)
        else:
            _start(log, service)


VERBS = {"start": start_service, "stop": stop_service, "restart": restart_service}


def report_ready(*, service: Service, run: str) -> None:
    with changing(service.project_id, Actor.host(service.host)) as log:
        service = queries.current(service)
        expected = service.state == State.STARTING if service.command else not service.is_ready
        if service.run == run and expected:
            _enter(log, service, State.READY)
            signals.service_ready.send(Service, service=service, actor=log.actor)


def report_ended(
    *, service: Service, run: str, crashed: bool, exit_code: int | None, detail: str, cut_off: bool = False
) -> None:
    with changing(service.project_id, Actor.host(service.host)) as log:
        service = queries.current(service)
        if service.run != run or service.state in (State.STOPPED, State.CRASHED):
            return
        was_running, restarting = service.is_running, service.restarting
        restarting |= cut_off and service.state != State.STOPPING and can_change(service.host.owner, service.project_id)
        if service.state == State.STOPPING and exit_code is None:  # as asked, however it came about
            crashed, detail = False, ""
        service.restarting = False
        _enter(log, service, State.CRASHED if crashed else State.STOPPED, exit_code=exit_code, detail=detail)
        if was_running:
            signals.service_stopped.send(Service, service=service, actor=log.actor)
        if restarting:
            _start(log, service)


@contextmanager
def _commanding(actor: Actor, service: Service) -> Iterator[tuple[Log, Service]]:
    with changing(service.project_id, actor) as log:
        service = queries.current(service)
        check_may_act_on(actor, service.host)
        if not service.command:
            raise Refused("watched_only", f"maiterm only watches {service}. Start and stop it where it is run.")
        yield log, service


def _start(log: Log, service: Service) -> None:
    service.run = uuid.uuid4().hex
    _enter(log, service, State.STARTING)


def _stop(log: Log, service: Service, *, then_start: bool) -> None:
    service.restarting = then_start
    _enter(log, service, State.STOPPING)


def _enter(log: Log, service: Service, state: State, *, exit_code: int | None = None, detail: str = "") -> None:
    service.state, service.since, service.exit_code, service.detail = state, timezone.now(), exit_code, detail
    service.save(update_fields=["state", "since", "exit_code", "detail", "run", "restarting"])
    log.record("service", service.pk, state.value, name=service.name)
    wakeups.wake_host(service.host_id)
