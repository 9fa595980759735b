"""Rewriting OpenAI's published weights for CTranslate2. Its own converter needs PyTorch, which is gigabytes."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from safetensors.numpy import load_file
from tokenizers import Tokenizer

Weights = dict[str, Any]


def convert(source: Path, target: Path) -> None:
    """From the layout of `transformers`, to 8 bits a weight."""
    shape, generation = (json.loads((source / name).read_bytes()) for name in ("config.json", "generation_config.json"))
    weights = load_file(source / "model.safetensors")
    spec = WhisperSpec(
        *(shape[f"{side}_{size}"] for side in ("encoder", "decoder") for size in ("layers", "attention_heads"))
    )
    _fill_stack(spec.encoder, weights, "model.encoder")
    _fill(spec.encoder.conv1, weights, "model.encoder.conv1")
    _fill(spec.encoder.conv2, weights, "model.encoder.conv2")
    _fill_stack(spec.decoder, weights, "model.decoder")
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = weights["model.decoder.embed_tokens.weight"]

    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    tokens = [tokenizer.id_to_token(number) for number in range(tokenizer.get_vocab_size())]
    # Older tokenizers leave out the timestamps, which come last and are 20 ms apart.
    spec.register_vocabulary(tokens + [f"<|{step / 50:.2f}|>" for step in range(shape["vocab_size"] - len(tokens))])
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())

    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))
    for name in ("tokenizer.json", "preprocessor_config.json"):
        shutil.copyfile(source / name, target / name)


def _fill_stack(stack: Any, weights: Weights, name: str) -> None:
    stack.position_encodings.encodings = weights[f"{name}.embed_positions.weight"]
    _fill_norm(stack.layer_norm, weights, f"{name}.layer_norm")
    for number, layer in enumerate(stack.layer):
        at = f"{name}.layers.{number}"
        _fill_attention(layer.self_attention, weights, f"{at}.self_attn", "qkv")
        if hasattr(layer, "attention"):
            _fill_attention(layer.attention, weights, f"{at}.encoder_attn", "q", "kv")
        _fill(layer.ffn.linear_0, weights, f"{at}.fc1")
        _fill(layer.ffn.linear_1, weights, f"{at}.fc2")
        _fill_norm(layer.ffn.layer_norm, weights, f"{at}.final_layer_norm")


def _fill_attention(attention: Any, weights: Weights, name: str, *groups: str) -> None:
    """Each of `groups` names the projections, of query, key and value, that become one matrix."""
    for linear, group in zip(attention.linear, groups, strict=False):
        _fill(linear, weights, *(f"{name}.{letter}_proj" for letter in group))
    _fill(attention.linear[-1], weights, f"{name}.out_proj")
    _fill_norm(attention.layer_norm, weights, f"{name}_layer_norm")


def _fill(layer: Any, weights: Weights, *names: str) -> None:
    matrices = {name: weights[f"{name}.weight"] for name in names}
    layer.weight = np.concatenate(list(matrices.values()))
    # A key has no bias.
    layer.bias = np.concatenate(
        [weights.get(f"{name}.bias", np.zeros(len(matrix), matrix.dtype)) for name, matrix in matrices.items()]
    )


def _fill_norm(norm: Any, weights: Weights, name: str) -> None:
    norm.gamma, norm.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]
