"""Models that are told their languages by tokens, against `transformers`' own `generate`."""

import pytest
import torch
import transformers

import trivium
from trivium.translate.decoding import decode

LETTERS = ["▁", *"abcdefghijklmnopqrstuvwxyz"]
SPECIAL = ["<s>", "<pad>", "</s>", "<unk>"]


def write(folder, kind, start):
    if kind == "m2m_100":
        vocabulary = {piece: i for i, piece in enumerate(SPECIAL + LETTERS)}
        tokenizer = transformers.NllbTokenizer(vocab=vocabulary, merges=[])
    else:
        tokenizer = transformers.MBartTokenizer(vocab=[(x, -1.0) for x in SPECIAL + LETTERS])
    sizes = {"layers": 1, "ffn_dim": 32, "attention_heads": 2}
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=len(tokenizer), d_model=16, init_std=0.5, forced_eos_token_id=None,
        decoder_start_token_id=tokenizer.convert_tokens_to_ids(start),
        **{f"{side}_{key}": x for side in ("encoder", "decoder") for key, x in sizes.items()},
    )  # fmt: skip
    torch.manual_seed(0)
    model = transformers.AutoModelForSeq2SeqLM.from_config(config).eval()
    model.save_pretrained(folder), tokenizer.save_pretrained(folder)
    return model, tokenizer


@pytest.mark.filterwarnings("error::FutureWarning")
@pytest.mark.parametrize(
    ("kind", "start", "source", "target"),
    [("m2m_100", "</s>", "fra_Latn", "ron_Latn"), ("mbart", "ro_RO", "fr_XX", "ro_RO")],
)
def test_the_same_tokens_as_generate(tmp_path, kind, start, source, target):
    model, tokenizer = write(tmp_path, kind, start)
    tokenizer.src_lang = source
    forced = None if start == target else tokenizer.convert_tokens_to_ids(target)
    inputs = tokenizer("bonne nuit", return_tensors="pt")
    [wanted] = model.generate(**inputs, forced_bos_token_id=forced, max_new_tokens=8).tolist()

    own = trivium.Translator(tmp_path, source="fr", target="ro", precision="fp32")
    tokens = own.route.tokens(own.route.vocabulary.encode("bonne nuit"))
    [(_, [found])] = decode(own.engine, own.search, [(None, [tokens])])
    assert tokens.ids.tolist() == inputs["input_ids"][0].tolist()
    assert [*own.search.start_ids, *found.ids, 2][: len(wanted)] == wanted


def test_a_script_or_a_variety_is_kept_when_the_pair_changes(tmp_path):
    _, tokenizer = write(tmp_path, "m2m_100", "</s>")
    simplified = trivium.Translator(tmp_path, source="en", target="zh", precision="fp32")
    for asked, code in (("zh", "zho_Hans"), ("zh-TW", "zho_Hant"), ("prs", "prs_Arab")):
        start = simplified.for_pair(None, asked).search.start_ids[-1]
        assert tokenizer.convert_ids_to_tokens(start) == code
