from validtree.formats.settings import Settings


def test_only_given_settings_are_saved():
    settings = Settings(metric=max, header=False, na=("-9",), as_flags=True)
    assert settings.to_json() == {"header": False, "na": ["-9"]}


def test_item_columns_and_encoding_can_be_named(read):
    text = "n,a,m,b,d\n0,ель,0,дуб,1\n0,ель,0,вяз,4\n0,дуб,0,вяз,3\n".encode("koi8-r")
    data = read(text, "distances", items=("a", "b"), features="d", encoding="koi8-r")
    assert (data.labels, data.condensed().tolist()) == (("ель", "дуб", "вяз"), [1, 4, 3])
