"""The two formats. Each masks last, so that tracebacks and other packages' lines are covered."""

import logging
import logging.config
from collections.abc import Sequence
from typing import Any

from pythonjsonlogger.json import JsonFormatter

from registry.logs.masking import masked

# Django attaches the whole request, and Celery a task's arguments and a second traceback.
_LEFT_OUT = ("request", "data")


class TextLines(logging.Formatter):
    def __init__(self, secrets: Sequence[str]) -> None:
        super().__init__("{asctime} {levelname} {name}: {message}", style="{")
        self._secrets = secrets

    def format(self, record: logging.LogRecord) -> str:
        return masked(super().format(record), self._secrets)


class JsonLines(JsonFormatter):
    def __init__(self, secrets: Sequence[str]) -> None:
        super().__init__(
            ["levelname", "name", "process", "message"],
            rename_fields={"levelname": "level", "name": "logger", "exc_info": "traceback"},
            timestamp="time",
        )
        self._secrets = secrets

    def process_log_record(self, log_data: dict[str, Any]) -> dict[str, Any]:
        return {
            name: value if isinstance(value, int | float) else masked(str(value), self._secrets)
            for name, value in log_data.items()
            if name not in _LEFT_OUT and value is not None
        }


def configuration(log_format: str, secrets: Sequence[str]) -> dict[str, Any]:
    structured = log_format == "json"
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"lines": {"()": JsonLines if structured else TextLines, "secrets": secrets}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "lines"}},
        "root": {"handlers": ["stderr"], "level": "WARNING"},
        "loggers": {
            "django": {"handlers": [], "level": "ERROR"},
            "gunicorn.error": {"handlers": [], "level": "WARNING", "propagate": True},
            "gunicorn.access": {"handlers": [], "level": "WARNING", "propagate": False},
            "registry.requests": {"level": "INFO" if structured else "WARNING"},
        },
    }


def configure(chosen: dict[str, Any]) -> None:
    logging.config.dictConfig(chosen)
    logging.captureWarnings(True)
