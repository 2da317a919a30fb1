"""Which rewrites of a request's tools a parser and a version need. `pod/adapting/` makes them."""

from toolserving.api.spec import Adaptation
from toolserving.engine import defects
from toolserving.engine.contract import OWN_GRAMMAR, needs_marked_tools


def needed(version: str, parser: str, strict_level: str, preset: str | None = None) -> list[Adaptation]:
    """The default of `toolCalling.adapt`. docs/adapting.md has the measurements behind the choice."""
    cures = {defect.adaptation for defect in defects.affecting(version, parser, preset).values()}
    needs: dict[Adaptation, bool] = {
        "inlineRefs": "inlineRefs" in cures,
        "markStrict": strict_level == "parameter" and needs_marked_tools(version, parser),
        "flattenNamespaces": strict_level != "auto",
        "freeText": strict_level == "parameter" and parser != OWN_GRAMMAR,
        "emptyArguments": "emptyArguments" in cures,
    }
    return [name for name, is_needed in needs.items() if is_needed]
