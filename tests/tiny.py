"""Small checkpoints with random weights, written by `transformers`."""

import io
import json

import sentencepiece
import tokenizers
import torch
import transformers

from trivium.runtime.samples import samples

TEXTS = [f"{s.question} {s.text}" for s in samples("calibration") if s.question.isascii()]
TEXTS.append("abcdefghijklmnopqrstuvwxyz ABCDEFGHIJKLMNOPQRSTUVWXYZ 0123456789 .,:;!?'\"()-")
TAGS = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]
ENCODERS = ["bert", "distilbert", "roberta", "xlm-roberta", "camembert", "electra"]
TRANSLATORS = ["marian", "marian-separate", "t5", "flan-t5"]
AUTO = {
    "answer": transformers.AutoModelForQuestionAnswering,
    "tag": transformers.AutoModelForTokenClassification,
    "translate": transformers.AutoModelForSeq2SeqLM,
    "none": transformers.AutoModel,
}


def write(folder, kind, task):
    torch.manual_seed(0)
    if kind.startswith("marian"):
        config = _marian(folder, separate=kind.endswith("separate"))
    elif task == "translate":
        config = _t5(folder, kind)
    else:
        config = _encoder(folder, kind, task)
    model = AUTO[task].from_config(config)
    with torch.no_grad():  # fresh biases and norms are all alike, which would hide mistakes
        for name, parameter in model.named_parameters():
            if "embed_positions" not in name:
                parameter += 0.1 * torch.randn_like(parameter)
        if kind.startswith("marian"):
            model.final_logits_bias.normal_(std=0.3)
            model.final_logits_bias[0, config.eos_token_id] = 1.5
            model.generation_config.bad_words_ids = [[config.pad_token_id], [1]]
            model.generation_config.forced_eos_token_id = None
    model.save_pretrained(folder)
    return folder


def _save_tokenizer(folder, backend, **special):
    wrapper = transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **special)
    wrapper.save_pretrained(folder)
    return backend.get_vocab_size()


def _word_pieces(folder):
    words = sorted({word for text in TEXTS for word in text.split() if word.isalpha()})
    chars = sorted(set("".join(TEXTS)) - {" "})
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words, *chars]
    pieces = dict.fromkeys(pieces + [f"##{char}" for char in chars])
    vocabulary = {piece: i for i, piece in enumerate(pieces)}
    transformers.BertTokenizer(vocab=vocabulary, do_lower_case=False).save_pretrained(folder)
    return len(vocabulary)


def _byte_pairs(folder):
    backend = tokenizers.ByteLevelBPETokenizer()
    special = ["<s>", "<pad>", "</s>", "<unk>"]
    backend.train_from_iterator(TEXTS, vocab_size=400, special_tokens=special, show_progress=False)
    backend.post_processor = tokenizers.processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    return _save_tokenizer(folder, backend._tokenizer, pad_token="<pad>")


def _sentence_pieces(size):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(TEXTS),
        model_writer=model,
        vocab_size=size,
        character_coverage=1.0,
        minloglevel=2,
    )
    processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return model.getvalue(), [
        (processor.id_to_piece(i), processor.get_score(i)) for i in range(3, size)
    ]


def _unigrams(folder, special, single, pair=None):
    pieces = [(token, 0.0) for token in special] + _sentence_pieces(250)[1]
    backend = tokenizers.Tokenizer(tokenizers.models.Unigram(pieces, special.index("<unk>")))
    backend.pre_tokenizer, backend.decoder = (
        tokenizers.pre_tokenizers.Metaspace(),
        tokenizers.decoders.Metaspace(),
    )
    backend.add_special_tokens(special)
    backend.post_processor = tokenizers.processors.TemplateProcessing(
        single, pair, [(token, i) for i, token in enumerate(special)]
    )
    return _save_tokenizer(folder, backend, pad_token="<pad>", unk_token="<unk>")


def _encoder(folder, kind, task):
    # Odd sizes, so that no width is a multiple of a vector's.
    sizes = {"hidden_size": 36, "num_hidden_layers": 2, "num_attention_heads": 3}
    sizes |= {"hidden_dim" if kind == "distilbert" else "intermediate_size": 53}
    sizes |= {"max_position_embeddings": 66}
    if kind == "roberta":
        sizes |= {"vocab_size": _byte_pairs(folder), "type_vocab_size": 1}
    elif kind in ("xlm-roberta", "camembert"):
        special = ["<s>", "<pad>", "</s>", "<unk>"]
        sizes["vocab_size"] = _unigrams(folder, special, "<s> $A </s>", "<s> $A </s> </s> $B </s>")
    else:
        sizes |= {"vocab_size": _word_pieces(folder), "pad_token_id": 0}
    if kind == "electra":
        sizes["embedding_size"] = 20
    if kind == "modernbert":
        ids = ("bos_token_id", "eos_token_id", "cls_token_id", "sep_token_id")
        sizes |= dict(zip(ids, (2, 3, 2, 3), strict=True))
    if task == "tag":
        sizes["id2label"] = dict(enumerate(TAGS))
    return transformers.AutoConfig.for_model(kind, **sizes)


def _t5(folder, kind):
    flan = {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}
    tasks = {
        f"translation_en_to_{code}": {"prefix": f"to {code}: ", "num_beams": 3}
        for code in ("fr", "de")
    }
    return transformers.AutoConfig.for_model(
        "mt5" if kind == "mt5" else "t5",
        vocab_size=_unigrams(folder, ["<pad>", "</s>", "<unk>"], "$A </s>"),
        d_model=40, d_kv=12, d_ff=70, num_heads=3, num_layers=3, num_decoder_layers=2,
        relative_attention_max_distance=20, decoder_start_token_id=0, task_specific_params=tasks,
        **(flan if kind == "flan-t5" else {}),
    )  # fmt: skip


def _marian(folder, *, separate):
    sizes = {}
    for side, size, file in (("source", 250, "vocab"), ("target", 200, "target_vocab")):
        model, pieces = _sentence_pieces(size if separate else 250)
        (folder / f"{side}.spm").write_bytes(model)
        names = ["</s>", "<unk>", *sorted(piece for piece, _ in pieces), "<pad>"]
        (folder / f"{file}.json").write_text(json.dumps({name: i for i, name in enumerate(names)}))
        sizes[side] = len(names)
    settings = {"source_lang": "en", "target_lang": "fr", "separate_vocabs": separate}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    return transformers.MarianConfig(
        vocab_size=sizes["source"], decoder_vocab_size=sizes["target"],
        share_encoder_decoder_embeddings=not separate,
        d_model=36, encoder_layers=2, decoder_layers=2, encoder_ffn_dim=50, decoder_ffn_dim=60,
        encoder_attention_heads=3, decoder_attention_heads=2, max_position_embeddings=128,
        activation_function="swish", scale_embedding=True, eos_token_id=0,
        pad_token_id=sizes["target"] - 1, decoder_start_token_id=sizes["target"] - 1,
    )  # fmt: skip
