"""Which rewrites of a request's tools a parser and a version need. `pod/adapting/` makes them."""

from toolserving.api.spec import Adaptation
from toolserving.engine.contract import needs_marked_tools

#: Their calls are not JSON, so the parser finds each argument's type in the schema, and does not follow a `$ref`.
TYPED_BY_SCHEMA = frozenset(
    {"glm45", "glm47", "k2_horizon", "ling3", "mimo", "minimax_m2", "minimax_m3", "qwen3_coder", "qwen3_xml"}
    | {"seed_oss", "step3", "step3p5"}
)


def needed(version: str, parser: str, strict_level: str) -> list[Adaptation]:
    """The default of `toolCalling.adapt`. docs/adapting.md has the measurements that leave two of them off."""
    needs: dict[Adaptation, bool] = {
        "inlineRefs": parser in TYPED_BY_SCHEMA,
        "markStrict": strict_level == "parameter" and needs_marked_tools(version, parser),
        "flattenNamespaces": strict_level != "auto",
    }
    return [name for name, is_needed in needs.items() if is_needed]
