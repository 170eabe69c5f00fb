"""Filling in a rule file's template, and putting the files in place without overwriting any."""

import json
import os
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from sitecanon.errors import RuleError
from sitecanon.urls.origin import clean_origin, path_of

RULE_FILE = "site.toml"
BUILD_COMMAND = f"sitecanon build {RULE_FILE}"
SAMPLE_ORIGIN = "https://www.example.com"


@dataclass(frozen=True)
class Starter:
    files: Mapping[str, bytes]
    notes: Sequence[str] = ()
    """What the user has to know or do before a build."""
    summary: Sequence[str] = ()
    """Lines that say what was found."""
    details: Mapping[str, object] = field(default_factory=dict)
    """The same, for JSON."""
    next_step: str = BUILD_COMMAND

    def write(self, folder: Path) -> None:
        """Write all of the files into `folder`, or none of them."""
        for name in self.files:
            refuse_existing(folder / name)
        written: list[Path] = []
        try:
            for name, content in self.files.items():
                with (folder / name).open("xb") as file:
                    written.append(folder / name)
                    file.write(content)
        except OSError as error:
            for path in written:
                path.unlink()
            raise RuleError(f"{name}: {error.strerror}. Run `sitecanon init` in a folder that you can write.") from None


def refuse_existing(file: Path) -> None:
    if os.path.lexists(file):
        fix = "Move it away, or run `sitecanon init` in another folder."
        raise RuleError(f"{file.name} exists already, so nothing was written. {fix}")


def rule_file(template: str, origin: str | None, notes: Sequence[str] = (), **values: object) -> Starter:
    return Starter({RULE_FILE: rule_text(template, origin, **values).encode()}, notes)


def rule_text(template: str, origin: str | None, **values: object) -> str:
    """Fill in a rule file's template for the site at `origin`."""
    fix = f"Give the site's public address, as in --origin {SAMPLE_ORIGIN}."
    if not origin:
        raise RuleError(f"The database does not hold a public address for the site, and none is guessed. {fix}")
    base_path = path_of(origin)
    try:
        origin = clean_origin(origin)
    except ValueError as error:
        raise RuleError(f"--origin: {error}. {fix}") from None
    return _environment().get_template(template).render(origin=origin, base_path=base_path, **values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("sitecanon.starter"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"toml": _toml, "comment": _comment, "prefix_lines": _prefix_lines}
    return environment


def _comment(text: str) -> str:
    printable = "".join(character if character.isprintable() else " " for character in text)
    return _prefix_lines(textwrap.fill(printable, width=118), "# ")


def _prefix_lines(text: str, prefix: str) -> str:
    return "".join(prefix + line if line.strip() else prefix.strip() + line for line in text.splitlines(keepends=True))


def _toml(value: object) -> str:
    """Write a value as TOML, whose strings and arrays include JSON's.

    `$${` keeps a name from being read as a variable.
    """
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{key} = {_toml(member)}" for key, member in value.items()) + " }"
    if isinstance(value, str) and "\n" in value and all(map(str.isprintable, value.split("\n"))):
        escaped = value.replace("\\", "\\\\").replace('"""', '""\\"').replace("${", "$${")
        return f'"""\n{escaped}\n"""'
    fits_single_quotes = isinstance(value, str) and '"' in value and "'" not in value and value.isprintable()
    text = f"'{value}'" if fits_single_quotes else json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
    return text.replace("${", "$${")
