"""How `transformers` names the settings and weights of Trivium's own architectures."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any

from trivium.checkpoints.checkpoint import Task
from trivium.networks.encoder import EncoderConfig
from trivium.networks.encoder_decoder import EncoderDecoderConfig
from trivium.networks.gru import GruConfig
from trivium.networks.stack import StackConfig
from trivium.ops import Activation, Heads

Settings = dict[str, Any]
Modules = Iterator[tuple[str, list[str]]]

GRU_TYPE = "trivium-gru"
_ROBERTAS = ("roberta", "xlm-roberta", "camembert")
_ENCODER_CLASSES = {
    "bert": "Bert",
    "camembert": "Camembert",
    "distilbert": "DistilBert",
    "electra": "Electra",
    "roberta": "Roberta",
    "xlm-roberta": "XLMRoberta",
}
_ACTIVATIONS: dict[str, Activation] = {
    "gelu": "gelu",
    "gelu_new": "gelu_tanh",
    "gelu_pytorch_tanh": "gelu_tanh",
    "relu": "relu",
    "silu": "silu",
    "swish": "silu",
}


@dataclass(frozen=True)
class Layout:
    config: EncoderConfig | EncoderDecoderConfig | GruConfig
    modules: dict[str, list[str]]
    """For each of our modules, the foreign ones whose outputs it stacks, if not its namesake."""
    prefix: str = ""
    """What a checkpoint without a head leaves off its names."""
    aliases: dict[str, list[str]] = field(default_factory=dict)
    """Where to look for a tensor that is not stored under its own name."""
    saved_as: dict[str, str] = field(default_factory=dict)
    """The name to write a tensor under, where that is not its own."""
    scales: dict[str, float] = field(default_factory=dict)
    """What some of our parameters are multiplied by as they are read."""

    def sources(self, parameter: str) -> list[str]:
        module, _, kind = parameter.rpartition(".")
        return [f"{foreign}.{kind}" for foreign in self.modules.get(module, [module])]

    def spellings(self, name: str) -> list[str]:
        old = name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta")
        names = [name, old, *self.aliases.get(name, [])]
        return names + [name.removeprefix(self.prefix) for name in names]


def describe(settings: Settings, task: Task) -> Layout | None:
    """None for an architecture, or a variant of one, that must run through `transformers`."""
    kind = settings["model_type"]
    activation = _ACTIVATIONS.get(_activation_name(settings))
    if activation is None:
        return None
    if task == "translate":
        describe_kind = {"marian": _marian, "t5": _t5, GRU_TYPE: _gru}.get(kind)
        return describe_kind(settings, activation) if describe_kind else None
    if (
        settings.get("is_decoder")
        or settings.get("position_embedding_type", "absolute") != "absolute"
    ):
        return None
    if kind in _ENCODER_CLASSES:
        return _encoder(settings, task, activation)
    return None


def _activation_name(settings: Settings) -> str:
    if settings["model_type"] == "t5":
        name = settings.get("feed_forward_proj", "relu")
        return "gelu_new" if name == "gated-gelu" else name.removeprefix("gated-")
    keys = ("hidden_act", "activation", "activation_function")
    return next((settings[key] for key in keys if key in settings), "gelu")


def _heads(width: int, count: int) -> Heads:
    return Heads(count, width // count, (width // count) ** -0.5)


def _encoder(settings: Settings, task: Task, activation: Activation) -> Layout:
    kind = settings["model_type"]
    if kind == "distilbert":
        keys = ("n_layers", "dim", "hidden_dim", "n_heads")
    else:
        keys = ("num_hidden_layers", "hidden_size", "intermediate_size", "num_attention_heads")
    n_layers, width, inner_width, n_heads = (settings[key] for key in keys)
    config = EncoderConfig(
        stack=StackConfig(
            n_layers=n_layers,
            hidden_width=width,
            inner_width=inner_width,
            heads=_heads(width, n_heads),
            activation=activation,
            norm_eps=settings.get("layer_norm_eps", 1e-12),
        ),
        n_pieces=settings["vocab_size"],
        n_positions=settings["max_position_embeddings"],
        n_segments=0 if kind == "distilbert" else settings.get("type_vocab_size", 2),
        n_labels=len(settings.get("id2label", "01")) if task == "tag" else 2,
        embedding_width=settings.get("embedding_size", 128) if kind == "electra" else width,
        first_position=settings.get("pad_token_id", 1) + 1 if kind in _ROBERTAS else 0,
    )
    prefix = "roberta." if kind in _ROBERTAS else f"{kind}."
    body = _encoder_modules(n_layers, distilled=kind == "distilbert")
    modules = {ours: [prefix + name for name in theirs] for ours, theirs in body}
    modules["head"] = ["classifier" if task == "tag" else "qa_outputs"]
    return Layout(config, modules, prefix)


def encoder_settings(
    settings: Settings, task: Task, labels: Sequence[str] | None, n_layers: int
) -> Settings:
    """The `config.json` of an encoder that was given a head, and perhaps fewer layers."""
    kind = settings["model_type"]
    head = "ForTokenClassification" if task == "tag" else "ForQuestionAnswering"
    outdated = ("id2label", "label2id", "_num_labels", "num_labels", "torch_dtype", "_name_or_path")
    new = {key: value for key, value in settings.items() if key not in outdated}
    new |= {"architectures": [_ENCODER_CLASSES[kind] + head], "dtype": "float32"}
    new["n_layers" if kind == "distilbert" else "num_hidden_layers"] = n_layers
    return new | (label_settings(labels) if labels else {})


def label_settings(labels: Sequence[str]) -> Settings:
    return {"id2label": dict(enumerate(labels)), "label2id": {x: i for i, x in enumerate(labels)}}


def _encoder_modules(n_layers: int, *, distilled: bool) -> Modules:
    yield "pieces", ["embeddings.word_embeddings"]
    yield "positions", ["embeddings.position_embeddings"]
    yield "segments", ["embeddings.token_type_embeddings"]
    yield "stack.first_norm", ["embeddings.LayerNorm"]
    yield "widen.0", ["embeddings.LayerNorm"]
    yield "widen.1", ["embeddings_project"]
    names = {  # ours: BERT's, DistilBERT's
        "attention.project": (
            [f"attention.self.{part}" for part in ("query", "key", "value")],
            [f"attention.{part}_lin" for part in "qkv"],
        ),
        "attention.out": (["attention.output.dense"], ["attention.out_lin"]),
        "attention.norm": (["attention.output.LayerNorm"], ["sa_layer_norm"]),
        "feed_forward.up": (["intermediate.dense"], ["ffn.lin1"]),
        "feed_forward.down": (["output.dense"], ["ffn.lin2"]),
        "feed_forward.norm": (["output.LayerNorm"], ["output_layer_norm"]),
    }
    layer = "transformer.layer" if distilled else "encoder.layer"
    for i in range(n_layers):
        for ours, theirs in names.items():
            yield f"stack.layers.{i}.{ours}", [f"{layer}.{i}.{name}" for name in theirs[distilled]]


def _marian(settings: Settings, activation: Activation) -> Layout:
    width = settings["d_model"]
    encoder, decoder = (
        StackConfig(
            n_layers=settings[f"{side}_layers"],
            hidden_width=width,
            inner_width=settings[f"{side}_ffn_dim"],
            heads=_heads(width, settings[f"{side}_attention_heads"]),
            activation=activation,
            norm_eps=1e-5,
        )
        for side in ("encoder", "decoder")
    )
    shared = settings.get("share_encoder_decoder_embeddings", True)
    n_pieces = settings["vocab_size"]
    config = EncoderDecoderConfig(
        encoder=encoder,
        decoder=decoder,
        n_source_pieces=n_pieces,
        n_target_pieces=n_pieces if shared else settings.get("decoder_vocab_size") or n_pieces,
        n_positions=settings["max_position_embeddings"],
        embedding_scale=math.sqrt(width) if settings.get("scale_embedding") else 1.0,
    )
    source, target = (f"model.{side}.embed_tokens.weight" for side in ("encoder", "decoder"))
    tied = ["model.shared.weight", source] if shared else []
    aliases = {
        source: tied,
        target: [*tied, "lm_head.weight"],
        "lm_head.weight": [target, *tied],
        "lm_head.bias": ["final_logits_bias"],
    }
    saved_as = {"lm_head.bias": "final_logits_bias"} | ({source: tied[0]} if shared else {})
    return Layout(config, dict(_marian_modules(config)), aliases=aliases, saved_as=saved_as)


def without_stale_head(stored: dict[str, Any], settings: Settings) -> dict[str, Any]:
    """`transformers` 4 tied Marian's head as it loaded, so some files hold one that is not used."""
    is_stale = (
        settings["model_type"] == "marian"
        and settings.get("tie_word_embeddings", True)
        and str(settings.get("transformers_version")).startswith(("3.", "4."))
        and stored.keys() & {"model.shared.weight", "model.decoder.embed_tokens.weight"}
    )
    return {k: v for k, v in stored.items() if k != "lm_head.weight"} if is_stale else stored


def marian_settings(recipe: Settings, n_pieces: tuple[int, int], n_positions: int) -> Settings:
    """The `config.json` of a new Transformer."""
    settings = {
        "model_type": "marian",
        "architectures": ["MarianMTModel"],
        "is_encoder_decoder": True,
        "vocab_size": n_pieces[0],
        "decoder_vocab_size": n_pieces[1],
        "share_encoder_decoder_embeddings": True,
        "max_position_embeddings": n_positions,
        "d_model": recipe["width"],
        "scale_embedding": True,
        "activation_function": "relu",
        "dropout": recipe["dropout"],
        "forced_eos_token_id": None,
    }
    for side in ("encoder", "decoder"):
        settings[f"{side}_layers"] = recipe[f"{side}_layers"]
        settings[f"{side}_attention_heads"] = recipe["heads"]
        settings[f"{side}_ffn_dim"] = recipe["inner_width"]
    return settings


def with_fewer_decoder_layers(settings: Settings, n_layers: int) -> tuple[Settings, Layout]:
    """The new `config.json`, and the layout that reads evenly spread old layers into it."""
    key = "num_decoder_layers" if settings["model_type"] == "t5" else "decoder_layers"
    n_before, new = settings.get(key) or settings["num_layers"], settings | {key: n_layers}
    layout = describe(new, "translate")
    assert layout

    def old_name(name: str) -> str:
        spacing = (n_before - 1) / max(n_layers - 1, 1)
        return re.sub(
            r"(decoder\.(?:layers|block)\.)(\d+)",
            lambda m: f"{m[1]}{round(int(m[2]) * spacing)}",
            name,
        )

    return new, replace(layout, modules={k: [*map(old_name, v)] for k, v in layout.modules.items()})


def gru_settings(recipe: Settings, n_pieces: tuple[int, int], n_positions: int) -> Settings:
    config = GruConfig(
        n_source_pieces=n_pieces[0],
        n_target_pieces=n_pieces[1],
        n_positions=n_positions,
        embedding_width=recipe["width"],
        n_encoder_layers=recipe["encoder_layers"],
        n_decoder_layers=recipe["decoder_layers"],
        **{k: recipe[k] for k in ("encoder_width", "decoder_width", "bidirectional", "attention")},
    )
    kind = {"model_type": GRU_TYPE, "architectures": ["GruTranslator"], "is_encoder_decoder": True}
    return kind | asdict(config)


def _gru(settings: Settings, activation: Activation) -> Layout:
    config = GruConfig(**{key.name: settings[key.name] for key in fields(GruConfig)})
    return Layout(config, {}, aliases={"head.weight": ["target.pieces.weight"]})


def _marian_modules(config: EncoderDecoderConfig) -> Modules:
    sides = (("source", "encoder", config.encoder), ("target", "decoder", config.decoder))
    names = {
        "attention.project": [f"self_attn.{part}_proj" for part in "qkv"],
        "attention.out": ["self_attn.out_proj"],
        "attention.norm": ["self_attn_layer_norm"],
        "cross_attention.project": ["encoder_attn.q_proj"],
        "cross_attention.out": ["encoder_attn.out_proj"],
        "cross_attention.norm": ["encoder_attn_layer_norm"],
        "feed_forward.up": ["fc1"],
        "feed_forward.down": ["fc2"],
        "feed_forward.norm": ["final_layer_norm"],
    }
    for side, their_side, stack in sides:
        yield f"{side}.pieces", [f"model.{their_side}.embed_tokens"]
        for i in range(stack.n_layers):
            layer = f"model.{their_side}.layers.{i}"
            for ours, theirs in names.items():
                yield f"{side}.stack.layers.{i}.{ours}", [f"{layer}.{name}" for name in theirs]
    layers = [f"model.decoder.layers.{i}" for i in range(config.decoder.n_layers)]
    yield "memory", [f"{layer}.encoder_attn.{part}_proj" for layer in layers for part in "kv"]
    yield "head", ["lm_head"]


def _t5(settings: Settings, activation: Activation) -> Layout:
    encoder = StackConfig(
        n_layers=settings["num_layers"],
        hidden_width=settings["d_model"],
        inner_width=settings["d_ff"],
        heads=Heads(settings["num_heads"], settings["d_kv"], scale=1.0),
        activation=activation,
        norm_eps=settings.get("layer_norm_epsilon", 1e-6),
        gated=settings.get("feed_forward_proj", "").startswith("gated-"),
        bias=False,
        rms_norm=True,
        pre_norm=True,
    )
    config = EncoderDecoderConfig(
        encoder=encoder,
        decoder=replace(encoder, n_layers=settings.get("num_decoder_layers") or encoder.n_layers),
        n_source_pieces=settings["vocab_size"],
        n_target_pieces=settings["vocab_size"],
        n_positions=settings.get("n_positions", 512),
        n_buckets=settings.get("relative_attention_num_buckets", 32),
        max_distance=settings.get("relative_attention_max_distance", 128),
    )
    scaled = settings.get("scale_decoder_outputs", settings.get("tie_word_embeddings", True))
    last_norm = f"target.stack.layers.{config.decoder.n_layers - 1}.feed_forward.norm.weight"
    return Layout(
        config,
        dict(_t5_modules(config)),
        aliases={"lm_head.weight": ["shared.weight"]},
        scales={last_norm: encoder.hidden_width**-0.5} if scaled else {},
    )


def _t5_modules(config: EncoderDecoderConfig) -> Modules:
    sides = (("source", "encoder", config.encoder), ("target", "decoder", config.decoder))
    for side, their_side, stack in sides:
        yield f"{side}.pieces", ["shared"]
        relative = f"{their_side}.block.0.layer.0.SelfAttention.relative_attention_bias"
        yield f"{side}.relative", [relative]
        sublayers = {
            "attention": {
                "project": ["SelfAttention." + part for part in "qkv"],
                "out": ["SelfAttention.o"],
            },
            "cross_attention": {"project": ["EncDecAttention.q"], "out": ["EncDecAttention.o"]},
            "feed_forward": {
                "up": [
                    "DenseReluDense." + part
                    for part in (("wi_0", "wi_1") if stack.gated else ("wi",))
                ],
                "down": ["DenseReluDense.wo"],
            },
        }
        if side == "source":
            del sublayers["cross_attention"]
        norm = f"{side}.stack.first_norm"  # T5's norm before a sublayer is ours after the last
        for i in range(stack.n_layers):
            for j, (sublayer, linears) in enumerate(sublayers.items()):
                ours, theirs = (
                    f"{side}.stack.layers.{i}.{sublayer}",
                    f"{their_side}.block.{i}.layer.{j}",
                )
                yield norm, [f"{theirs}.layer_norm"]
                for linear, names in linears.items():
                    yield f"{ours}.{linear}", [f"{theirs}.{name}" for name in names]
                norm = f"{ours}.norm"
        yield norm, [f"{their_side}.final_layer_norm"]
    blocks = [f"decoder.block.{i}.layer.1" for i in range(config.decoder.n_layers)]
    yield "memory", [f"{block}.EncDecAttention.{part}" for block in blocks for part in "kv"]
    yield "head", ["lm_head"]
