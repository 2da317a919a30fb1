"""`toolserving render`: what a resource leads to, with no cluster."""

import click

from toolserving.cli import BadInput, _resources, _yaml


@click.command("render")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--gate-image", metavar="IMAGE", help="The image of the gate Job. Default: toolserving:VERSION.")
def command(files: tuple[str, ...], gate_image: str | None) -> None:
    """Check ToolServing resources, and print the objects that they lead to.

    FILE is YAML or JSON, or - for standard input. ConfigMaps in the files are used where a resource names them.
    Tags and branches are not resolved. A bad spec exits with 2, naming the field.
    """
    from toolserving.api.resource import InvalidSpec, parse
    from toolserving.engine import defects
    from toolserving.rollout import validation
    from toolserving.rollout.observed import Site
    from toolserving.rollout.render import render
    from toolserving.rollout.revision import settings_for
    from toolserving.rollout.wording import one_line
    from toolserving.workloads.configs import MissingConfig
    from toolserving.workloads.jobs import default_gate_image

    given = _resources.read(files)
    site = Site(gate_image or default_gate_image())
    objects, problems = [], []
    for file, document in given.resources:
        where = f"{file}: {_resources.name_in(document)}"
        try:
            resource = parse(document)
            objects += render(resource, given.of_kind("ConfigMap"), site)
        except InvalidSpec as error:
            problems += [f"{where}: {problem}" for problem in error.problems]
        except MissingConfig as error:
            problems.append(f"{where}: {error}")
        else:
            for warning in validation.warnings(resource.spec):
                click.echo(one_line(f"Warning: {where}: {warning}"), err=True)
            for defect in defects.described(settings_for(resource.spec).known_defects):
                click.echo(one_line(f"Note: {where}: {defect}"), err=True)
    if problems:
        raise BadInput("\n".join(map(one_line, problems)))
    click.echo(_yaml.dump(objects), nl=False)
