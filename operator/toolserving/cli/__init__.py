"""The `toolserving` command. Each module here whose name has no leading underscore is one subcommand."""

import importlib
import pkgutil

import click
from click.shell_completion import CompletionItem

# The summaries stand here so that the help and completion import no command.
SECTIONS = {
    "Test a server": {
        "bench": "Check the tool calls of an OpenAI-compatible server.",
        "gate": "Judge a new server against the serving one, as the operator does.",
        "compare": "Set runs side by side, and test each against the first.",
        "probe": "Find the level at which a server constrains tool calls.",
        "lint": "Name the keywords of tool schemas that vLLM does not enforce.",
        "suite": "Make a suite from your own logs or tools, check it, and pack it.",
        "report": "Show the failing cases of a results file or a stored gate.",
    },
    "Write a resource": {
        "import": "Turn a vLLM Deployment into a ToolServing.",
        "render": "Check a ToolServing, and print the objects that it makes.",
        "doctor": "Check that this cluster can run a ToolServing, before it is applied.",
        "diff": "Show what an edit would do, or how two revisions differ.",
        "pin": "Print the serving version, digest and commit as a patch.",
        "export": "Print the serving revision as plain objects that need no operator.",
    },
    "Follow a rollout": {
        "status": "Show what is serving, what is on trial, and why.",
        "top": "Show the calls and faults of real traffic, by revision, pod and tool.",
        "history": "List verdicts, promotions and rollbacks.",
        "upgrades": "Show which vLLM releases are available, tried and next.",
    },
    "Steer a rollout": {
        "promote": "Approve a candidate that passed, or force one past the gate.",
        "abort": "Stop the candidate, and keep the stable revision.",
        "retry": "Give a rejected revision another turn.",
        "rollback": "Restore a revision that served before.",
        "verify": "Run the gate on the serving revision now.",
        "refresh": "Resolve the image's tag and the model's branch again.",
    },
    "Run the operator": {
        "manifests": "Print the objects that install the operator.",
        "operator": "Run the operator.",
    },
}
_KUBECTL_OPTIONS = ("-n", "--namespace", "--context", "--kubeconfig")


class BadInput(click.ClickException):
    """The user's file, flag or resource is at fault."""

    exit_code = 2


class Commands(click.Group):
    """Imports a subcommand only when it is asked for, so that `bench` never loads the Kubernetes client."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        # A trailing underscore lets a module carry a keyword's name, as `import_` does.
        return sorted(found.name.rstrip("_") for found in pkgutil.iter_modules(__path__) if found.name[0] != "_")

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for found in pkgutil.iter_modules(__path__):
            if found.name.rstrip("_") == cmd_name and found.name[0] != "_":
                command: click.Command = importlib.import_module(f"{__name__}.{found.name}").command
                return command
        return None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """As with kubectl, `-n models status` means `status -n models`."""
        at = 0
        while at < len(args) and args[at].startswith(_KUBECTL_OPTIONS):
            at += 2 if args[at] in _KUBECTL_OPTIONS else 1
        if at > len(args) and ctx.resilient_parsing:
            # The last option's value is being completed, and only a subcommand knows how.
            return super().parse_args(ctx, ["status", *args])
        return super().parse_args(ctx, args[at : at + 1] + args[:at] + args[at + 1 :] if at < len(args) else [])

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, summaries in self._sections(ctx).items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(10), summary) for name, summary in summaries.items()])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        listed = (item for summaries in self._sections(ctx).values() for item in summaries.items())
        commands = [CompletionItem(name, help=summary) for name, summary in listed if name.startswith(incomplete)]
        return commands + click.Command.shell_complete(self, ctx, incomplete)

    def _sections(self, ctx: click.Context) -> dict[str, dict[str, str]]:
        present = self.list_commands(ctx)
        sections = {
            title: {name: listed[name] for name in listed if name in present} for title, listed in SECTIONS.items()
        }
        for name in present:
            if not any(name in listed for listed in SECTIONS.values()) and (command := self.get_command(ctx, name)):
                sections.setdefault("Other commands", {})[name] = command.get_short_help_str(80)
        return sections


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="toolserving", prog_name="toolserving", message="%(prog)s %(version)s")
def main() -> None:
    """Serve models on vLLM with tool calls that are proved to work."""
