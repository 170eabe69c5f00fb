"""The TLS options of a database's URL, as different clients spell them. Where they disagree, the strictest holds."""

import os
import ssl
from collections.abc import Sequence
from enum import IntEnum
from pathlib import Path

from sitecanon.errors import suggest

Options = Sequence[tuple[str, str]]

_MYSQL_MODE_OPTIONS = ("ssl", "ssl_mode", "sslmode", "sslaccept")
_MYSQL_SWITCHES = ("ssl_disabled", "ssl_verify_cert", "ssl_verify_identity")
MYSQL_OPTIONS = (*_MYSQL_MODE_OPTIONS, *_MYSQL_SWITCHES, "ssl_ca", "ssl_cert", "ssl_key")
_LIBPQ_MODE_OPTIONS = ("ssl", "ssl-mode", "sslmode")

_BOOLEANS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)


class Mode(IntEnum):
    """libpq's values of `sslmode`, from the weakest to the strictest."""

    DISABLE = 0
    ALLOW = 1
    PREFER = 2
    REQUIRE = 3
    VERIFY_CA = 4
    VERIFY_FULL = 5


_MODES = {
    **{mode.name.lower(): mode for mode in Mode},
    **dict.fromkeys(("disabled", "false", "0"), Mode.DISABLE),
    "preferred": Mode.PREFER,
    **dict.fromkeys(("required", "no_verify", "accept_invalid_certs"), Mode.REQUIRE),
    # To node-postgres, pgJDBC and MariaDB's connectors, `ssl=true` verifies the certificate and the host's name.
    **dict.fromkeys(("verify_identity", "strict", "true", "1"), Mode.VERIFY_FULL),
}


def _named_modes(options: Options, names: Sequence[str]) -> list[Mode]:
    """Read the modes that the options called `names` ask for. Raises ValueError with the fix."""
    modes = []
    for name, value in options:
        if name in names:
            word = value.lower().replace("-", "_")
            if word not in _MODES:
                raise ValueError(f'the option "{name}" has an unknown value. {suggest(word, _MODES)}')
            modes.append(_MODES[word])
    return modes


def libpq_options(options: Options) -> dict[str, str]:
    """Give the options with a single `sslmode` in place of its other spellings. Raises ValueError with the fix."""
    kept = {name: value for name, value in options if name not in _LIBPQ_MODE_OPTIONS}
    modes = _named_modes(options, _LIBPQ_MODE_OPTIONS)
    if kept.get("sslrootcert"):
        # libpq itself would go on unverified if the file is missing, and by default in plain text if the check fails.
        modes.append(Mode.VERIFY_FULL if kept["sslrootcert"] == "system" else Mode.VERIFY_CA)
        modes += _named_modes(list(os.environ.items()), ["PGSSLMODE"])
    if not modes:
        return kept
    kept["sslmode"] = max(modes).name.lower().replace("_", "-")
    if Mode.VERIFY_FULL in _named_modes(options, ["ssl"]) and not _has_libpq_roots(kept):
        # The bundled libpq would look for "system" where it was built, so Python says where this machine keeps them.
        kept["sslrootcert"] = ssl.get_default_verify_paths().cafile or "system"
    return kept


def _has_libpq_roots(options: dict[str, str]) -> bool:
    # pathlib would raise for a user who has no home, as in a container.
    default_file = os.path.expanduser("~/.postgresql/root.crt")  # noqa: PTH111
    return "sslrootcert" in options or "PGSSLROOTCERT" in os.environ or Path(default_file).exists()


def mysql_mode(options: Options) -> Mode:
    """Find the strictest mode that an option asks for. Raises ValueError with the fix."""
    modes = _named_modes(options, _MYSQL_MODE_OPTIONS)
    switched_on = set()
    for name, value in options:
        if name not in _MYSQL_SWITCHES:
            continue
        if value.lower() not in _BOOLEANS:
            raise ValueError(f'the option "{name}" must be true or false.')
        if _BOOLEANS[value.lower()]:
            switched_on.add(name)
    values = dict(options)
    implied = {
        Mode.DISABLE: "ssl_disabled" in switched_on,
        Mode.REQUIRE: "ssl_ca" in values or "ssl_cert" in values,
        Mode.VERIFY_CA: "ssl_verify_cert" in switched_on or ("ssl_ca" in values and "ssl_verify_cert" not in values),
        Mode.VERIFY_FULL: "ssl_verify_identity" in switched_on,
    }
    modes += [mode for mode, is_implied in implied.items() if is_implied]
    return max(modes, default=Mode.PREFER)


def pymysql_arguments(options: Options) -> dict[str, object]:
    """Give PyMySQL a context, because the one that it makes from these options checks less than they ask."""
    mode = mysql_mode(options)
    if mode < Mode.REQUIRE:
        return {"ssl_disabled": mode is Mode.DISABLE}
    files = dict(options)
    context = ssl.create_default_context(cafile=files.get("ssl_ca"))
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # The certificates that MySQL makes for itself fail it.
    context.check_hostname = mode is Mode.VERIFY_FULL
    context.verify_mode = ssl.CERT_REQUIRED if mode >= Mode.VERIFY_CA else ssl.CERT_NONE
    if "ssl_cert" in files:
        context.load_cert_chain(files["ssl_cert"], files.get("ssl_key"))
    return {"ssl": context}
