"""The small fleet in `data/`, and changes to it that any version must notice."""

from pathlib import Path

DATA = Path(__file__).parent / "data"
CONFIG = ".kbcheck.yaml"
GOLD = "kb/questions.tsv"
BRAKES = "kb/garage/knowledge/brakes.md"
CHAINS = "kb/garage/knowledge/chains.md"
REFUNDS = "kb/shop/knowledge/refunds.md"
RENTALS = "kb/shop/knowledge/rentals.md"


def lose_two_questions(shop):
    """One more than the config allows."""
    shop.replace(BRAKES, "`squeal`, ", "")
    shop.replace(REFUNDS, "`voucher`, ", "")


def take_over_a_key(shop):
    """The note on returns now outranks the one on rentals for `helmet`, which no gold row asks."""
    shop.replace(REFUNDS, "# Returns", "# Helmet returns")
    shop.replace(REFUNDS, "`receipt`", "`receipt`, `helmet`")
