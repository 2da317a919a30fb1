"""The operator's log: one line a record, as JSON or as text."""

import json
import logging
from datetime import UTC, datetime

SUBJECT = ("namespace", "resource")


def configure(form: str, level: str) -> None:
    """`form` is `json` or `text`."""
    handler = logging.StreamHandler()
    handler.setFormatter({"json": _Json, "text": _Text}[form]())
    threshold = logging.getLevelNamesMapping()[level.upper()]
    # Libraries only ever warn: below that level, HTTP clients log URLs and bodies, which may hold secrets.
    logging.basicConfig(handlers=[handler], level=max(threshold, logging.WARNING), force=True)
    logging.getLogger("toolserving").setLevel(threshold)
    logging.captureWarnings(True)


def about(namespace: str, name: str) -> dict[str, str]:
    """The `extra` of a record that concerns this ToolServing."""
    return {"namespace": namespace, "resource": name}


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": _time(record),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **_subject(record),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line)


class _Text(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        subject = "/".join(_subject(record).values()) or record.name
        lines = [f"{_time(record)} {record.levelname:<7} {subject}: {record.getMessage()}"]
        if record.exc_info:
            lines += [f"    {line}" for line in self.formatException(record.exc_info).split("\n")]
        return "\n".join(map(_printable, lines))


def _time(record: logging.LogRecord) -> str:
    return datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _subject(record: logging.LogRecord) -> dict[str, str]:
    return {key: str(value) for key in SUBJECT if (value := getattr(record, key, None))}


def _printable(text: str) -> str:
    """Messages quote models and pods, which must not forge a line or steer a terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)
