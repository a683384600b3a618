"""Write baskets.csv: synthetic receipts from a small grocery, with habits planted in them.

Each shopper picks up staples independently of each other, and may also be shopping for a meal or an
occasion, which brings its items together. Rules mined from the file should find those occasions.

    python examples/make_baskets.py > examples/baskets.csv
"""

import random
import sys
from collections.abc import Iterator
from typing import NamedTuple

SEED = 7
BASKETS = 5_000


class Occasion(NamedTuple):
    """The share of shoppers who have it in mind, and the chance that they buy each item."""

    share: float
    items: dict[str, float]


OCCASIONS = {
    "pasta night": Occasion(
        0.10, {"spaghetti": 0.9, "tomato sauce": 0.8, "parmesan": 0.55, "red wine": 0.3}
    ),
    "breakfast": Occasion(0.12, {"cereal": 0.8, "milk": 0.85, "orange juice": 0.35}),
    "baking": Occasion(0.06, {"flour": 0.9, "sugar": 0.75, "eggs": 0.7, "butter": 0.65}),
    "tacos": Occasion(0.05, {"tortillas": 0.9, "salsa": 0.75, "avocados": 0.6, "limes": 0.4}),
    "sandwiches": Occasion(0.11, {"bread": 0.9, "ham": 0.65, "cheddar": 0.6}),
    "a match on television": Occasion(0.07, {"beer": 0.85, "crisps": 0.75, "peanuts": 0.35}),
    "a baby": Occasion(0.03, {"nappies": 0.85, "baby wipes": 0.8}),
}

# The chance that any shopper buys each item.
STAPLES = {
    "milk": 0.20,
    "bananas": 0.19,
    "bread": 0.16,
    "apples": 0.13,
    "eggs": 0.12,
    "coffee": 0.10,
    "yogurt": 0.10,
    "chicken": 0.09,
    "onions": 0.09,
    "potatoes": 0.08,
    "tomatoes": 0.08,
    "chocolate": 0.08,
    "carrots": 0.07,
    "butter": 0.06,
    "rice": 0.05,
    "tea": 0.05,
    "toilet paper": 0.05,
    "beer": 0.04,
    "red wine": 0.04,
    "washing-up liquid": 0.03,
}

# Every item of an occasion is now and then bought for no reason.
STRAY_CHANCE = 0.015


def make_baskets() -> Iterator[list[str]]:
    """Yield baskets without end, each in alphabetical order and none empty."""
    # Of all its draws, Python promises only that `random()` stays the same in every version.
    draw = random.Random(SEED).random
    strays = {item: STRAY_CHANCE for occasion in OCCASIONS.values() for item in occasion.items}
    while True:
        lists = [strays | STAPLES]
        lists += [occasion.items for occasion in OCCASIONS.values() if draw() < occasion.share]
        basket = {item for chances in lists for item, chance in chances.items() if draw() < chance}
        if basket:
            yield sorted(basket)


if __name__ == "__main__":
    for _, basket in zip(range(BASKETS), make_baskets(), strict=False):
        sys.stdout.write(",".join(basket) + "\n")
