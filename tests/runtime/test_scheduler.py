"""Shares, nesting and stopping, in counted work."""

import threading

import pytest

from oddmodels.runtime.effort import Stopped
from oddmodels.runtime.scheduler import FunctionTask, Scheduler, Slices

SMALL = Slices(first=10, share=0.1, most=100)


class Endless(FunctionTask):
    def __init__(self, weight=1.0, waits=0):
        super().__init__(self._work)
        self.weight, self.is_ready = lambda: weight, lambda total: total >= waits

    def _work(self, spend):
        while True:
            spend(1)


def run_for(work, tasks):
    Scheduler(tasks, is_over=lambda: sum(t.spent for t in tasks) > work, slices=SMALL).run()


def test_work_is_shared_by_weight():
    tasks = [Endless(3), Endless(1)]
    run_for(4000, tasks)
    assert tasks[0].spent / tasks[1].spent == pytest.approx(3, rel=0.1)


def test_a_task_that_joins_late_has_no_claim_on_what_it_missed():
    tasks = [Endless(), Endless(waits=2000)]
    run_for(4000, tasks)
    assert tasks[1].spent == pytest.approx(1000, rel=0.15)


def test_a_nested_scheduler_shares_out_the_work_of_its_task():
    inner = [Endless(1), Endless(1)]
    outer = [FunctionTask(lambda spend: Scheduler(inner, spend, slices=SMALL).run()), Endless()]
    threads = threading.active_count()
    run_for(4000, outer)
    assert [task.spent for task in inner] == pytest.approx([1000, 1000], rel=0.2)
    assert threading.active_count() == threads


def test_a_stop_from_outside_is_not_taken_for_the_end_of_the_work():
    told = []

    def spend(work):
        told.append(work)
        if sum(told) > 500:
            raise Stopped

    with pytest.raises(Stopped):
        Scheduler([Endless(), Endless()], spend, slices=SMALL).run()


def test_it_ends_with_its_last_essential_task():
    helper, short = Endless(), FunctionTask(lambda spend: [spend(1) for _ in range(300)])
    helper.is_essential = lambda: False
    Scheduler([short, helper], slices=SMALL).run()
    assert (short.done, short.spent) == (True, 300)
    assert 200 < helper.spent < 400


def test_a_task_that_is_alone_runs_in_the_calling_thread():
    threads = []
    Scheduler([FunctionTask(lambda spend: threads.append(threading.current_thread()))]).run()
    assert threads == [threading.current_thread()]


def test_an_error_of_a_task_is_raised_and_stops_the_others():
    threads = threading.active_count()
    with pytest.raises(ZeroDivisionError):
        Scheduler([Endless(), FunctionTask(lambda spend: 1 / 0)], slices=SMALL).run()
    assert threading.active_count() == threads
