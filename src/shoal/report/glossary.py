"""What each measure is called on the page, and what it means, in a line."""

from collections.abc import Iterable

# X is a rule's "if" side, and Y its "then" side.
_MEASURES = {
    "support": ("Support", "is the share of all {noun}s that fit the whole rule."),
    "confidence": (
        "Confidence",
        "is how often the rule holds: of the {noun}s that fit “if”, the share that fit “then”.",
    ),
    "base_rate": ("Base rate", "is the share of all {noun}s that fit “then”, whatever else."),
    "lift": (
        "Lift",
        "is how many times more often than usual “then” goes with “if”. 1 means no link.",
    ),
    "leverage": ("Leverage", "is the support, less what it would be if there were no link."),
    "antecedent_count": ("If count", "is the number of {noun}s that fit “if”."),
    "consequent_count": ("Then count", "is the number of {noun}s that fit “then”."),
    "conviction": ("Conviction", "is how many times more often the rule would fail with no link."),
    "jaccard": ("Jaccard", "is the share that fit both sides, of the {noun}s that fit either."),
    "cosine": ("Cosine", "is the geometric mean of the confidence each way."),
    "kulczynski": ("Kulczynski", "is the mean of the confidence each way."),
    "certainty": ("Certainty", "is how far the confidence has risen from the usual rate to 100%."),
    "phi": ("Phi", "is the correlation of the two sides, from -1 to 1."),
    "chi_squared": ("Chi-squared", "grows with the evidence of a link. Under 3.84 is weak."),
    "odds_ratio": ("Odds ratio", "is the odds of “then” with “if”, over its odds without."),
    "zhang": ("Zhang", "runs from -1, for sides that exclude each other, to 1."),
    "p_value": ("p-value", "is the chance of so strong a link by luck alone. Smaller is surer."),
    "p_adjusted": ("Adjusted p", "is the chance of a fluke like this among all that was tried."),
}


def heading(measure: str, noun: str) -> str:
    """Return the heading of a measure's column."""
    return f"{noun.capitalize()}s" if measure == "count" else _MEASURES[measure][0]


def terms(measures: Iterable[str], noun: str) -> list[tuple[str, str]]:
    """Return the name and the meaning of each measure that needs explaining."""
    known = (_MEASURES[measure] for measure in measures if measure in _MEASURES)
    return [(name, meaning.format(noun=noun)) for name, meaning in known]
