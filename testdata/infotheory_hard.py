"""Write infotheory_hard.json: python infotheory_hard.py > infotheory_hard.json (needs mpmath)."""
import json
import random

from mpmath import fsum, log, mp, mpf

mp.dps = 700
random.seed(1)


def law(weights):
    total = fsum(map(mpf, weights))
    return [mpf(w) / total for w in weights]


def kl(p, q):
    return fsum(a * log(a / b, 2) for a, b in zip(p, q) if a)


def rounded(weights):
    return [float(x) for x in law(weights)]


pairs = [([1, 1e-300], [1, 3e-300]), ([0.5, 0.5, 1e-310], [1e-320, 0.75, 0.25]), ([1 - 2**-53, 2**-53], [0.5, 0.5])]
for step in (1, 1e-3, 1e-9, 1e-15):
    for spread in (1, 40):
        p = [random.random() ** spread for _ in range(5)]
        pairs.append((rounded(p), rounded([x * (1 + step * random.random()) for x in p])))
ORDERS = [0, 1e-9, 0.5, 1 - 1e-12, 1 + 1e-15, 2, 1e6]
laws = []
for p, q in pairs:
    a, b = law(p), law(q)
    middle = [(x + y) / 2 for x, y in zip(a, b)]
    laws.append({
        "p": p, "q": q,
        "entropy": float(-fsum(x * log(x, 2) for x in a)),
        "kl": float(kl(a, b)),
        "js": float((kl(a, middle) + kl(b, middle)) / 2),
        "renyi": [float(log(fsum(x ** mpf(o) for x in a), 2) / (1 - mpf(o))) for o in ORDERS],
    })

grids = [[1e18, 1e18, 1e18, 1e18 + 128], [1e308, 1.7e308, 1.5e308, 0], [5e-324, 1e-323, 2e-323, 5e-324],
         [1, 0, 0, 1e-200], [1e15, 1, 1, 1], [3e15, 6e15, 1e15, 2e15 + 1]]
for step in (1e-3, 1e-9, 1e-15):
    rows, columns = [random.random() for _ in range(3)], [random.random() for _ in range(2)]
    grids.append([r * c * (1 + step * random.random()) for r in rows for c in columns])
tables = []
for cells in grids:
    joint = law(cells)
    product = [fsum(joint[i // 2 * 2:][:2]) * fsum(joint[i % 2::2]) for i in range(len(joint))]
    tables.append({"cells": cells, "bits": float(kl(joint, product))})

METHOD = "The defining sums in mpmath at 700 digits, in bits; each input is the exact float64 it denotes. Tables have two columns."
lines = lambda cases: ",\n  ".join(map(json.dumps, cases))
print(f'{{\n "method": "{METHOD}",\n "orders": {ORDERS},\n "laws": [\n  {lines(laws)}\n ],\n "tables": [\n  {lines(tables)}\n ]\n}}')
