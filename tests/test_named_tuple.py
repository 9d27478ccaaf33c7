from __future__ import annotations

import pickle
import typing

import pytest

from kbcheck.named_tuple import NamedTuple


class Price(NamedTuple):
    """What something costs."""

    amount: int
    currency: str = "EUR"

    @property
    def is_free(self) -> bool:
        return not self.amount

    @classmethod
    def free(cls) -> Price:
        return cls(0)

    def __str__(self) -> str:
        return f"{self.amount} {self.currency}"


def test_fields_defaults_and_methods_work_as_with_typing():
    assert Price(3) == Price(currency="EUR", amount=3) == (3, "EUR")
    assert str(Price(3)._replace(currency="BRL")) == "3 BRL"
    assert Price.free().is_free
    with pytest.raises(TypeError, match="amount"):
        Price()


def test_the_class_describes_itself_as_with_typing():
    assert repr(Price(3)) == "Price(amount=3, currency='EUR')"
    assert (Price.__module__, Price.__doc__) == (__name__, "What something costs.")
    assert typing.get_type_hints(Price) == {"amount": int, "currency": str}


def test_a_value_survives_pickling():
    from kbcheck.note.model import Span

    assert repr(pickle.loads(pickle.dumps(Span(1, 2, 3)))) == "Span(line=1, column=2, end_column=3)"
