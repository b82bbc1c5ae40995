"""Aligned sequences in FASTA, as a table with a letter for each site."""

import re
from string import ascii_uppercase

import numpy as np

from validtree.data.labels import repeated
from validtree.formats.content import FileContent
from validtree.formats.layouts.points.features import FeatureTable
from validtree.formats.settings import Settings, split_commas
from validtree.runtime.errors import InputError

_START = re.compile(rb"\s*>[^\r\n]*\s+[A-Za-z*?.~ -]+(\r|\n|$)")
_BASES, _AMINO_ACIDS = b"ACGTU", b"ACDEFGHIKLMNOPQRSTUVWY*"
_GAPS = b"-.?~"
_SYMBOLS = ascii_uppercase.encode() + _GAPS + b"*"
_SHARE_OF_BASES, _LETTERS_SAMPLED = 0.9, 2**16


def is_fasta(file: FileContent) -> bool:
    """Return whether a text begins with a name after `>`, and a line of letters."""
    return bool(_START.match(file.buffer[:4096]))


def read_fasta(file: FileContent, settings: Settings, notes: list[str]) -> FeatureTable:
    """Return the alignment, in which a gap or an ambiguous letter is blank."""
    settings.refuse(["label", "features", "annotate", "items", "header", "transpose"], "sequences")
    if settings.wants_matrix or settings.metric not in (None, "mismatches"):
        raise InputError("These are aligned sequences, which are compared by their mismatches.")
    titles, letters, length = _records(file)
    step = 1 + len(letters) // _LETTERS_SAMPLED
    sample = bytes(letters[::step]).translate(None, _GAPS + b"NX")
    is_dna = len(sample.translate(None, _BASES)) <= (1 - _SHARE_OF_BASES) * len(sample)
    known = _BASES if is_dna else _AMINO_ACIDS
    known = known.translate(None, "".join(split_commas(settings.na)).upper().encode())
    meaning = bytes(code if code in known else 0 for code in range(256))
    letters = letters.translate(meaning.replace(b"U", b"T") if is_dna else meaning)
    if n_missing := letters.count(0):
        what = "bases" if is_dna else "amino acids"
        notes.append(f"Gaps and ambiguous {what} count as missing: {n_missing:,} in all.")

    names, descriptions = zip(
        *([*title.split(None, 1), "", ""][:2] for title in titles), strict=True
    )
    is_named = repeated(names) is None
    annotations = {"description": list(descriptions)} if is_named and any(descriptions) else {}
    values = np.frombuffer(letters, "S1").reshape(-1, length)
    labels = list(names) if is_named else titles
    return FeatureTable(values, labels, None, annotations, metric="mismatches")


def _records(file: FileContent) -> tuple[list[str], bytearray, int]:
    """Return the titles, all sequences end to end in capitals, and the length of one."""
    content, titles, letters, length = file.buffer, [], bytearray(), 0
    line_end = b"\n" if content.find(b"\n") >= 0 else b"\r"
    start = content.find(b">", 0)
    while start < len(content):
        stop = content.find(line_end + b">", start) + 1 or len(content)
        title, _, lines = content[start + 1 : stop].partition(line_end)
        titles.append(title.decode().strip())
        sequence = lines.upper().translate(None, b" \t\r\n")
        if strays := sequence.translate(None, _SYMBOLS):
            stray = strays.decode(errors="replace")[0]
            raise InputError(f"The sequence {titles[-1]!r} holds {stray!r}, which is no residue.")
        if len(sequence) != (length := length or len(sequence)) or not length:
            raise InputError(
                f"The sequence {titles[-1]!r} has {len(sequence):,} sites, and {titles[0]!r} has "
                f"{length:,}. Align the sequences first, or see whether the file is cut short."
            )
        letters += sequence
        start = stop
    return titles, letters, length
