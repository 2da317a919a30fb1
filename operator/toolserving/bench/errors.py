"""The two ways in which a run ends without a judgement of the server."""


class InputError(Exception):
    """The user's file, flag, key or model name is at fault. The message names which, and where."""


class Halted(Exception):
    """The run could not go on: a signal came, nothing moved, or the server went away."""


class Absent(Halted):
    """The server never answered, though it was waited for."""
