import json

import pytest

import validtree as vt
from validtree.formats.settings import Settings


@pytest.mark.parametrize(
    "settings",
    [
        Settings(),
        Settings("points", "minkowski", 3.0, "id", ("a:c", "e"), standardize=True, header=False),
        Settings("distances", items=("from", "to"), delimiter="tab", encoding="gbk"),
    ],
)
def test_settings_survive_json(settings):
    assert Settings.from_json(json.loads(json.dumps(settings.to_json()))) == settings


def test_only_given_settings_are_saved():
    assert Settings(metric=max, header=False, as_flags=True).to_json() == {"header": False}
    assert Settings.from_json({"later": 1}, as_flags=True) == Settings(as_flags=True)


@pytest.mark.parametrize("values", [{"p": "3"}, {"features": 1}, {"kind": "x"}, {"encoding": "x"}])
def test_bad_saved_settings_are_refused(values):
    with pytest.raises(vt.InputError):
        Settings.from_json(values)


def test_item_columns_and_encoding_can_be_named(read):
    text = "n,a,m,b,d\n0,ель,0,дуб,1\n0,ель,0,вяз,4\n0,дуб,0,вяз,3\n".encode("koi8-r")
    data = read(text, "distances", items=("a", "b"), features="d", encoding="koi8-r")
    assert (data.labels, data.condensed().tolist()) == (("ель", "дуб", "вяз"), [1, 4, 3])
