"""Write languages.csv: edit distances between the words for one to ten in twenty languages.

The words were written down by a language model from common knowledge, in standard spelling
(Russian in transliteration). Accents are dropped before comparing. The distance between two
languages is the sum, over the ten numbers, of the letters to insert, delete or replace.
"""

import csv
import unicodedata
from pathlib import Path

NUMBERS = {
    "English": "one two three four five six seven eight nine ten",
    "German": "eins zwei drei vier fünf sechs sieben acht neun zehn",
    "Dutch": "een twee drie vier vijf zes zeven acht negen tien",
    "Swedish": "ett två tre fyra fem sex sju åtta nio tio",
    "Danish": "en to tre fire fem seks syv otte ni ti",
    "Norwegian": "en to tre fire fem seks sju åtte ni ti",
    "French": "un deux trois quatre cinq six sept huit neuf dix",
    "Spanish": "uno dos tres cuatro cinco seis siete ocho nueve diez",
    "Portuguese": "um dois três quatro cinco seis sete oito nove dez",
    "Italian": "uno due tre quattro cinque sei sette otto nove dieci",
    "Romanian": "unu doi trei patru cinci șase șapte opt nouă zece",
    "Polish": "jeden dwa trzy cztery pięć sześć siedem osiem dziewięć dziesięć",
    "Czech": "jeden dva tři čtyři pět šest sedm osm devět deset",
    "Slovak": "jeden dva tri štyri päť šesť sedem osem deväť desať",
    "Croatian": "jedan dva tri četiri pet šest sedam osam devet deset",
    "Russian": "odin dva tri chetyre pyat shest sem vosem devyat desyat",
    "Finnish": "yksi kaksi kolme neljä viisi kuusi seitsemän kahdeksan yhdeksän kymmenen",
    "Estonian": "üks kaks kolm neli viis kuus seitse kaheksa üheksa kümme",
    "Hungarian": "egy kettő három négy öt hat hét nyolc kilenc tíz",
    "Turkish": "bir iki üç dört beş altı yedi sekiz dokuz on",
}


def plain(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c))


def edits(source: str, target: str) -> int:
    """Levenshtein's distance, keeping one row of the table."""
    row = list(range(len(target) + 1))
    for i, a in enumerate(source, 1):
        above, row = row, [i]
        for j, b in enumerate(target):
            row.append(min(above[j] + (a != b), above[j + 1] + 1, row[j] + 1))
    return row[-1]


if __name__ == "__main__":
    words = {language: plain(text).split() for language, text in NUMBERS.items()}
    with Path(__file__).with_name("languages.csv").open("w", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["language", *words])
        for language, own in words.items():
            table.writerow([language, *(sum(map(edits, own, other)) for other in words.values())])
