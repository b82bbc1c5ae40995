import os
import shutil

import numpy as np
import pytest

import validtree as vt

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
AWKWARD_LABELS = [
    "$x^2$",
    r"$\nosuchcommand$",
    "<b>&amp;</b>",
    "</script><script>document.title='run'</script>",
    "=1+1",
    "_under",
    'say "hi", it\'s',
    "Ελληνικά",
    "می\u200cخواهم",
    "$title ${x}",
]


@pytest.fixture
def awkward():
    """Labels that some layer might evaluate, drop or garble."""
    places = np.array([0, 1, 4, 10, 10, 10, 30, 31, 50, 80.0])[:, None]
    notes = {"$kind$": ["_p", "$q$ <i>"] * 5}
    return vt.Points(places, labels=AWKWARD_LABELS, annotations=notes)


@pytest.fixture
def chain():
    """Makes the deepest tree of n items."""

    def make(n):
        return vt.Tree(np.r_[n, np.arange(n, 2 * n - 1), np.arange(n + 1, 2 * n - 1), 2 * n - 2])

    return make


@pytest.fixture
def random_tree():
    """Makes a tree with chains, stars and even splits."""

    def make(rng, n):
        parent, roots = np.arange(2 * n), list(range(n))
        node, bias = n, rng.choice([0, 0.5, 0.95])
        while len(roots) > 1:
            merged = [roots.pop()] if rng.random() < bias else []
            count = min(len(roots) + len(merged), rng.choice([2, 2, 2, 3, 9]))
            while len(merged) < count:
                merged.append(roots.pop(rng.integers(len(roots))))
            parent[merged] = node
            roots.append(node)
            node += 1
        return vt.Tree(parent[:node])

    return make


@pytest.fixture
def marked():
    """Groups of 60, 120 and 150 items, between two other levels. The first is only stable."""
    parts = [
        range(180),
        range(60),
        range(60, 180),
        range(180, 330),
        range(60, 100),
        range(100, 180),
    ]
    tree = vt.Tree.from_clusters(parts, 330)
    marks = [np.isin(tree.size, sizes) for sizes in ([180, 150], [60, 120, 150], [60, 40, 80, 150])]
    values = {"distinct": tree.size > 100, "stability": np.where(tree.size == 40, 0.5, 0.9)}
    return tree.replace(marks=marks, default_level=1, values=values)


@pytest.fixture
def readable_numbers():
    """Numbers, and their texts to four digits."""
    return {
        99.9953: "99.995",
        245553.4: "245,553",
        245549.6: "245,549.6",
        999999.7: "999,999.7",
        0.94996: "0.94996",
        0.0500004: "0.0500004",
        0.123456: "0.1235",
        0.1 + 0.2: "0.3",
        float(np.float32(0.95)): "0.95",
        100.0: "100",
        0.0: "0",
        -1.5: "−1.5",
        9.99996e-11: "9.99996e−11",
        1.23456e100: "1.235e+100",
        -np.inf: "−∞",
        np.nan: "–",
    }


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("needs Chromium on the PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        # As root, Chromium starts only without its sandbox.
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0
        yield driver.chromium.launch(
            executable_path=CHROMIUM, args=QUIET, chromium_sandbox=not is_root
        )


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page from a file, offline. The test fails on any error or request that it makes."""
    page = browser.new_page(offline=True, viewport={"width": 1100, "height": 800})
    path, trouble = tmp_path / "tree.html", []
    page.on("pageerror", trouble.append)
    page.on("console", lambda message: trouble.append(message.text))
    page.on("request", lambda request: request.url == path.as_uri() or trouble.append(request.url))

    def open_page(html):
        path.write_text(html, encoding="utf-8")
        page.goto(path.as_uri())
        page.frames[-1].wait_for_selector(".leaf")
        return page

    yield open_page
    page.close()
    assert not trouble
