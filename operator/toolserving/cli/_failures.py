"""How a call to the API server can fail. A command imports these without loading the Kubernetes client."""

import re

import click

from toolserving.cli import BadInput


class NotFound(BadInput):
    pass


class Unreachable(click.ClickException):
    """A failure that may pass by itself."""


class Denied(click.ClickException):
    """The API server's no, from its authorizer, its validation or its admission."""

    def __init__(self, status: int, cause: str) -> None:
        super().__init__(f"The API server answered {status}: {cause}")
        self.status, self.cause = status, cause

    @property
    def lacking(self) -> str | None:
        """The right that the user lacks, if that is the cause."""
        found = re.search(r'User ".*" cannot (\w+) resource "(.*?)".*?(?:namespace "(.*)"|cluster scope)', self.cause)
        return found and f"You may not {found[1]} {found[2]}" + (f" in {found[3]}." if found[3] else " in the cluster.")
