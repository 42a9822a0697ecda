"""Reading the output of a solver that is a separate program."""

import os
import sys
import time

import pytest

from oddmodels.solvers import program
from oddmodels.solvers.base import Monitor


def output_of(code):
    lines = []
    command = [sys.executable, "-I", "-S", "-c", code]
    assert program.run(command, time.monotonic() + 60, Monitor(), lines.append) is None
    return lines


@pytest.mark.skipif(os.name != "posix", reason="needs a terminal")
def test_lines_that_arrive_after_the_terminal_looks_closed_are_read():
    code = """
import os, time
terminal = os.ttyname(1)
os.write(1, b"working\\n")
os.closerange(1, 3)
time.sleep(0.3)
os.write(os.open(terminal, os.O_WRONLY | os.O_NOCTTY), b"verdict\\n")
"""
    assert output_of(code) == ["working", "verdict"]


@pytest.mark.parametrize(
    ("text", "lines"),
    [("", []), ("a\n", ["a"]), ("a\n\n", ["a", ""]), ("a\nno newline", ["a", "no newline"])],
)
def test_output_is_passed_on_line_for_line(text, lines):
    assert output_of(f"print({text!r}, end='')") == lines


def test_output_longer_than_the_terminals_buffer_is_whole():
    assert output_of("for i in range(20000): print(i)") == [str(i) for i in range(20000)]
