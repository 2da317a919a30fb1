"""Tools inside a `{"type": "namespace"}` of the Responses API, which is how Codex sends those of MCP servers.

vLLM shows each to the model as `namespace__name`, but leaves it out of the grammar. As a plain function of that name it
gives the same prompt, and is enforced.
"""

from typing import Any

Json = dict[str, Any]
#: The name that vLLM is given → the client's namespace and name.
Names = dict[str, tuple[str, str]]


def flatten(request: Json, lists: list[list[Json]]) -> Names:
    """Rewrites the request in place. `lists` are its lists of tools. A tool whose flat name is taken stays as it is."""
    taken = {tool.get("name") for tools in lists for tool in tools if tool.get("type") != "namespace"}
    names: Names = {}

    def is_flattened(namespace: str, tool: Json) -> bool:
        if tool.get("type") != "function" or (flat := _flat(namespace, tool["name"])) in taken:
            return False
        return names.setdefault(flat, (namespace, tool["name"])) == (namespace, tool["name"])

    def flattened(tool: Json) -> list[Json]:
        if tool.get("type") != "namespace":
            return [tool]
        plain: list[Json] = []
        others: list[Json] = []
        for member in tool["tools"]:
            (plain if is_flattened(tool["name"], member) else others).append(member)
        plain = [member | {"name": _flat(tool["name"], member["name"])} for member in plain]
        return [*plain, tool | {"tools": others}] if others else plain

    for tools in lists:
        tools[:] = [flat for tool in tools for flat in flattened(tool)]
    for mention in _mentions(request):
        if not mention.get("namespace") and mention.get("name") in taken:
            continue
        # A `tool_choice` may give the bare name. vLLM accepts that too.
        spaces = [mention["namespace"]] if mention.get("namespace") else [space for space, _ in names.values()]
        meant = {flat for space in spaces if (flat := _flat(space, mention.get("name", ""))) in names}
        if len(meant) == 1 and (mention.get("namespace") or mention["type"] == "function"):
            mention.pop("namespace", None)
            mention["name"] = meant.pop()
    return names


def restore(part: Json, names: Names) -> None:
    """Gives a call in a reply, or an event about its arguments, the client's name again."""
    if str(part.get("type")).endswith(("function_call", "function_call_arguments.done")) and part.get("name") in names:
        namespace, part["name"] = names[part["name"]]
        if part["type"] == "function_call":
            part["namespace"] = namespace


def _flat(namespace: str, name: str) -> str:
    return f"{namespace}__{name}"


def _mentions(request: Json) -> list[Json]:
    """Earlier calls, and the tools that `tool_choice` names."""
    items, choice = request.get("input"), request.get("tool_choice")
    found = [*(items if isinstance(items, list) else ()), choice]
    if isinstance(choice, dict):
        found += choice.get("tools") or ()
    return [item for item in found if isinstance(item, dict) and item.get("type") in ("function_call", "function")]
