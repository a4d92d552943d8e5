import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

import trivium
from trivium.translate.languages import normalise, stated_languages
from trivium.translate.segments import Segment


@pytest.fixture(scope="module")
def translator(tiny):
    return trivium.Translator(tiny("marian", "translate"))


@given(lines=st.lists(st.text(st.characters(exclude_characters="\n"), max_size=30), max_size=4))
def test_lines_in_equal_lines_out(translator, lines):
    output = translator.translate("\n".join(lines)).text.split("\n")
    assert [not line.strip() for line in output] == [not line.strip() for line in lines or [""]]


@given(line=st.text(st.characters(categories=["L", "N", "P", "S", "M", "Zs"]), max_size=300))
def test_segments_add_up_to_the_line_and_fit_the_model(translator, line):
    parts = translator.lines.segmenter.split(line)
    assert "".join(part.text if isinstance(part, Segment) else part for part in parts) == line
    for segment in (part for part in parts if isinstance(part, Segment)):
        assert len(segment.ids) < 64
        assert translator.route.vocabulary.unknown_id not in segment.ids


def test_literals_survive_even_a_model_that_copies_nothing(translator):
    literals = ["{name}", "%d", "</s>", "Łódź", "https://example.org/a.B?c=1~2", "`x y`", "🐔"]
    output = translator.translate("  - " + " and ".join(literals)).text
    assert output.startswith("  - ")
    assert [output.count(literal) for literal in literals] == [1] * len(literals)


@pytest.mark.parametrize("code", ["FR", "fr-CA", "fr_FR", "fra", "fra_Latn"])
def test_language_codes(code):
    assert normalise(code) == "fr"


def test_marian_names_for_languages():
    names = ["de+nl", "eng", "ceb", "roa", "mul", "ROMANCE", None]
    assert list(map(stated_languages, names)) == [["de", "nl"], ["en"], ["ceb"], *[[None]] * 4]


def test_a_missing_pair_is_refused_with_those_there_are(tiny):
    with pytest.raises(trivium.InputError, match="fr to en; it has en to de, en to fr"):
        trivium.Translator(tiny("t5", "translate"), source="fr", target="en")
    with pytest.raises(trivium.InputError, match="--to"):
        trivium.Translator(tiny("t5", "translate"))
    with pytest.raises(trivium.InputError, match="it has en to fr"):
        trivium.Translator(tiny("marian", "translate"), target="de")


def test_generation_settings_come_before_the_tasks(tiny, tmp_path):
    assert trivium.Translator(tiny("t5", "translate"), target="fr").beam == 3
    folder = shutil.copytree(tiny("t5", "translate"), tmp_path / "model")
    (folder / "generation_config.json").write_text('{"num_beams": 2, "bad_words_ids": [[7]]}')
    search = trivium.Translator(folder, target="fr").search
    assert (search.beam, search.banned) == (2, ((7,),))


def test_a_multilingual_marian_model_gets_its_target_token(tiny, tmp_path):
    folder = shutil.copytree(tiny("marian", "translate"), tmp_path / "model")
    pieces = list(json.loads((folder / "vocab.json").read_text()))
    pieces[2:5] = [">>spa<<", ">>pt_br<<", ">>por<<"]
    (folder / "vocab.json").write_text(json.dumps({piece: i for i, piece in enumerate(pieces)}))
    found = [trivium.Translator(folder, target=code).route.before for code in ("es", "pt-BR", "pt")]
    assert found == [(2,), (3,), (4,)]


@pytest.mark.hub
def test_a_published_model_keeps_layout_and_cuts_nothing(published):
    translator = trivium.Translator(published("google-t5/t5-small"), target="de")
    assert translator.translate("\tGood night.\r\n\n---\n").text == "\tGute Nacht.\r\n\n---\n"
    output = translator.translate(", and ".join(f"room {n} is empty" for n in range(301, 361))).text
    assert [n for n in range(301, 361) if str(n) not in output] == []
