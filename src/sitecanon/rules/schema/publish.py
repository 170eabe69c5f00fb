"""The `[publish]` and `[notify]` tables of the rule file."""

import re
from datetime import timedelta
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, SecretStr, field_validator

from sitecanon.rules.schema.table import TomlTable


def _check_web_url(value: str) -> str:
    parts = urlsplit(value)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or parts.query or parts.fragment:
        raise ValueError("must be an http:// or https:// address with no query, such as http://127.0.0.1:8080")
    if parts.username is not None:
        raise ValueError("must not hold a user name or password")
    return value


def _check_server_url_or_empty(value: str) -> str:
    if value and urlsplit(_check_web_url(value)).path.strip("/"):
        raise ValueError("must be a server's address with no path, such as http://127.0.0.1:8080")
    return value


_WebUrl = Annotated[str, AfterValidator(_check_web_url)]


class Publish(TomlTable):
    """How a release replaces the live one."""

    check_via: Annotated[str, AfterValidator(_check_server_url_or_empty)] = ""
    """The web server's address, such as `http://127.0.0.1:8080`. If it is not empty, a release stops unless that
    server serves every new file."""
    loss_percent: float = Field(30, ge=0, le=100)
    """Hold a release in which a section, in any one locale, loses more than this share of its URLs and at least
    `loss_urls` of them."""
    loss_urls: int = Field(20, ge=1)
    """The fewest lost URLs for which `loss_percent` holds a release."""
    emptied_urls: int = Field(5, ge=1)
    """Hold a release in which a section, in any one locale, loses three quarters of its URLs and at least this many.
    If `loss_percent` is 75 or more, it must lose them all."""
    peak_days: int = Field(14, ge=1, le=365)
    """The limits on losses also apply to a section's total loss since its largest size within this many days."""
    keep: int = Field(5, ge=1)
    """Releases kept for `rollback` and `diff`, the live one included. `[notify]` compares releases, so it keeps at
    least 2."""
    grace_hours: float = Field(48, ge=0, le=24 * 365)
    """How long a file stays served after the index stops naming it, for crawlers that hold the older index."""
    metrics: str = ""
    """A `.prom` file for Prometheus's text collector, rewritten after every build but a dry run. Empty means none."""

    @property
    def grace(self) -> timedelta:
        return timedelta(hours=self.grace_hours)


class Notify(TomlTable):
    """Search engines to tell about added, changed and removed URLs. None is contacted without its key or token."""

    first_release: bool | None = None
    """Whether every URL of a first release is sent. Default: to Baidu only, because IndexNow asks for changes alone."""
    indexnow_key: SecretStr = SecretStr("")
    """Turns IndexNow on: 8 to 128 letters, digits or hyphens. The site must serve the key as `/<key>.txt`."""
    indexnow_key_location: SecretStr = SecretStr("")
    """The key file's URL, where that is not `/<key>.txt`. Every host serves it at that path."""
    indexnow_endpoint: _WebUrl = "https://api.indexnow.org/indexnow"
    """Where IndexNow calls go."""
    baidu_token: SecretStr = SecretStr("")
    """Turns Baidu's push API on: the site's token from Baidu's search resource platform."""
    baidu_site: str = ""
    """The site as registered with Baidu, such as `www.example.com`. Only that host's URLs are then sent. Default: each
    origin."""
    baidu_endpoint: _WebUrl = "http://data.zz.baidu.com/urls"
    """Where Baidu calls go."""

    @property
    def has_engine(self) -> bool:
        """Whether any search engine is set up."""
        return bool(self.indexnow_key or self.baidu_token)

    @field_validator("indexnow_key")
    @classmethod
    def _key_is_valid(cls, key: SecretStr) -> SecretStr:
        if key and not re.fullmatch(r"[A-Za-z0-9-]{8,128}", key.get_secret_value()):
            raise ValueError("must be 8 to 128 letters, digits or hyphens")
        return key
