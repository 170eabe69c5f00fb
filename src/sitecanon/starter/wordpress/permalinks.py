"""Path templates for WordPress's permalinks. They follow `get_permalink` and `WP_Rewrite`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import quote

from sitecanon.errors import RuleError

_DATE_TAGS = {"%year%": "%Y", "%monthnum%": "%m", "%day%": "%d", "%hour%": "%H", "%minute%": "%M", "%second%": "%S"}
_DATE_TAG = "|".join(_DATE_TAGS)
_DATE = rf"(?:{_DATE_TAG})(?:[-/_.]?(?:{_DATE_TAG}))*"


@dataclass(frozen=True)
class Permalinks:
    structure: str
    """Empty for plain permalinks."""
    base: str
    """What every path starts with."""

    @property
    def root(self) -> str:
        return "/index.php/" if self.structure.lstrip("/").startswith("index.php") else "/"

    @property
    def front(self) -> str:
        """The fixed start of a post's path, which archives share."""
        return literal(self.structure.partition("%")[0])

    def paths(self, pretty: str, query: str, redirects: bool = True) -> list[str]:
        """List a route's paths: its pretty path, if the site has those, and then its query path.

        `redirects` is false where WordPress does not lead from the query path to the pretty one.
        """
        query_path = f"{self.base}/?{query}"
        if not self.structure:
            return [query_path]
        end = "/" if self.structure.endswith("/") else ""
        pretty_path = self.base + pretty.rstrip("/") + end
        return [pretty_path, query_path] if redirects else [pretty_path]

    def archive_base(self, custom: str, default: str) -> str:
        """Give the start of the paths of categories or tags, from the base that the site has set, if any."""
        custom = literal(custom.strip("/"))
        if custom and self.root == "/":
            return f"/{custom}/"
        return f"{self.front}{custom or default}/"


def literal(text: str) -> str:
    """Escape the characters that mean something in a path template."""
    return re.sub(r"[{}?#]", lambda match: quote(match[0]), text)


def path_template(structure: str, tags: Mapping[str, str], setting: str) -> str:
    """Translate a permalink structure, in which `tags` and dates may stand. `setting` is its name, for messages."""

    def placeholder(match: re.Match[str]) -> str:
        if match["date"]:
            date_format = re.sub(_DATE_TAG, lambda tag: _DATE_TAGS[tag[0]], match[0])
            return f"{{published:{date_format}}}"
        if match[0] not in tags:
            raise RuleError(
                f"--wordpress: {setting} holds {match[0]}, which a plugin fills in."
                " Start from `sitecanon init --database URL --sitemap TARGET` instead."
            )
        return tags[match[0]]

    return re.sub(rf"(?P<date>{_DATE})|%[a-z_]{{3,}}%", placeholder, literal(structure))
