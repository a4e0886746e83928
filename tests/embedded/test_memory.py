import gc
import importlib
import sys
import weakref

import pytest

from maiterm.embedded.memory import Thrift, hiding


class Reply:
    def __init__(self, megabytes):
        self.cycle, self.body = self, b"x" * megabytes * 2**20


@pytest.fixture
def thrift():
    gc.disable()
    thrift = Thrift()
    thrift.look()
    thrift.look()
    yield thrift
    gc.enable()


@pytest.mark.parametrize("survived_a_collection", [False, True])
def test_a_large_reply_that_only_a_cycle_holds_is_given_back(thrift, survived_a_collection):
    reply = Reply(64)
    if survived_a_collection:
        gc.collect()
    held = weakref.ref(reply)
    del reply
    assert held()
    thrift.look()
    assert not held()


def test_a_hidden_package_is_there_again_afterwards(monkeypatch):
    monkeypatch.delitem(sys.modules, "colorsys", raising=False)
    with hiding("colorsys", "json"):
        assert importlib.import_module("json").dumps
        with pytest.raises(ImportError):
            importlib.import_module("colorsys")
    assert importlib.import_module("colorsys").rgb_to_hsv
