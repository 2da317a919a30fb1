"""Runs the steps that vLLM's scheduler hands out: a forward pass, then sampling under vLLM's grammar mask.

The scheduler owns the cache's blocks, so prefix caching, chunked prefill and preemption are vLLM's own.
"""

import os
from dataclasses import dataclass, field
from typing import Any

import torch
from vllm.v1 import kv_cache_interface
from vllm.v1.outputs import EMPTY_MODEL_RUNNER_OUTPUT, ModelRunnerOutput
from vllm.v1.worker import worker_base

from .attention import Chunk
from .granite import Granite
from .sampling import masked, sample

CACHED_TOKENS = 49_152  # unless --kv-cache-memory-bytes says otherwise


@dataclass
class Sequence:
    tokens: list[int]
    sampling: Any
    random: torch.Generator
    blocks: list[int] = field(default_factory=list)


class Worker(worker_base.WorkerBase):  # type: ignore[misc]
    def init_device(self) -> None:
        # A rollout runs two servers side by side, and threads that wait for a core slow the others down.
        torch.set_num_threads(max(1, min(4, len(os.sched_getaffinity(0)) // 2)))
        self.sequences: dict[str, Sequence] = {}
        self.logits: dict[str, torch.Tensor | None] = {}

    def load_model(self, **_: Any) -> None:
        from safetensors.torch import load_file
        from transformers.utils import cached_file

        config = self.model_config
        weights = load_file(cached_file(config.model, "model.safetensors", revision=config.revision))
        self.model = Granite(config.hf_config, weights, config.dtype)

    def get_supported_tasks(self) -> tuple[str, ...]:
        return ("generate",)

    def get_kv_cache_spec(self) -> dict[str, Any]:
        return self._for_each_layer(kv_cache_interface.FullAttentionSpec(**self._block_shape()))

    def get_kv_cache_layer_configs(self) -> dict[str, Any]:
        """What 0.35 asks in place of `get_kv_cache_spec`."""
        from vllm.v1.core.single_type_kv_cache_manager import FullAttentionManager

        spec = kv_cache_interface.AttentionSpec(**self._block_shape())
        return self._for_each_layer(FullAttentionManager.layer_config(spec))

    def get_supported_kv_cache_layouts(self) -> list[str]:
        from vllm.v1.kv_cache_layout import KVCacheLayout  # older releases have no such module, and never ask

        return [layout.name for layout in KVCacheLayout]

    def determine_available_memory(self) -> int:
        return self.cache_config.kv_cache_memory_bytes or int(self.model.cache(1, 1).nbytes) * CACHED_TOKENS

    def initialize_from_config(self, config: Any) -> None:
        self.cache = self.model.cache(config.num_blocks, self.cache_config.block_size)

    def compile_or_warm_up_model(self) -> Any:
        times = getattr(worker_base, "CompilationTimes", None)
        return times(0.0, 0.0) if times else 0.0

    def execute_model(self, step: Any) -> Any:
        starts = self._follow(step)
        chunks = {}
        for name, count in step.num_scheduled_tokens.items():
            sequence, start = self.sequences[name], starts[name]
            chunks[name] = Chunk(sequence.tokens[start : start + count], start, sequence.blocks)
        if not chunks:
            return EMPTY_MODEL_RUNNER_OUTPUT
        with torch.inference_mode():
            rows = self.model.read(list(chunks.values()), self.cache)
        # A sequence has no logits while the scheduler is still feeding its prompt.
        self.logits = {
            name: row if chunk.end == len(self.sequences[name].tokens) else None
            for (name, chunk), row in zip(chunks.items(), rows, strict=True)
        }
        return None

    def sample_tokens(self, grammar: Any) -> Any:
        masks = (
            dict(zip(grammar.structured_output_request_ids, grammar.grammar_bitmask, strict=False)) if grammar else {}
        )
        sampled = [
            [] if logits is None else [_extend(self.sequences[name], logits, masks.get(name))]
            for name, logits in self.logits.items()
        ]
        names = list(self.logits)
        older = "req_id_to_index" in ModelRunnerOutput.__dataclass_fields__  # gone in 0.35
        index = {"req_id_to_index": {name: at for at, name in enumerate(names)}} if older else {}
        return ModelRunnerOutput(req_ids=names, sampled_token_ids=sampled, **index)

    def _follow(self, step: Any) -> dict[str, int]:
        """Take in the scheduler's news, and return how many tokens of each sequence are in the cache already."""
        for name in step.preempted_req_ids or ():
            self.sequences[name].blocks = []
        for name in step.finished_req_ids:
            self.sequences.pop(name, None)
        for request in step.scheduled_new_reqs:
            if request.req_id not in self.sequences:  # one that was preempted may come back as new
                sampling, random = request.sampling_params, torch.Generator()
                random.manual_seed(random.seed() if sampling.seed is None else sampling.seed)
                self.sequences[request.req_id] = Sequence(list(request.prompt_token_ids), sampling, random)
        known = step.scheduled_cached_reqs
        news = [
            *((request.req_id, request.block_ids, request.num_computed_tokens) for request in step.scheduled_new_reqs),
            *zip(known.req_ids, known.new_block_ids, known.num_computed_tokens, strict=True),
        ]
        for name, groups, _ in news:
            self.sequences[name].blocks += groups[0] if groups else []
        return {name: start for name, _, start in news}

    def _block_shape(self) -> dict[str, Any]:
        model, size = self.model, self.cache_config.block_size
        return {
            "block_size": size,
            "num_kv_heads": model.cache_heads,
            "head_size": model.features,
            "dtype": model.dtype,
        }

    def _for_each_layer(self, need: Any) -> dict[str, Any]:
        return {f"model.layers.{index}.self_attn": need for index in range(len(self.model.layers))}


def _extend(sequence: Sequence, logits: torch.Tensor, mask: Any) -> int:
    token = sample(logits if mask is None else masked(logits, mask), sequence.sampling, sequence.random)
    sequence.tokens.append(token)
    return token
