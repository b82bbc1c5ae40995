"""Mixed tables, alleles and transforms from the shell, with their saved settings and new rows."""

from pathlib import Path

import click
import numpy as np
import pytest
from click.testing import CliRunner

from validtree.cli.inputs import data_argument
from validtree.cli.main import main

FILES = {
    "people.csv": "name,age,size,ward,smoker\np,30,S,01,TRUE\nq,31,L,2,FALSE\nr,38,M,01,\n"
    "s,40,L,3,TRUE\n",
    "alleles.tsv": "FILE\tg1\tg2\tg3\na\t1\t1\t1\nb\t1\tLNF\t1\nc\t2\tINF-2\t1\nd\t2\t2\t3\n",
    "counts.csv": "site,x,y,z,soil\na,0,5,9,clay\nb,1,5,70,clay\nc,40,5,2,sand\nd,50,6,0,sand\n",
    "names.txt": "w\nx\ny\nz\n",
    "hosts.csv": "id,host\nw,cow\nx,pig\n",
}
GOWER = "people.csv --metric gower --ordered size=S,M,L --categorical ward --weights age=2,ward=.5"
COUNTS = "counts.csv --transform log1p --most-variable 2 --standardize --na 70 --missing mean"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text)

    def run(words, command=main, code=0):
        result = CliRunner().invoke(command, words.split(), catch_exceptions=False)
        assert result.exit_code == code, result.stderr
        return result

    return run


@pytest.mark.parametrize(
    "data", [GOWER, COUNTS, "alleles.tsv --labels names.txt --metadata hosts.csv"]
)
def test_a_saved_tree_remembers(run, data):
    run(f"linkage {data} -o tree.json")
    told = run(f"audit tree.json {data} --no-saved-settings")
    assert run(f"audit tree.json {data.split()[0]}").stdout == told.stdout


def test_a_saved_transform_can_be_dropped(run):
    run("linkage counts.csv --transform log1p -o tree.json")
    plain = run("audit tree.json counts.csv --no-saved-settings").stdout
    assert run("audit tree.json counts.csv").stdout != plain
    assert run("audit tree.json counts.csv --transform none").stdout == plain


def test_a_tree_outlives_its_metadata(run):
    run("linkage counts.csv --labels names.txt --metadata hosts.csv -o tree.json")
    run("linkage counts.csv --labels names.txt --metadata hosts.csv -o hosts.csv", code=2)
    Path("hosts.csv").unlink()
    assert "--labels names.txt" in run("audit tree.json counts.csv").stderr


def test_the_summary_gives_each_role(run):
    said = run(f"finest {GOWER}").stderr
    assert "Numbers: 'age'.\nOrdered categories: 'size'.\nCategories: 'ward'.\nBooleans" in said
    assert "'soil'. To cluster on words too, use --metric gower." in run("finest counts.csv").stderr


@pytest.mark.parametrize(
    ("data", "new", "twin"),
    [
        (GOWER, "ward,smoker,size,age,name\n01,,M,38,new\n", 2),
        (COUNTS, "site,z,y,x\nnew,70,5,1\n", 1),
        ("alleles.tsv", "FILE\tg3\tg2\tg1\nnew\t1\t2\t2\n", 2),
        ("counts.csv --transpose --transform hellinger", "site,new\nd,6\nc,5\nb,5\na,5\n", 1),
    ],
)
def test_one_new_row_is_read_as_the_old_were(run, data, new, twin):
    @click.command
    @data_argument
    def command(data_file):
        points = data_file.read()
        both = points.with_new(data_file.read_new_items("new.txt", points).rows)
        assert both.labels == (*points.labels, "new")
        np.testing.assert_array_equal(both.values[-1], both.values[twin])

    Path("new.txt").write_text(new)
    run(data, command)


def test_only_a_new_distance_may_be_infinite(run):
    Path("far.csv").write_text(",a,b,c,d\na,0,1,inf,inf\nb,1,0,9,9\nc,inf,9,0,1\nd,inf,9,1,0\n")
    Path("new.csv").write_text(",a,b,c,d\ne,inf,inf,0.5,1\n")
    run("finest far.csv --kind distances -o tree.json")
    assert run("assign tree.json far.csv new.csv").stdout.splitlines()[1].startswith("e,1,")

    Path("new.csv").write_text("site,x,y,z\ne,1,inf,9\n")
    run("finest counts.csv -o tree.json")
    said = run("assign tree.json counts.csv new.csv", code=1).stderr
    assert "'e' in column 'y' is infinite" in said
