"""Text in any common encoding keeps its letters, or is refused."""

import pytest

import validtree as vt


@pytest.mark.parametrize("label", ["é", "Ã©a", "€µ", "Šœ", "½±", "岸酷", "😀"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_short_unicode_files_keep_their_letters(read_with_notes, label, encoding):
    data, notes = read_with_notes(f"{label},1\nb,2\nc,5\nd,9\n".encode(encoding))
    assert (data.labels, notes) == ((label, "b", "c", "d"), "")


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        ("cp1252", "Köln München Düsseldorf Gießen Bonn"),
        ("gbk", "北京 上海 广州 深圳 成都"),
        ("big5", "臺北 高雄 臺中 新竹 花蓮"),
        ("euc-kr", "서울 부산 대구 인천 광주"),
        ("shift_jis", "東京 大阪 名古屋 札幌 さいたま"),
        ("cp1251", "Москва Казань Самара Омск Пермь"),
        ("koi8-r", "Москва Казань Самара Омск Пермь"),
        ("iso8859-2", "Łódź Kraków Gdańsk Poznań Białystok"),
        ("cp1250", "Plzeň Budějovice Ústí Šumperk Třebíč"),
        ("cp1253", "Αθήνα Πάτρα Βόλος Λάρισα Χανιά"),
    ],
)
def test_other_encodings_are_detected_and_named(read_with_notes, encoding, labels):
    rows = "".join(f"{label},{at}.5\n" for at, label in enumerate(labels.split()))
    data, notes = read_with_notes(f"name,x\n{rows}".encode(encoding))
    assert data.labels == tuple(labels.split())
    assert "Read the text as" in notes
    assert "encoding=" in notes


def test_a_named_encoding_is_obeyed(read_with_notes):
    content = "Šœ,1\nb,2\n".encode("cp1252")
    data, notes = read_with_notes(content, encoding="cp1252")
    assert (data.labels, notes) == (("Šœ", "b"), "")
    with pytest.raises(vt.InputError, match="not text in utf-8"):
        read_with_notes(content, encoding="utf-8")


@pytest.mark.parametrize("label", ["Genève", "España", "Segrè", "naïve", "mean ± SD"])
def test_a_toss_up_is_asked_about(read, label):
    content = f"name,x\n{label},1\nb,2\n".encode("cp1252")
    with pytest.raises(vt.InputError, match=f"cp1252 gives '{label}'.*encoding="):
        read(content)
    assert read(content, encoding="cp1252").labels[0] == label


@pytest.mark.parametrize("name", ["T (°C)", "µS/cm", "cost (£)", "18–24", "Don’t know"])
def test_signs_in_windows_1252(read, name):
    assert read(f"name,{name}\na,1\nb,2\n".encode("cp1252")).features == [name]


def test_a_tree_has_no_setting_to_name(saved):
    with pytest.raises(vt.InputError, match="To settle it, save it as UTF-8"):
        vt.read_tree(saved("((Genève,b),c);".encode("cp1252")))


@pytest.mark.parametrize("label", ["René", "Zoë", "Köln", "São Paulo", "Málaga", "Århus", "µg"])
def test_one_accent_in_windows_1252(read, label):
    assert read(f"name,x\n{label},1\nb,2\nc,5\n".encode("cp1252")).labels[0] == label
