"""k-medoids by trying everything, over a square matrix."""


def loss(square, medoids, weights=1.0):
    return (square[list(medoids)].min(axis=0) * weights).sum()


def swaps(square, medoids):
    """Each set that is one swap away, by the row that comes in and then the row that goes out."""
    for new in sorted(set(range(len(square))) - set(medoids)):
        for old in sorted(medoids):
            yield sorted({*medoids, new} - {old})


def pam(square, k, weights=1.0):
    """The medoids after BUILD, and after each swap."""
    medoids = []
    for _ in range(k):
        others = sorted(set(range(len(square))) - set(medoids), reverse=True)
        medoids.append(min(others, key=lambda row: loss(square, [*medoids, row], weights)))
    steps = [sorted(medoids)]
    while True:
        # The present set comes first, so that it wins a tie.
        best = min([steps[-1], *swaps(square, steps[-1])], key=lambda m: loss(square, m, weights))
        if best is steps[-1]:
            return steps
        steps.append(best)
