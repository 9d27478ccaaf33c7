import pytest

from kbcheck.spelling import nearest

CHOICES = ["select", "extend-select", "fail-on", "W06", "W07"]


@pytest.mark.parametrize(
    ("word", "meant"),
    [("selcet", "select"), ("FAIL_ON", "fail-on"), ("w6", "W06"), ("banana", None), ("", None)],
)
def test_nearest(word, meant):
    assert nearest(word, CHOICES) == meant


def test_the_order_of_the_choices_does_not_break_ties():
    assert nearest("W08", CHOICES) == nearest("W08", reversed(CHOICES)) is not None
