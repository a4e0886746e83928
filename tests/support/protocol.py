"""Holds what passes a stand-in link to its declaration, more strictly than the server does."""

import inspect
import json

from maiterm.common import conformance, local_wire, wire
from maiterm.common.declarations import Declaration, Section
from maiterm.common.errors import Invalid


def declared(module, kind):
    return {each.name: each for each in vars(module).values() if isinstance(each, kind)}


CALLS, SECTIONS = declared(wire, Declaration), declared(wire, Section)
LOCAL_CALLS = declared(local_wire, Declaration)


def call(name, args, *, kind=Declaration):
    assert isinstance(CALLS.get(name), kind), f"maiterm.common.wire declares no {kind.__name__} {name}."
    return name, _fitting(name, conformance.arguments_type(CALLS[name]), args)


def result(name, answer):
    _fitting(name, result_type(CALLS[name]), answer or None)
    return answer


def rows(name, listed):
    return _fitting(name, list[SECTIONS[name].row], listed)


def result_type(declaration):
    return inspect.signature(declaration.shape).return_annotation


def _fitting(name, expected, value):
    sent = json.loads(json.dumps(value))
    try:
        assert conformance.checked(name, expected, sent, extra="forbid") == sent, f"{name}: a wrong type in {sent}"
    except Invalid as misfit:
        raise AssertionError(misfit.message) from None
    return value
