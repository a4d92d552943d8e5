from hypothesis import given
from hypothesis import strategies as st

from trivium.files.memory import MemoryFile
from trivium.tag.streams import TagStream

CELL = st.text(st.characters(codec="utf-8", exclude_characters="\t\n\r\0"), min_size=1, max_size=6)
SENTENCE = st.tuples(CELL, st.lists(st.lists(CELL, min_size=9, max_size=9), min_size=1, max_size=4))


@given(st.lists(SENTENCE, min_size=1, max_size=3), st.sampled_from(["\n", "\r\n"]), st.booleans())
def test_a_tagged_file_differs_only_in_its_column(sentences, ending, has_bom):
    def written(tag):
        lines = []
        for comment, rows in sentences:
            cells = ([str(i), *row[:2], tag or row[2], *row[3:]] for i, row in enumerate(rows, 1))
            lines += [f"# {comment}", *map("\t".join, cells), ""]
        return "\ufeff" * has_bom + ending.join(lines)

    [part] = TagStream(
        MemoryFile("a.conllu", content=written(None).encode()), "auto", lines=False
    ).parts()
    tags = [["NEW"] * len(rows) for _, rows in sentences]
    assert "".join(part.with_tags("upos", tags)) == written("NEW")
