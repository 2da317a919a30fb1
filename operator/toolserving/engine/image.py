"""What we know of vLLM's official CUDA image."""

#: The image holds vLLM's `examples/` folder, and so its chat templates.
EXAMPLES = "/vllm-workspace/examples"


def is_official(image: str) -> bool:
    """A mirror's copy counts."""
    return image.split("/")[-2:] == ["vllm", "vllm-openai"]
