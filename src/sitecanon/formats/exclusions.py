"""The patterns of `--exclude`, which are paths in the syntax of robots.txt."""

import re
from collections.abc import Sequence

from sitecanon.errors import RuleError
from sitecanon.formats.robots import AgentRules, RobotsTxt, path_and_query


def read_exclusions(patterns: Sequence[str]) -> AgentRules:
    """Make rules that forbid what the patterns match. Raises RuleError for one that could match no URL."""
    lines = ["User-agent: *"]
    for pattern in patterns:
        if not re.fullmatch(r"[/*][^#\x00-\x1f]*", pattern):
            example = path_and_query(pattern) if "://" in pattern else "/search/"
            raise RuleError(
                f'--exclude takes a path as robots.txt writes it, and not "{pattern}".'
                f" Start it with / or *, as in {example} or /*.pdf$."
            )
        lines.append(f"Disallow: {pattern.replace(' ', '%20')}")
    return RobotsTxt("\n".join(lines).encode(errors="surrogateescape")).rules_for()
