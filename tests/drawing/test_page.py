"""The HTML page's tree, evidence and text, in a headless Chromium."""

import re

import numpy as np
import pytest

import validtree as vt
from validtree.drawing.page import notebook_html, page_html

from page_probes import download, find, members, rows

expect = pytest.importorskip("playwright.sync_api").expect

LINE = vt.Points([[0], [1], [2.1], [3.3], [10], [11]], labels=list("abcdef"))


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
    assert (saved[node]["outsider"], saved[node]["members"]) == ("b", "c; d")
    assert tree.root not in saved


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


def test_loose_items_are_selected_saved_and_expanded(show):
    page = show(page_html(vt.Tree.from_clusters([range(10)], 300)))
    assert rows(page) == ["10 items", "290 others"]
    loose = [str(item) for item in range(10, 300)]
    page.click("#groups >> text=In no group")
    assert [row["item"] for row in download(page, "#save-members")] == loose
    page.get_by_text("290 others").click()
    expect(page.locator("#verdict")).to_contain_text("not a cluster")
    assert [row["item"] for row in download(page, "#save-members")] == loose
    page.click("#toggle")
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
    assert ticks == ["Similarity", *(f"0.9999{k}" for k in (2, 4, 6))]


def test_a_negative_number_in_an_annotation_is_saved_as_one(show):
    tree = vt.Tree([3, 3, 3, 3], annotations={"x": ["-1.98", "+2e-3", "-1+1"]})
    saved = download(show(page_html(tree)), "#save-members")
    assert [row["x"] for row in saved] == ["-1.98", "+2e-3", "'-1+1"]


def test_search_forgives_and_says_when_it_lists_only_some(show, chain):
    page = show(page_html(vt.Tree([3, 3, 3, 3], labels=["São Tomé", "Łódź", "Sao Paulo"])))
    for text, found in ("sao  tome ", "São Tomé"), ("lodz", "Łódź"), ("SÃO P", "Sao Paulo"):
        find(page, text)
        assert page.text_content("#heading") == found
    page = show(page_html(chain(2000)))
    page.fill("#search", "item 13")
    assert page.text_content("#matches p") == "111 items found; the first 50 are listed"
    for key in "ArrowDown", "ArrowDown", "ArrowDown", "ArrowUp", "Enter":
        page.keyboard.press(key)
    assert page.text_content("#heading") == "item 130"
    expect(page.locator("#viewport")).to_be_focused()


def test_long_labels_that_begin_alike_differ_on_a_phone(show):
    names = [f"{'sequencing_run_2024/' * 4}{part}/aligned.sorted.bam" for part in "ABC"]
    page = show(page_html(vt.Tree([3, 3, 3, 3], labels=names)))
    page.set_viewport_size({"width": 360, "height": 700})
    expect(page.locator("#tree")).to_have_attribute("width", "360")
    assert len(set(rows(page))) == 3
    for shown in page.locator(".leaf > text, #members button").all():
        assert shown.evaluate("e => e.getBoundingClientRect().right <= innerWidth")
    assert page.evaluate("[...members.children].every(e => e.scrollWidth <= e.clientWidth)")


@pytest.mark.parametrize("media", [{}, {"forced_colors": "active"}])
def test_the_tree_is_light_on_a_dark_page(show, media):
    page = show(page_html(vt.Tree([2, 2, 2])))
    page.emulate_media(color_scheme="dark", **media)

    def brightness(selector, name):
        color = page.locator(selector).evaluate(f"e => getComputedStyle(e).{name}")
        return np.mean(list(map(int, re.findall(r"\d+", color)[:3])))

    assert brightness("body", "backgroundColor") < 40
    assert brightness(".branches", "stroke") > 200


def test_printing_shows_every_row(show, chain):
    page = show(page_html(chain(150)))
    assert len(rows(page)) < 50
    page.pdf()
    printed = page.locator("#printed .leaf > text").all_text_contents()
    assert sorted(printed) == sorted(f"item {item}" for item in range(150))


def test_a_fixed_order_keeps_loose_items_in_their_places(show):
    page = show(page_html(vt.Tree.from_clusters([range(100, 150)], 300), order="items"))
    assert rows(page) == ["100 others", "50 items", "150 others"]
    page.get_by_text("150 others").click()
    assert members(page) == [f"item {item}" for item in range(150, 300)]


def test_cuts_are_drawn_on_a_logarithmic_axis(show, chain):
    tree = chain(5).replace(height=[0] * 5 + [1, 5, 10, 1000])
    page = show(page_html(tree, cuts=[5, 10], log=True))
    assert {"0", "5", "10", "1,000"} <= set(page.locator(".axis text").all_text_contents())
    cuts = [line.get_attribute("d").split(",")[0][1:] for line in page.locator(".cut").all()]
    nodes = [dot.get_attribute("cx") for dot in page.locator(".handle").all()]
    assert cuts == [nodes[2], nodes[1]]


def test_a_tree_of_one_item_opens(show):
    page = show(page_html(vt.finest(vt.Points([[1, 2]], labels=["only"]))))
    assert page.inner_text("#heading") == "only"
