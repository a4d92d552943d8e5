"""Structure, shown with a translator that only puts its text in capitals."""

import json
import re

import polib
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

import trivium
from trivium.files.lines import TextFile
from trivium.translate.documents.formats import format_of, translate_document, translated_stretches
from trivium.translate.documents.plain import joined_paragraphs
from trivium.translate.glossary import Glossary
from trivium.translate.literals import links_and_placeholders, mask, unmask
from trivium.translate.results import Translation


class Shouter:
    target = "fr"

    def translate_many(self, texts):
        return (Translation(text.upper()) for text in texts)


@pytest.fixture
def shout(write):
    def shout(name, content):
        file = TextFile(write(name, content))
        return translate_document(Shouter(), file, format_of(file)).text

    return shout


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "a.md",
            "---\ntitle: a\n---\n# A TITLE #\n\n> ONE **TWO** `code`\r\n"
            "> AND [A LINK](http://a.b/c_d).\n\n"
            "```py\nx = 'y'\n```\n\n    indented\n\n- [ ] AN ITEM  \n  BROKEN\n1. ![ALT](a.png)\n\n"
            "| A | B |\n|---|---|\n| C \\| D | `e` |\n\n"
            '[ref]: http://a.b\n\n<div class="x">\nHI\n</div>\n',
        ),
        (
            "a.html",
            "<!doctype html><title>A &amp; B</title><style>p {a: b}</style>\n"
            '<p class="x">\n  ONE <b>TWO</b>, '
            "<code>x &lt; y</code><!-- note --><![if x]><![y]> &lt;THREE&gt;\n</p>"
            '<pre>keep\n it</pre><p translate="no">brand</p>',
        ),
        (
            "a.srt",
            "\ufeff1\r\n00:00:01,000 --> 00:00:02,000\r\n<i>ONE TWO\r\nSIX TEN</i>\r\n\r\n"
            "2\r\n00:00:03,000 --> 00:00:04,000\r\n{\\an8}- YES.\r\n- NO.\r\n",
        ),
        (
            "a.json",
            '{ "key" : ["SAY \\"HI\\" <b>NOW</b>", 1.50, null],\n'
            '"icon": "img/a.png", "a": {"b": "É"}}',
        ),
    ],
)
def test_only_the_prose_changes(name, expected, shout):
    assert shout(name, expected.lower()) == expected


def test_a_po_file_gets_its_missing_translations(shout):
    entries = '#: a.c:1\nmsgid "hi\\n"\nmsgstr ""\n\nmsgid "old"\nmsgstr "vieux"\n\n'
    entries += 'msgctxt "x"\nmsgid "cat"\nmsgid_plural "cats"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    new, old, plural = polib.pofile(shout("a.po", entries))
    assert (new.msgid, new.msgstr, new.occurrences) == ("hi\n", "HI\n", [("a.c", "1")])
    assert (old.msgstr, plural.msgstr_plural) == ("vieux", {0: "CAT", 1: "CATS"})


def test_xliff_gets_targets_with_the_same_inline_codes(shout):
    units = (
        '<trans-unit id="1"><source>a &amp; <g id="g">b</g><ph>c</ph> d<x/></source></trans-unit>'
    )
    units += '<trans-unit id="2" translate="no"><source>e</source></trans-unit>'
    out = shout(
        "a.xlf", f'<xliff xmlns="urn:x" version="1.2"><file><body>{units}</body></file></xliff>'
    )
    assert re.findall("<target>(.*?)</target>", out) == ['A &amp; <g id="g">B</g><ph>c</ph> D<x/>']
    assert etree.fromstring(out.encode())[0].get("target-language") == "fr"


class Faltering(Shouter):
    def translate_many(self, texts):
        yield from (Translation("ONE"), Translation("TWO", ("a loop",)))
        raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("format", "around", "message", "mark"),
    [
        ("po", "{}", 'msgid "{}"\nmsgstr ""\n\n', 'fuzzy\nmsgid "two"'),
        (
            "xliff",
            "<xliff><file>{}</file></xliff>",
            "<trans-unit><source>{}</source></trans-unit>",
            'needs-review-translation">TWO',
        ),
    ],
)
def test_a_stopped_catalogue_keeps_its_work_and_marks_doubts(write, format, around, message, mark):
    content = around.format("".join(map(message.format, ("one", "two", "three"))))
    stretches = translated_stretches(Faltering(), TextFile(write("a", content)), format, print)
    _, kept = next(stretches)
    assert all(part in kept for part in ("ONE", mark, "three"))
    with pytest.raises(KeyboardInterrupt):
        next(stretches)


def test_other_structured_formats_are_refused_by_name(shout):
    with pytest.raises(trivium.InputError, match=r"\.yaml file"):
        shout("a.yaml", "a: b")


@given(st.text())
def test_json_values_come_back_whole(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.json"
    path.write_text(json.dumps({text: text}))
    [(key, value)] = json.loads(translate_document(Shouter(), TextFile(path), "json").text).items()
    assert (key, value.upper()) == (text, text.upper())


def test_hard_wrapped_lines_are_joined():
    lines = ["# Title\n", "  One\n", "  two.\n", "\n", "- three\r\n", "  four\r\n", "- five"]
    assert list(joined_paragraphs(lines)) == [
        (1, "# Title\n"), (2, "  One two.\n"), (4, "\n"), (5, "- three four\r\n"), (7, "- five"),
    ]  # fmt: skip


def test_a_glossary_fixes_whole_terms(write):
    terms = write("terms.csv", "en,fr\nhive,ruche\nhive tool,lève-cadres\nUS,É.-U.\n")
    text = "Hive tool, hives, hive; us, US, www.a.com/hive"
    [result] = Glossary.of(terms, "en", "fr").around(Shouter().translate_many, [text])
    assert result.text == "Lève-cadres, HIVES, ruche; US, É.-U., WWW.A.COM/HIVE"


def test_tags_keep_their_order_and_their_spacing():
    masked, literals = mask("a <b>big</b> cat", [(2, 5), (8, 12)])
    assert masked == "a X1 big X2 cat"
    assert unmask("un X1 gros X2 chat", literals) == "un <b>gros</b> chat"
    assert unmask("un gros X1 X2 chat", literals) is None
    assert unmask("un X2 gros X1 chat", literals) is None


def test_a_folder_and_a_column_are_translated(tiny, write, tmp_path, command):
    (tmp_path / "in/sub").mkdir(parents=True)
    write("in/sub/a.txt", "  - water\n\n12\n")
    write("in/b.csv", "n,Text\n007,water\n-1,12\n")
    write("in/c.png", "x")
    code, _, err = command(
        "translate", tmp_path / "in", "-o", tmp_path / "out", "--model", tiny("marian", "translate")
    )
    assert (code, "skipped" in err) == (0, True)
    assert re.fullmatch(r"  - .+\n\n12\n", (tmp_path / "out/sub/a.txt").read_text())
    assert re.fullmatch(
        r"n,Text,Text_fr\n007,water,.+\n-1,12,12\n", (tmp_path / "out/b.csv").read_text()
    )


def test_text_without_spaces_is_not_taken_for_a_link_or_an_identifier(shout):
    assert links_and_placeholders("请看https://a.cn/b了解，或写信给me@a.cn吧") == [
        (2, 16),
        (23, 30),
    ]
    assert shout("a.json", '["有3条a"]') == '["有3条A"]'


def test_html_declares_the_encoding_that_it_is_written_in(shout):
    assert shout("a.html", '<meta charset="iso-8859-1">') == '<meta charset="utf-8">'
