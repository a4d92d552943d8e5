import csv
import gzip
import io

import openpyxl
import pytest

import trivium
from trivium.answer.data import QuestionFile, read_labelled
from trivium.files import limits
from trivium.files.lines import TextFile
from trivium.files.spreadsheets import write_text_table, write_workbook
from trivium.files.streams import chunks
from trivium.translate.data import ParallelText

ROWS = [
    ["ID", "Question ", "Context", "Answer"],
    ["001", "Code, please?", 'It is "007";\nreally.', "007"],
    ["002", "Which?", "NA, or null", "NA"],
]


def saved(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def workbook(*sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", saved(ROWS)),
        ("a.csv", "\ufeff" + saved([["Questions"], [], *ROWS, [""] * 4], delimiter=";")),
        ("a.csv", "sep=;\n" + saved(ROWS, delimiter=";", quoting=csv.QUOTE_ALL)),
        ("a.tsv", saved(ROWS, delimiter="\t")),
        ("A.CSV.gz", gzip.compress(saved(ROWS).encode())),
        ("a.xlsx", workbook([["Notes"]], [["Title"], [], *ROWS])),
    ],
)
def test_a_table_reads_the_same_however_it_is_saved(name, content, write):
    found = read_labelled(TextFile(write(name, content)))
    assert [[q.id, q.question, q.context, q.answers[0].text] for q in found] == ROWS[1:]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Frage,Text\na,b\n", "no column called question"),
        ("question,context,answer\na,b, c,d\n", "line 2: 4 cells"),
        ('question,context,answer\na,b,c\nd,"e,f\ng,h,i\n', "line 3: this row cannot be read"),
        ("question,context,Question\na,b,c\n", "more than one column"),
        (b"question,context,answer\na,caf\xe9,c\n", "line 2: character 6 .* --encoding"),
    ],
)
def test_an_ambiguous_table_names_the_cause(content, message, write):
    with pytest.raises(trivium.InputError, match=message):
        read_labelled(TextFile(write("a.csv", content)))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", '"Go, now\t"Va\nNA\tnull\n'),
        ("a.txt", '"Go, now\t"Va\rNA\tnull\r'),
        ("a.csv", 'French;English\n"""Va";"""Go, now"\n\nnull;NA\n'),
        ("a.csv", 'id,EN,fr-FR\n1,"""Go, now","""Va"\n2,NA,null\n'),
        ("a.tsv", '"""Go, now"\t"""Va"\nNA\tnull\n'),
        ("a.json", '[{"src": "\\"Go, now", "tgt": "\\"Va"}, {"src": "NA", "tgt": "null"}]'),
        (
            "a.tmx",
            '<tmx><body><tu><tuv xml:lang="FR-ca"><seg>"<ph>x</ph>Va</seg></tuv>'
            '<tuv xml:lang="en"><seg>"Go, <hi>now</hi></seg></tuv></tu>'
            '<tu><tuv lang="en"><seg>NA</seg></tuv><tuv lang="fr"><seg>null</seg></tuv></tu>'
            "</body></tmx>",
        ),
    ],
)
def test_parallel_text_reads_the_same_in_every_format(name, content, write):
    pairs = ParallelText(TextFile(write(name, content)), "en", "fr")
    assert [pair[1:] for pair in pairs] == [('"Go, now', '"Va'), ("NA", "null")]


def test_a_header_of_other_languages_is_not_read_as_a_pair(write):
    with pytest.raises(trivium.InputError, match="cannot tell the source"):
        list(ParallelText(TextFile(write("a.tsv", "de\tes\nja\tsí\n")), "en", "fr"))


def test_a_header_in_the_other_order_is_not_read_as_a_pair(write):
    with pytest.raises(trivium.InputError, match="cannot tell the source"):
        list(ParallelText(TextFile(write("a.csv", "Français,English\nruche,hive\n")), "en", "fr"))


@pytest.mark.parametrize("n_plain", [0, 1500])
def test_quoted_tsv_is_recognised_in_a_long_file(n_plain, write):
    rows = [["a", "b"]] * n_plain + [['one "two"\n\nthree', "c"]] * 600
    pairs = ParallelText(TextFile(write("a.tsv", saved(rows, delimiter="\t"))), "en", "fr")
    assert [list(pair[1:]) for pair in pairs] == rows


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (
            "a.csv",
            'question\nWho?\nIt rained; who?\n"A, b?"\nWhy?\n',
            ["Who?", "It rained; who?", "A, b?", "Why?"],
        ),
        ("a.csv", "id,question\n1,A, b?\n2,Why?\n", [None, "Why?"]),
        ("a.txt", '{"question": "A\n{"question": "Why?"}\n', [None, "Why?"]),
    ],
)
def test_one_odd_row_does_not_cost_the_others(name, content, expected, write):
    entries = QuestionFile(TextFile(write(name, content)), "context")
    assert [getattr(entry.item, "question", None) for entry in entries] == expected


def test_xml_entities_are_never_loaded(write):
    memory = write("a.tmx", '<!DOCTYPE tmx [<!ENTITY a "b">]><tmx><body>&a;</body></tmx>')
    with pytest.raises(trivium.InputError, match="entities"):
        list(ParallelText(TextFile(memory), "en", "fr"))


def test_limits_are_named(write, monkeypatch):
    with pytest.raises(trivium.InputError, match="line 2: over the limit of 10 characters"):
        list(TextFile(write("a.txt", "a\n" + "b" * 50)).lines(limit=10))
    monkeypatch.setattr(limits, "FREELY_UNPACKED_BYTES", 1000)
    with pytest.raises(trivium.InputError, match="limit on decompressed size"):
        TextFile(write("a.txt.gz", gzip.compress(b"\n" * 1_000_000))).read()


def test_text_cannot_run_as_a_formula_and_numbers_stay():
    cells, text, book = (
        ["=1+1", " @SUM(A1)", "-2+3", "-5", "+1,5", "007"],
        io.StringIO(),
        io.BytesIO(),
    )
    write_text_table(text, [cells], ";")
    assert text.getvalue() == "'=1+1;' @SUM(A1);'-2+3;-5;+1,5;007\r\n"
    write_workbook(book, [cells])
    [row] = openpyxl.load_workbook(book).active.iter_rows()
    assert [(cell.value, cell.data_type) for cell in row] == [(cell, "s") for cell in cells]


@pytest.mark.parametrize("live", [False, True])
def test_chunks_are_bounded_and_lose_nothing_before_a_fault(live):
    def lines():
        yield from ["x" * 1000] * 1000
        raise trivium.InputError("bad")

    sizes = []
    with pytest.raises(trivium.InputError, match="bad"):
        sizes.extend(map(len, chunks(lines(), live=live)))
    assert sum(sizes) == 1000
    assert max(sizes) < 500
