"""The forward pass of a dense Granite 4.0 model, for many sequences at once.

On a CPU a decoding step is bound by reading the weights, so a step reads them once for all its sequences.
"""

import math
import mmap
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch.nn import functional

from .attention import Attention, Chunk

Linear = Callable[[torch.Tensor], torch.Tensor]


@dataclass(frozen=True)
class Layer:
    attention_norm: torch.Tensor
    query_key_value: Linear
    output: Linear
    mlp_norm: torch.Tensor
    gate_up: Linear
    down: Linear


class Granite:
    def __init__(self, config: Any, weights: Mapping[str, torch.Tensor], dtype: torch.dtype) -> None:
        dense = config.model_type == "granitemoehybrid" and not config.num_local_experts
        if not dense or not all(kind.endswith("attention") for kind in config.layer_types):
            raise ValueError("The CPU plugin runs only Granite 4.0 models that have no Mamba layers and no experts")
        self.config, self.dtype = config, dtype
        self.heads, self.cache_heads = config.num_attention_heads, config.num_key_value_heads
        self.features = config.hidden_size // self.heads
        self.frequencies = config.rope_parameters["rope_theta"] ** (-torch.arange(0, self.features, 2) / self.features)
        self.embeddings = weights["model.embed_tokens.weight"]
        self.layers = [_layer(weights, index, dtype) for index in range(config.num_hidden_layers)]
        self.norm = weights["model.norm.weight"].float()
        self.head = _linear(weights.get("lm_head.weight", self.embeddings), dtype)

    def cache(self, blocks: int, block_size: int) -> torch.Tensor:
        """Room for keys and values, by layer, head (the keys', then the values'), block, token and feature."""
        shape = len(self.layers), 2 * self.cache_heads, blocks, block_size, self.features
        zeros = mmap.mmap(-1, math.prod(shape) * self.dtype.itemsize, mmap.MAP_PRIVATE)  # takes memory only when used
        return torch.frombuffer(zeros, dtype=self.dtype).view(shape)

    def read(self, chunks: list[Chunk], cache: torch.Tensor) -> torch.Tensor:
        """Add each chunk to the cache, and return a row of next-token logits for each."""
        config, attention = self.config, Attention(chunks, block_size=cache.shape[3])
        positions = torch.cat([torch.arange(chunk.start, chunk.end) for chunk in chunks])
        angles = (positions[:, None, None] * self.frequencies).repeat(1, 1, 2)
        cos, sin = angles.cos(), angles.sin()
        sin[..., : self.features // 2] *= -1

        tokens = torch.tensor([token for chunk in chunks for token in chunk.tokens])
        state = self.embeddings[tokens].float() * config.embedding_multiplier
        for layer, blocks in zip(self.layers, cache, strict=True):
            heads = layer.query_key_value(self._normed(state, layer.attention_norm)).unflatten(-1, (-1, self.features))
            turned = heads[:, : -self.cache_heads]
            turned.copy_((turned * cos).addcmul_(turned.roll(self.features // 2, -1), sin))
            found = attention(heads[:, : self.heads] * config.attention_multiplier, heads[:, self.heads :], blocks)
            state.add_(layer.output(found.flatten(1)), alpha=config.residual_multiplier)
            gate, up = layer.gate_up(self._normed(state, layer.mlp_norm)).chunk(2, -1)
            state.add_(layer.down(functional.silu(gate).mul_(up)), alpha=config.residual_multiplier)
        last = state[torch.tensor([len(chunk.tokens) for chunk in chunks]).cumsum(0) - 1]
        return self.head(self._normed(last, self.norm)).float() / config.logits_scaling

    def _normed(self, state: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
        return functional.rms_norm(state, weight.shape, weight, self.config.rms_norm_eps).to(self.dtype)


def _layer(weights: Mapping[str, torch.Tensor], index: int, dtype: torch.dtype) -> Layer:
    def joined(*names: str) -> torch.Tensor:
        return torch.cat([weights[f"model.layers.{index}.{name}.weight"] for name in names])

    return Layer(
        attention_norm=joined("input_layernorm").float(),
        query_key_value=_linear(joined("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"), dtype),
        output=_linear(joined("self_attn.o_proj"), dtype),
        mlp_norm=joined("post_attention_layernorm").float(),
        gate_up=_linear(joined("shared_mlp.input_linear"), dtype),
        down=_linear(joined("shared_mlp.output_linear"), dtype),
    )


def _linear(weight: torch.Tensor, dtype: torch.dtype) -> Linear:
    """On x86 a weight takes two bytes, laid out for the kernel that reads it, whatever the arithmetic's precision."""
    weight = weight.to(dtype)
    if dtype == torch.bfloat16:
        blocked = torch.ops.mkldnn._reorder_linear_weight(weight, 32)
        return lambda rows: torch.ops.mkldnn._linear_pointwise(rows, blocked, None, "none", [], "")
    if torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512"):
        packed = torch.ops.quantized.linear_prepack_fp16(weight, None)
        return lambda rows: torch.ops.quantized.linear_dynamic_fp16(rows, packed)
    return lambda rows: functional.linear(rows, weight)
