"""Numbers, lists and tables as users type them."""

import pytest

from oddmodels.explorer.typed import items_of, table_of, value_of


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ("-99,9", ["-99,9"]),
        ("-99,9, -88,8;n.a.", ["-99,9", "-88,8", "n.a."]),
        ("-999,-998,n.a.,?", ["-999", "-998", "n.a.", "?"]),
        ("97,98,99", ["97", "98", "99"]),
        ("99.9,999", ["99.9", "999"]),
        ("9.999,99; 9,999,999", ["9.999,99", "9,999,999"]),
        ("x1,2nd", ["x1", "2nd"]),
        ("""don't know, "a, b" ,'c;d',""", ["don't know", "a, b", "c;d"]),
    ],
)
def test_a_comma_in_a_number_or_in_quotes_separates_nothing(text, items):
    assert items_of(text) == items


@pytest.mark.parametrize(
    ("text", "value"), [("0,5", 0.5), ("0,125", 0.125), ("3", 3), ("1,000", "1,000"), ("a", "a")]
)
def test_a_decimal_comma_is_read_unless_it_may_mark_thousands(text, value):
    assert value_of(text) == value


@pytest.mark.parametrize(
    "text", ["a b=0.5,c=2", "a b = 0,5; c = 2", "a b: .5 c: 2", '{"a b": 5e-1, "c": 2}']
)
def test_a_table_in_any_usual_form(text):
    assert table_of(text) == {"a b": 0.5, "c": 2}


@pytest.mark.parametrize("text", ["a=", "a=x, b=1", "a=1, b", "0.5"])
def test_half_a_table_is_none(text):
    assert table_of(text) is None
