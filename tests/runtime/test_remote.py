"""Calling a function in a child process."""

import os
import threading

import pytest

from oddmodels.errors import InputError
from oddmodels.runtime.remote import Crashed, Expired, Failed, NotLoaded, NotSent, Remote


@pytest.fixture
def remote():
    with Remote(interval=0.01) as remote:
        yield remote


def test_calls_share_a_process_and_reach_their_callbacks(remote):
    def add(caller, number):
        caller.tell("heard", number)
        caller.kept["sum"] = caller.kept.get("sum", 0) + caller.ask("double", number)
        return caller.kept["sum"]

    heard = []
    callbacks = {"heard": heard.append, "double": lambda number: 2 * number}
    assert [remote.call(add, number, callbacks=callbacks) for number in (1, 2)] == [2, 6]
    assert heard == [1, 2]


def test_a_stop_reaches_one_call_only(remote):
    assert remote.call(lambda caller: caller.stop.wait(), stop=lambda: True)
    assert not remote.call(lambda caller: caller.stop.is_set())


def test_each_fault_has_its_own_error_and_costs_only_its_call(remote):
    def refuse(caller):
        raise InputError("Not so.")

    class Unloadable:
        def __reduce__(self):
            return int, ("no number",)

    faults = [
        (InputError, "Not so", refuse),
        (Failed, "ZeroDivisionError", lambda caller: 1 / 0),
        (Crashed, "exit code 3", lambda caller: os._exit(3)),
        (NotSent, "lock", threading.Lock()),
        (NotLoaded, "no number", Unloadable()),
    ]
    for error, words, function in faults:
        with pytest.raises(error, match=words):
            remote.call(function)
        assert not remote.alive
    assert remote.call(lambda caller: "well") == "well"


def test_an_expired_call_is_killed(remote):
    def hang(caller):
        caller.tell("begun", "too late")
        threading.Event().wait()

    reasons, child = [None], remote.child
    with pytest.raises(Expired, match="too late"):
        remote.call(hang, callbacks={"begun": reasons.append}, expired=lambda: reasons[-1])
    assert not child.alive
