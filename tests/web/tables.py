"""Small tables whose answers are known."""

import random

from harness import to_csv

CENTRES = [(0, 0, 0), (10, 0, 5), (0, 12, -5)]


def clusters_csv(rows=600):
    """Three clusters at CENTRES, in each of which a and b are correlated."""
    source = random.Random(0)
    table = []
    for row in range(rows):
        a, b, c = (source.gauss(0, 1) for _ in range(3))
        table.append([round(centre + noise, 3)
                      for centre, noise in zip(CENTRES[row % 3], (a, 0.8 * a + 0.6 * b, c))])
    return to_csv(["a", "b", "c"], table)


def line_csv(names=("x", "group", "y"), levels=("low", "high"), rows=400):
    """y = 2x + 3 for the second level, plus standard normal noise."""
    source = random.Random(0)
    xs = [round(source.gauss(0, 1), 3) for _ in range(rows)]
    return to_csv(names, [[x, levels[i % 2], round(2 * x + 3 * (i % 2) + source.gauss(0, 1), 3)]
                          for i, x in enumerate(xs)])
