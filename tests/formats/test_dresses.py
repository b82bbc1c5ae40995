"""A known table, written in many dresses, must give the same data back."""

import csv
import gzip
import io
import os
import random
from itertools import combinations

import numpy as np
import pytest
import xlsxwriter
from scipy.spatial.distance import squareform

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "150"))
LABELS = ["ash", "Blue tit", "001x", "c_d", "e'f", "g:h", "Zoë", "Total", "a,b", "k;m", "岸", "NA"]
TITLES = [[], [["Table 1"], []], [["# exported by hand"]], [["Survey of 2024"], ["Draft"], []]]
FOOTNOTES = [[], [["Source: a survey"]], [[], ["Values were checked twice by the same method"]]]


def numbers(rng, count):
    """Values with ties. Their two decimals prove the mark, so that no file is ambiguous."""
    return [rng.randrange(1, 3000) + rng.choice([0.25, 0.75]) for _ in range(count)]


def points(rng, labels):
    n_features = rng.randint(2, 3)
    values = [numbers(rng, n_features) for _ in labels]
    rows = [[label, *row] for label, row in zip(labels, values, strict=True)]
    if rng.random() < 0.3:
        rows.append([rng.choice(["Total:", "Sum", ""]), *np.sum(values, axis=0).tolist()])
    header = [rng.choice(["name", ""]), *["wing", "tail", "mass"][:n_features]]
    if header[0] and rng.random() < 0.4:
        header.append(rng.choice(["PatientNo", "zip", "sample_id"]))
        rows = [[*row, str(rng.randrange(10**4, 10**5)) * (row[0] in labels)] for row in rows]
    return [header, *rows], values


def matrix(rng, labels):
    square = squareform(values := numbers(rng, len(labels) * (len(labels) - 1) // 2)).tolist()
    blank = rng.choice(["", 0.0])
    keeps = rng.choice([lambda i, j: True, lambda i, j: j <= i, lambda i, j: j >= i])
    rows = [
        [label, *(value if keeps(i, j) else blank for j, value in enumerate(square[i]))]
        for i, label in enumerate(labels)
    ]
    return [["", *labels], *rows], values


def pairs(rng, labels):
    values = numbers(rng, len(labels) * (len(labels) - 1) // 2)
    rows = [[*pair, value] for pair, value in zip(combinations(labels, 2), values, strict=True)]
    rows += [[b, a, value] for a, b, value in rows] * rng.randint(0, 1)
    if rng.random() < 0.3:
        numbered = ([a, b, str(at), value] for at, (a, b, value) in enumerate(rows))
        return [["Source", "Target", "Id", "Weight"], *numbered], values
    return [["from", "to", "km"]] * rng.randint(0, 1) + rows, values


def dressed(rng, table):
    """A table as one of the files that people save."""
    rows = [*rng.choice(TITLES), *table, *rng.choice(FOOTNOTES)]
    if rng.random() < 0.1:
        with xlsxwriter.Workbook(buffer := io.BytesIO()) as book:
            sheet, left = book.add_worksheet(), rng.randint(0, 1)
            for at, row in enumerate(rows):
                sheet.write_row(at, left, row)
        return buffer.getvalue()
    delimiter, spelling = rng.choice(",;\t|"), rng.choice(["{}", "{:.4f}", "{:.6e}", "{:,.2f}"])
    marks = str.maketrans(".,", rng.choice([".,", ".," if delimiter == "," else ",."]))
    rows = [
        [x if isinstance(x, str) else spelling.format(x).translate(marks) for x in row]
        for row in rows
    ]
    if rng.random() < 0.5:  # as a spreadsheet pads its rows
        width = len(table[0]) + rng.randint(0, 1)
        rows = [row + [""] * (width - len(row)) for row in rows]
    csv.writer(
        text := io.StringIO(),
        delimiter=delimiter,
        lineterminator=rng.choice(["\n", "\r\n", "\r"]),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ).writerows(rows)
    content = text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))
    return gzip.compress(content) if rng.random() < 0.1 else content


@pytest.mark.parametrize("layout", [points, matrix, pairs])
def test_every_dress_gives_the_same_data(read, layout):
    rng = random.Random(layout.__name__)
    for _ in range(ROUNDS):
        labels = rng.sample(LABELS, rng.randint(5, 9))
        table, values = layout(rng, labels)
        content = dressed(rng, table)
        try:
            data = read(content, None if layout is points else "distances")
            found = data.values if layout is points else data.condensed()
            assert (list(data.labels), found.tolist()) == (labels, values)
        except Exception as error:
            error.add_note(f"The file: {content!r}")
            raise
