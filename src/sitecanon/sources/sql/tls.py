"""MySQL's TLS options, in the spellings of its own client, PyMySQL and Prisma."""

import ssl
from collections.abc import Mapping
from enum import IntEnum

from sitecanon.errors import suggest

_SWITCHES = ("ssl_disabled", "ssl_verify_cert", "ssl_verify_identity")
_TRUTHS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)
OPTIONS = ("ssl", "ssl_mode", "sslmode", "sslaccept", "ssl_ca", "ssl_cert", "ssl_key", *_SWITCHES)


class Mode(IntEnum):
    """The values of the MySQL client's `--ssl-mode`."""

    DISABLED = 0
    PREFERRED = 1
    REQUIRED = 2
    VERIFY_CA = 3
    VERIFY_IDENTITY = 4


_MODES = {
    **{mode.name.lower(): mode for mode in Mode},
    "disable": Mode.DISABLED,
    "false": Mode.DISABLED,
    "prefer": Mode.PREFERRED,
    **dict.fromkeys(("require", "true", "accept_invalid_certs"), Mode.REQUIRED),
    **dict.fromkeys(("verify_full", "strict"), Mode.VERIFY_IDENTITY),
}


def mode_of(options: Mapping[str, str]) -> Mode:
    """The strictest mode that an option asks for. Raises ValueError with the fix."""
    asked = []
    for name in options.keys() & {"ssl", "ssl_mode", "sslmode", "sslaccept"}:
        if (word := options[name].lower().replace("-", "_")) not in _MODES:
            raise ValueError(f'the option "{name}" has an unknown value. {suggest(word, Mode.__members__)}')
        asked.append(_MODES[word])
    switches = {name: _TRUTHS.get(options[name].lower()) for name in _SWITCHES if name in options}
    for name in (name for name, value in switches.items() if value is None):
        raise ValueError(f'the option "{name}" must be true or false.')
    if switches.get("ssl_disabled") or asked == [Mode.DISABLED]:
        return Mode.DISABLED
    implied = {
        Mode.REQUIRED: "ssl_ca" in options or "ssl_cert" in options,
        Mode.VERIFY_CA: switches.get("ssl_verify_cert", "ssl_ca" in options),
        Mode.VERIFY_IDENTITY: switches.get("ssl_verify_identity"),
    }
    return max([Mode.PREFERRED, *asked, *(mode for mode, holds in implied.items() if holds)])


def connect_arguments(options: Mapping[str, str]) -> dict[str, object]:
    """PyMySQL is given a context, because the one that it makes from these options checks less than they ask."""
    if (mode := mode_of(options)) < Mode.REQUIRED:
        return {"ssl_disabled": mode is Mode.DISABLED}
    context = ssl.create_default_context(cafile=options.get("ssl_ca"))
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # The certificates that MySQL makes for itself fail it.
    context.check_hostname = mode is Mode.VERIFY_IDENTITY
    context.verify_mode = ssl.CERT_REQUIRED if mode >= Mode.VERIFY_CA else ssl.CERT_NONE
    if "ssl_cert" in options:
        context.load_cert_chain(options["ssl_cert"], options.get("ssl_key"))
    return {"ssl": context}
