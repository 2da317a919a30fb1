import pytest

from toolserving.engine.image import reference


@pytest.mark.parametrize(
    ("image", "parts"),
    [
        ("vllm", ("vllm", None, None)),
        ("vllm/vllm-openai:v0.31.0", ("vllm/vllm-openai", "v0.31.0", None)),
        ("r.example:5000/vllm", ("r.example:5000/vllm", None, None)),
        ("r.example:5000/vllm@sha256:ab", ("r.example:5000/vllm", None, "sha256:ab")),
        ("r.example:5000/vllm:v1@sha256:ab", ("r.example:5000/vllm", "v1", "sha256:ab")),
    ],
)
def test_a_port_or_a_digest_is_not_taken_for_a_tag(image, parts):
    assert reference(image) == parts
