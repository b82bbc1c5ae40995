"""Reading and working the HTML page in a browser."""

import csv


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
