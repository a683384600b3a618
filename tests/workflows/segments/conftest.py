import numpy as np
import polars as pl
import pytest


@pytest.fixture
def shoppers():
    """Three kinds of customer, in rows 0-59, 60-99 and 100-119, with a few gaps."""
    rng = np.random.default_rng(0)
    kind = np.repeat([0, 1, 2], [60, 40, 20])
    frame = pl.DataFrame(
        {
            "customer_id": [f"C{number}" for number in range(120)],
            "age": (np.array([25, 60, 25])[kind] + rng.normal(0, 2, 120)).round(1),
            "spend": (np.array([1000, 1000, 5000])[kind] + rng.normal(0, 150, 120)).round(),
            "town": np.array(["Ely", "Bath", "York"])[kind],
        }
    )
    frame[3, "age"] = frame[70, "town"] = None
    return frame


@pytest.fixture
def kinds():
    return [0] * 60 + [1] * 40 + [2] * 20


@pytest.fixture
def documents():
    """Forty texts on two topics by turns, in Hindi and Russian, with words common to both."""
    rng = np.random.default_rng(0)
    topics = "बिल्ली कुत्ता चिड़िया मछली घोड़ा", "банк рынок акции прибыль налог"
    words = ([*rng.choice(topics[row % 2].split(), 4), "это"] for row in range(40))
    return [" ".join(some).capitalize() + "." for some in words]
