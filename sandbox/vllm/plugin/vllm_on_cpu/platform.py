"""Tells vLLM that the machine is a platform of its own, whose worker is ours."""

from typing import Any

import torch
from vllm.platforms.interface import Platform, PlatformEnum

STEP_TOKENS = 256  # a step holds up every stream, and a CPU gains nothing from a longer one


class AnyCpu(Platform):  # type: ignore[misc]
    _enum = PlatformEnum.OOT
    device_name = device_type = "cpu"
    dispatch_key = "CPU"
    dist_backend = "gloo"

    @property
    def supported_dtypes(self) -> list[torch.dtype]:
        """The first is the default. Without instructions for it, bfloat16 is the slower one."""
        return [torch.bfloat16, torch.float32] if torch.cpu._is_avx512_bf16_supported() else [torch.float32]

    @classmethod
    def get_device_name(cls, device_id: int = 0) -> str:
        return "cpu"

    @classmethod
    def import_kernels(cls) -> None:
        """The wheel's kernels are CUDA's."""

    @classmethod
    def is_pin_memory_available(cls) -> bool:
        return False

    @classmethod
    def update_block_size_for_backend(cls, config: Any) -> None:
        """There is no attention backend to ask."""

    @classmethod
    def check_and_update_config(cls, config: Any) -> None:
        config.parallel_config.worker_cls = "vllm_on_cpu.worker.Worker"
        scheduler = config.scheduler_config
        scheduler.async_scheduling = False
        if scheduler.enable_chunked_prefill:
            scheduler.max_num_batched_tokens = min(scheduler.max_num_batched_tokens, STEP_TOKENS)
            scheduler.max_num_seqs = min(scheduler.max_num_seqs, STEP_TOKENS)
        config.cache_config.block_size = config.cache_config.block_size or 16
