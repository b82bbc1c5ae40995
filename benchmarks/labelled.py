"""Generated points with known groups, of the kinds that trouble clustering. Label 0 is none."""

from collections.abc import Callable

import numpy as np

Labelled = tuple[np.ndarray, np.ndarray]


def _join(*parts: np.ndarray) -> Labelled:
    return np.vstack(parts), np.repeat(np.arange(len(parts)) + 1, [len(part) for part in parts])


def _on_background(rng, labelled: Labelled, share: float) -> Labelled:
    points, labels = labelled
    shape = int(share * len(points)), points.shape[1]
    background = rng.uniform(points.min(axis=0), points.max(axis=0), shape)
    return np.vstack([points, background]), np.r_[labels, np.zeros(len(background), int)]


def _arc(rng, n, radius, noise, centre=(0, 0), turns=(0, 1)):
    angle = 2 * np.pi * rng.uniform(*turns, n)
    return centre + radius * np.c_[np.cos(angle), np.sin(angle)] + rng.normal(0, noise, (n, 2))


def _wave(rng, n, level, noise):
    x = rng.uniform(0, 12, n)
    return np.c_[x, level + np.sin(x)] + rng.normal(0, noise, (n, 2))


def _box(rng, n, low, high):
    return rng.uniform(low, high, (n, len(low)))


def _scattered(rng, count, d, apart):
    """Random centres, none nearer to another than `apart`, and most about that near to one."""
    centres = np.zeros((1, d))
    while len(centres) < count:
        step = rng.normal(size=d)
        step *= apart * rng.uniform(1, 1.3) / np.linalg.norm(step)
        centre = rng.choice(centres) + step
        if np.linalg.norm(centres - centre, axis=1).min() >= apart:
            centres = np.vstack([centres, centre])
    return centres


def _mixture(rng, sizes, d, apart, spread=None):
    spread = spread or (lambda n: rng.normal(size=(n, d)))
    centres = _scattered(rng, len(sizes), d, apart)
    return _join(*(centre + spread(n) for centre, n in zip(centres, sizes, strict=True)))


def _stretched(rng, n, d):
    turn = np.linalg.qr(rng.normal(size=(d, d)))[0]
    return rng.normal(size=(n, d)) * np.geomspace(1.6, 0.4, d) @ turn


def _arms(rng, count, n, noise):
    def arm(phase):
        angle = np.sqrt(rng.uniform(2, 70, n))
        curve = angle[:, None] * np.c_[np.cos(angle + phase), np.sin(angle + phase)]
        return curve + rng.normal(0, noise, (n, 2))

    return _join(*(arm(2 * np.pi * k / count) for k in range(count)))


def _rings(rng):
    return _join(*(_arc(rng, 200 * radius, radius, 0.1) for radius in (1, 2, 3)))


def _waves(rng):
    return _join(*(_wave(rng, 250, 1.8 * level, 0.12) for level in range(3)))


def _face(rng):
    eyes = (rng.normal([x, 1], 0.15, (80, 2)) for x in (-1, 1))
    return _join(*eyes, _arc(rng, 150, 1.6, 0.07, turns=(0.6, 0.9)), _arc(rng, 400, 3, 0.08))


def _profiles(rng, count, size, d, draw):
    """Groups that share a base rate for each feature, and differ in a tenth of them."""
    base = rng.beta(1, 4, d)
    rates = (np.where(rng.random(d) < 0.1, 0.8, base) for _ in range(count))
    return _join(*(draw(rate, (size, d)).astype(float) for rate in rates))


LABELLED: dict[str, Callable[[np.random.Generator], Labelled]] = {
    "30 touching groups": lambda rng: _mixture(rng, [50] * 30, 2, 4.2),
    "3 touching groups": lambda rng: _mixture(rng, [100] * 3, 2, 4),
    "4 groups of 15": lambda rng: _mixture(rng, [15] * 4, 3, 8),
    "sizes from 10 to 640": lambda rng: _mixture(rng, 10 * 2 ** np.arange(7), 2, 7),
    "8 groups in 10-d": lambda rng: _mixture(rng, [80] * 8, 10, 4.5),
    "5 groups in 200-d": lambda rng: _mixture(rng, [60] * 5, 200, 8),
    "stretched groups": lambda rng: _mixture(rng, [120] * 8, 2, 5, lambda n: _stretched(rng, n, 2)),
    "stretched in 8-d": lambda rng: _mixture(rng, [120] * 6, 8, 4, lambda n: _stretched(rng, n, 8)),
    "heavy tails": lambda rng: _mixture(rng, [150] * 5, 3, 6, lambda n: rng.standard_t(3, (n, 3))),
    "skewed groups": lambda rng: _mixture(rng, [150] * 5, 4, 5, lambda n: rng.gamma(1, 1, (n, 4))),
    "uneven spread": lambda rng: _mixture(
        rng, [120] * 6, 2, 6, lambda n: rng.normal(0, 2 ** rng.uniform(-3, 0.7), (n, 2))
    ),
    "groups on background": lambda rng: _on_background(rng, _mixture(rng, [120] * 7, 2, 9), 0.4),
    "rings": _rings,
    "rings on background": lambda rng: _on_background(rng, _rings(rng), 0.15),
    "waves": _waves,
    "waves on background": lambda rng: _on_background(rng, _waves(rng), 0.15),
    "face": _face,
    "face on background": lambda rng: _on_background(rng, _face(rng), 0.2),
    "moons": lambda rng: _join(
        _arc(rng, 250, 1, 0.12, turns=(0, 0.5)), _arc(rng, 250, 1, 0.12, (1, 0.5), (0.5, 1))
    ),
    "spiral arms": lambda rng: _arms(rng, 3, 300, 0.12),
    "stripes": lambda rng: _join(*(_box(rng, 300, [0, y], [12, y + 1]) for y in (0, 1.6, 3.2))),
    "tiles": lambda rng: _join(
        *(
            _box(rng, 200, 1.15 * corner, 1.15 * corner + 1)
            for corner in np.indices((3, 2)).T.reshape(-1, 2)
        )
    ),
    "binary profiles": lambda rng: _profiles(rng, 5, 80, 150, lambda p, s: rng.binomial(1, p, s)),
    "counts": lambda rng: _profiles(rng, 6, 100, 100, lambda p, s: rng.poisson(3 * p, s)),
}
