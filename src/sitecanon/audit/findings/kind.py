"""What is defined for each code."""

from dataclasses import dataclass
from typing import Literal

Severity = Literal["error", "warning"]
"""An error stops a search engine from using a URL or a link as intended. Anything it merely dislikes is a warning."""


@dataclass(frozen=True)
class FindingKind:
    code: str
    severity: Severity
    message: str
    """`{}` takes the detail of one finding."""
    why: str
    fix: str


def error(code: str, message: str, why: str, fix: str) -> FindingKind:
    return FindingKind(code, "error", message, why, fix)


def warning(code: str, message: str, why: str, fix: str) -> FindingKind:
    return FindingKind(code, "warning", message, why, fix)
