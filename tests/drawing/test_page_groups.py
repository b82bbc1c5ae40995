"""The HTML page's groups, levels and map, in a headless Chromium."""

import numpy as np
import pandas as pd
import pytest

import validtree as vt
from validtree.drawing.page import page_html

from figure_probes import plotted, texts
from page_probes import download, find, rows

expect = pytest.importorskip("playwright.sync_api").expect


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
