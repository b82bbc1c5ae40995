"""The HTML page, in a headless Chromium."""

import csv
import os
import re
import shutil

import numpy as np
import pandas as pd
import pytest

import validtree as vt
from validtree.drawing.page import notebook_html, page_html

from figure_probes import plotted, texts

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium on the PATH")
playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

LINE = vt.Points([[0], [1], [2.1], [3.3], [10], [11]], labels=list("abcdef"))


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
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


def rows(page):
    return page.locator("#tree .leaf > text").evaluate_all("all => all.map(t => t.firstChild.data)")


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


@pytest.fixture
def report(marked):
    """The marked tree with its data, in which each group is high in a feature of its own."""
    groups = marked.groups()
    values = 9.0 * np.eye(3)[groups] + np.random.default_rng(0).normal(size=(330, 3))
    frame = pd.DataFrame(values, [f"cell {item}" for item in range(330)], ["x", "y", "<z>"])
    kinds = np.where(np.arange(330) < 15, "rare", np.array(["a", "b", "c"])[groups])
    data = vt.Points(frame, annotations={"kind": kinds, "age": np.arange(330) / 2})
    strength = np.where(marked.size == 1, 0.25, np.nan)
    tree = marked.replace(values={**marked.values, "strength": strength}, info={"summary": "<i>Hi"})
    return tree, data


def group_numbers(page):
    return page.locator("#tree .group").all_text_contents()


def dots(page):
    paths = page.locator("#map .chosen").all()
    return sum(path.get_attribute("d").count("M") for path in paths)


def test_the_page_opens_on_the_groups_and_tells_what_each_is(show, report):
    page, told = show(page_html(*report)), vt.describe(*report)
    assert page.text_content("#summary") == "<i>Hi"
    shown = dict(zip(group_numbers(page), rows(page), strict=True))
    assert shown == {
        "0": "60 items, stable",
        "1": "120 items, distinct",
        "2": "150 items, distinct",
    }
    assert page.locator("#tree .tinted").all_text_contents() == ["0"]
    for group, row in told.iterrows():
        page.click("#reset")
        page.locator("#groups button").nth(group).click()
        expect(page.locator("#heading")).to_contain_text(f"Group {group}")
        facts = page.locator("#facts dd").all_text_contents()
        assert facts[:2] == [row["representative"], ", ".join(row["high"])]
        assert page.text_content("#verdict").startswith("Distinct" if group else "Stable")
        assert dots(page) == row["size"]
    page.locator("#tree .group", has_text="0").click()
    make_up = page.locator("#classes :is(th, td)").all_text_contents()
    assert make_up == ["a", "45", "75%", "rare", "15", "25%", "age, median", "14.75"]
    saved = download(page, "#save-members")
    assert {(row["group"], row["strength"]) for row in saved} == {("0", "0.25")}
    assert [row["sureness"] for row in download(page, "#save-evidence")] == ["stable"]


def test_the_page_has_the_groups_in_the_order_and_the_colours_of_the_figure(show):
    data = vt.Points(np.random.default_rng(0).normal(size=(180, 3)))
    tree = vt.Tree.from_clusters(np.arange(180).reshape(12, 15), 180)
    tree = tree.replace(marks=[tree.size == 15])
    page, ax = show(page_html(tree, data)), plotted(tree, data)
    assert group_numbers(page) == [text.get_text() for text in texts(ax, "group")]
    for box in page.locator("#tree .group").all():
        assert vt.PALETTE[int(box.text_content())] in box.get_attribute("style")


def test_attached_items_are_in_their_groups_as_in_a_table(show, marked):
    level = marked.level()._replace(nodes=marked.level().nodes[1:], attached=np.array([[0, 1]]))
    tree = marked.replace(marks=[level])
    page = show(page_html(tree))
    saved = {row["item"]: int(row["group"]) for row in download(page, "#save-members")}
    assert saved == dict(zip(tree.labels, tree.groups().tolist(), strict=True))
    expect(page.locator("#groups button").last).to_have_text("In no group59 items")
    page.locator("#groups button", has_text="150 items and 1 attached").click()
    assert len(download(page, "#save-members")) == 151


def test_the_reader_steps_between_levels(show, report):
    page, levels = show(page_html(*report)), report[0].levels()
    for buttons, level in (["#finer"], 2), (["#coarser", "#coarser"], 0):
        for button in buttons:
            page.click(button)
        sizes = {
            str(group): f"{size} items" for group, size in enumerate(np.bincount(levels[level]))
        }
        counts = [row.split(",")[0] for row in rows(page)]
        assert dict(zip(group_numbers(page), counts, strict=True)) == sizes
        assert page.locator("#tree .hollow").count() == (level == 2)
        expect(page.locator(buttons[0])).to_be_disabled()
        expect(page.locator("#viewport")).to_be_focused()
    assert page.text_content("#legend").startswith("distinct (2 groups): noise")


def test_a_click_on_the_map_selects_a_group_and_then_an_item(show, report):
    page = show(page_html(*report, coordinates=["age", "<z>"]))
    assert page.locator("#map text").all_text_contents() == ["age", "<z>"]
    page.locator("#tree .group", has_text="2").click()
    box = page.locator("#map .chosen").bounding_box()
    page.click("#reset")
    for heading in "Group 2", "cell ":
        page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        expect(page.locator("#heading")).to_contain_text(heading)
    assert dots(page) == 1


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


def test_zooming_keeps_the_selection_in_sight_and_a_reload_keeps_the_place(show, report):
    page = show(page_html(*report))
    page.click("#finer")
    page.locator("#tree .leaf", has_text="150 items").locator("text").click()
    page.click("#focus")
    assert page.text_content("#part span") == "Only Group 3: 150 of 330 items"
    find(page, "cell 320")
    before = len(rows(page))
    for key in "+++-":
        page.keyboard.press(key)
        assert "cell 320" in rows(page)
    assert len(rows(page)) < 0.6 * before

    def place():
        return rows(page), page.text_content("#heading"), page.text_content("#bar")

    page.wait_for_function(
        "() => history.state?.wantedPitch < 50 && history.state.wantedPitch > 30"
    )
    page.wait_for_function("() => history.state.scrollTop === sheet.parentNode.scrollTop")
    left = place()
    assert "of 150" in page.text_content("#in-sight")
    page.reload()
    page.wait_for_selector(".leaf")
    assert place() == left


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
