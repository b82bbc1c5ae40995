"""The HTML page, in a headless Chromium."""

import csv
import shutil

import numpy as np
import pytest

import validtree as vt
from validtree.drawing.page import notebook_html, page_html

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium on the PATH")
playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

LINE = vt.Points([[0], [1], [2.1], [3.3], [10], [11]], labels=list("abcdef"))


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=QUIET)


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


def rows(page):
    return page.locator(".leaf > text").evaluate_all("all => all.map(t => t.firstChild.data)")


def members(page):
    return page.locator("#members button").all_text_contents()


def find(page, text):
    page.fill("#search", text)
    page.press("#search", "Enter")


def download(page, button):
    with page.expect_download() as saved:
        page.click(button)
    with saved.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_collapse_expand_and_zoom(show):
    page = show(page_html(vt.finest(LINE), LINE))
    everything = rows(page)
    assert "".join(everything) in ("abcdef", "fedcba")
    find(page, "E")
    page.click("#up")
    assert sorted(members(page)) == ["e", "f"]
    page.click("#toggle")
    assert sorted(rows(page)) == ["2 items", *"abcd"]
    page.locator(".leaf", has_text="2 items").locator("text").dblclick()
    assert rows(page) == everything

    page.click("#focus")
    assert sorted(rows(page)) == ["e", "f"]
    find(page, "a")
    assert rows(page) == everything

    def pitch():
        return np.diff([row.bounding_box()["y"] for row in page.locator(".leaf text").all()[:2]])

    before = pitch()
    page.click("#zoom-in")
    assert pitch() > 1.3 * before
    page.click("#reset")
    assert pitch() == before


def test_the_keys_move_and_collapse(show):
    page = show(page_html(vt.Tree.from_clusters([["a", "b"]], labels=list("abc"))))
    page.press("#viewport", "ArrowDown")
    assert members(page) == ["a", "b"]
    page.press("#viewport", "ArrowLeft")
    assert rows(page) == ["2 items", "c"]
    page.press("#viewport", "ArrowRight")
    assert rows(page) == ["a", "b", "c"]


def test_a_clusters_evidence_is_shown_and_saved(show):
    tree = vt.audit(
        vt.Tree.from_clusters(map(list, ["ab", "cd", "abcd", "ef"]), labels=LINE.labels), LINE
    )
    page, node = show(page_html(tree)), tree.lca("c", "d")
    page.locator(".leaf text", has_text="c").click()
    page.click("#up")
    expect(page.locator("#heading")).to_have_text(f"Cluster {node}")
    expect(page.locator("#verdict")).to_contain_text("“c” is not clearly closer to “d”")
    expect(page.locator("#evidence tr", has_text="valid")).to_have_text("validno")
    assert download(page, "#save-members") == [{"item": "c"}, {"item": "d"}]

    page.click("#reset")
    saved = {int(row["node"]): row for row in download(page, "#save-evidence")}
    for cluster, row in tree.to_frame().iterrows():
        assert float(saved[cluster]["gap"]) == row["gap"]
        assert saved[cluster]["valid"] == str(row["valid"]).lower()
    assert saved[node]["outsider"] == "b"


def test_labels_stay_text(show, awkward):
    page = show(page_html(vt.finest(awkward), title="</title><i>$x"))
    assert sorted(rows(page)) == sorted(members(page)) == sorted(awkward.labels)
    assert page.title() == page.text_content("h1") == "</title><i>$x"
    assert page.text_content("#legend") == "$kind$$q$ <i>_p"
    saved = download(page, "#save-members")
    safe = ["'=1+1" if label == "=1+1" else label for label in awkward.labels]
    assert sorted(row["item"] for row in saved) == sorted(safe)
    assert {row["$kind$"] for row in saved} == {"_p", "$q$ <i>"}


def test_the_method_is_stated_and_copied(show):
    page = show(page_html(vt.finest(LINE, margin=0.5)))
    method = page.text_content("#method")
    for fact in "6 items", "Euclidean", "finest valid", "margin = 0.5", vt.__version__:
        assert fact in method
    page.click("#copy")
    expect(page.locator("#copy")).not_to_have_text("Copy")
    assert page.evaluate("getSelection().toString()") == method


@pytest.mark.parametrize("shape", ["deep", "wide"])
def test_a_huge_tree_opens_collapsed_and_any_item_can_be_found(show, chain, shape):
    n = 100_000
    pairs = np.r_[n + np.arange(n) // 2, np.full(n // 2 + 1, n + n // 2)]
    page = show(page_html(chain(n) if shape == "deep" else vt.Tree(pairs)))

    def items_shown():
        counts = [row.split()[0].replace(",", "") for row in rows(page)]
        return sum(1 if count == "item" else int(count) for count in counts)

    assert items_shown() == n
    find(page, "777")
    assert "item 777" in rows(page)
    page.click("#expand-all")
    find(page, "54321")
    assert "item 54321" in rows(page)
    assert page.locator("#tree *").count() < 400


def test_a_remainder_expands_at_a_click(show):
    page = show(page_html(vt.Tree.from_clusters([range(10)], 300)))
    assert rows(page) == ["10 items", "290 others"]
    page.get_by_text("290 others").click()
    assert rows(page)[:3] == ["10 items", "item 10", "item 11"]


def test_two_trees_in_a_notebook_keep_to_themselves(show, awkward):
    outputs = vt.finest(awkward)._repr_html_() + vt.finest(LINE)._repr_html_()
    page = show(f"<!doctype html><meta charset=utf-8><title>notebook</title>{outputs}")
    first, second = page.frames[1:]
    first.wait_for_selector(".leaf")
    assert sorted(rows(first)) == sorted(awkward.labels)
    assert sorted(rows(second)) == list("abcdef")
    assert page.title() == "notebook"
    assert page.locator("pre").first.text_content() == str(vt.finest(awkward))


def test_a_notebook_gets_a_small_figure_of_a_huge_tree(browser, chain):
    html = notebook_html(chain(50_000))
    assert len(html) < 100_000
    page = browser.new_page(offline=True)
    page.set_content(html)
    assert page.locator("img").evaluate("image => image.naturalWidth") > 200
    page.close()


def test_numbers_are_not_rounded_into_rounder_ones(show, readable_numbers):
    values = {f"value {k}": [0, 0, 0, value, 0] for k, value in enumerate(readable_numbers)}
    page = show(page_html(vt.Tree([3, 3, 4, 4, 4], values=values)))
    page.press("#viewport", "ArrowDown")
    shown = page.locator("#evidence td").all_text_contents()
    assert shown[2:] == list(readable_numbers.values())


def test_close_ticks_keep_all_their_digits(show):
    tree = vt.Tree([3, 3, 4, 4, 4], [1, 1, 1, 0.999955, 0.999905], kind="similarities")
    ticks = show(page_html(tree)).locator("#tree > g:last-child text").all_text_contents()
    assert ticks == ["Similarity", *(f"0.9999{k}" for k in range(1, 8))]


def test_a_negative_number_in_an_annotation_is_saved_as_one(show):
    tree = vt.Tree([3, 3, 3, 3], annotations={"x": ["-1.98", "+2e-3", "-1+1"]})
    saved = download(show(page_html(tree)), "#save-members")
    assert [row["x"] for row in saved] == ["-1.98", "+2e-3", "'-1+1"]
