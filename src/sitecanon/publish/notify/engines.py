"""The search engines' submission protocols."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode, urlsplit

from sitecanon.net import Client, Response, usual_retry_delay
from sitecanon.rules.schema.publish import Notify
from sitecanon.urls.origin import host_of

_BAIDU_BATCH = 2_000
_QUOTA_USED = "Baidu's quota for today is used up."

_UNCONFIRMED = "IndexNow answered 202: it has not yet confirmed the key. Check that the site serves the key file."

_INDEXNOW_REFUSALS = {
    400: "it could not read the request",
    403: "the key was not accepted. Check that the site serves the key file. A new key may take hours to be confirmed",
    422: "the URLs are not on the key's host, or the key is malformed",
    429: "too many requests",
}


@dataclass(frozen=True)
class Reply:
    """What an engine made of one batch of URLs."""

    taken: bool
    """Whether the batch is done with."""
    fault: str | None = None
    room: int | None = None
    """How many URLs the engine may still take, where it says or hints."""
    rejected: frozenset[str] = frozenset()
    """URLs of a taken batch that it refused by name."""
    warning: str | None = None


@dataclass(frozen=True)
class Engine:
    """A search engine that is set up, and how URLs are sent to it."""

    name: str
    endpoint: str
    batch: int
    """The most URLs in one request."""
    takes_removed: bool
    """Whether it is told of URLs that left the sitemap."""
    takes_first_release: bool
    """Whether it is sent every URL when there is no earlier release to compare with."""
    send: Callable[[Client, Notify, str, list[str]], Reply]
    site: str = ""
    """The one site that it is told of, or empty for all."""

    def origins(self, site_origins: Sequence[str]) -> Sequence[str]:
        """Choose the origins to tell it of. If its `site` matches none of them, that is the main one."""
        if not self.site:
            return site_origins
        matching = [origin for origin in site_origins if host_of(origin) == host_of(self.site)]
        return matching or site_origins[:1]


def configured(settings: Notify) -> list[Engine]:
    """List the engines for which `[notify]` has a key or a token."""
    engines = []
    if settings.indexnow_key:
        indexnow = Engine(
            "indexnow",
            settings.indexnow_endpoint,
            batch=10_000,
            takes_removed=True,
            # indexnow.org/faq asks only for the URLs that have changed since a site began to use it.
            takes_first_release=settings.first_release is True,
            send=_send_indexnow,
        )
        engines.append(indexnow)
    if settings.baidu_token:
        baidu = Engine(
            "baidu",
            settings.baidu_endpoint,
            batch=_BAIDU_BATCH,
            takes_removed=False,
            takes_first_release=settings.first_release is not False,
            send=_send_baidu,
            site=settings.baidu_site,
        )
        engines.append(baidu)
    return engines


def retry_delay(response: Response) -> float | None:
    """Retry a 429 only if the engine says when. IndexNow takes too many requests for spam."""
    return response.retry_after if response.status == 429 else usual_retry_delay(response)


def _send_indexnow(client: Client, settings: Notify, origin: str, urls: list[str]) -> Reply:
    """Post one origin's URLs to IndexNow. Nothing is sent if one lies outside the key file's folder."""
    message = {"host": urlsplit(origin).netloc, "key": settings.indexnow_key.get_secret_value(), "urlList": urls}
    key_location = settings.indexnow_key_location.get_secret_value()
    if key_location:
        key_url = origin + urlsplit(key_location).path
        message["keyLocation"] = key_url
        folder = key_url.rpartition("/")[0] + "/"
        outside = next((url for url in urls if not url.startswith(folder)), None)
        if outside:
            fix = "Serve the key file from the root, and change notify.indexnow_key_location."
            return Reply(False, f"An IndexNow key under {folder} covers only that folder, and not {outside}. {fix}")
    headers = {"Content-Type": "application/json; charset=utf-8"}
    status = client.fetch(settings.indexnow_endpoint, body=json.dumps(message).encode(), headers=headers).status
    if status in (200, 202):
        return Reply(True, warning=_UNCONFIRMED if status == 202 else None)
    return Reply(False, f"IndexNow answered {status}: {_INDEXNOW_REFUSALS.get(status, 'an unexpected status')}.")


def _send_baidu(client: Client, settings: Notify, origin: str, urls: list[str]) -> Reply:
    """Post one origin's URLs to Baidu, and report what it took and how much quota is left."""
    site = settings.baidu_site or origin
    token = settings.baidu_token.get_secret_value()
    query = urlencode({"site": site, "token": token}, safe=":/")  # Baidu's own examples leave the site's URL unescaped.
    body = "\n".join(urls).encode()
    response = client.fetch(f"{settings.baidu_endpoint}?{query}", body=body, headers={"Content-Type": "text/plain"})
    if response.status == 400 and b"over quota" in response.body:
        # A batch larger than what is left can be refused whole. The response to a single URL says what is left.
        return Reply(False, _QUOTA_USED, room=1 if len(urls) > 1 else 0)
    if response.status != 200:
        fixes = {
            400: f'If "{site}" is not the site as it is registered, set notify.baidu_site.',
            401: "Check the token.",
        }
        message = _baidu_message(response.body).replace(token, "***")[:200]
        fix = fixes.get(response.status, "")
        return Reply(False, f"Baidu answered {response.status}: {message!r}. {fix}".strip())
    return _baidu_reply(response.body, urls)


def _baidu_reply(body: bytes, urls: list[str]) -> Reply:
    """Read from the body of a 200 response which of `urls` Baidu took, and how much of its quota is left."""
    try:
        fields: dict[str, Any] = json.loads(body)
        success = int(fields["success"])
        remain = int(fields["remain"])
        other_site = fields.get("not_same_site") or ()
        invalid = fields.get("not_valid") or ()
        rejected = frozenset(urls) & {*other_site, *invalid}
    except (ValueError, KeyError, TypeError):
        return Reply(False, "Baidu's answer could not be read.")
    if success + len(rejected) < len(urls):
        return Reply(False, f"Baidu accepted {success:,} of {len(urls):,} URLs, and did not say which.")
    if remain <= 0:
        return Reply(True, _QUOTA_USED, room=0, rejected=rejected)
    # Baidu has at times sent a fixed `remain` of 1, so it does not shrink a full batch that was taken.
    room = None if len(urls) == _BAIDU_BATCH else remain
    return Reply(True, room=room, rejected=rejected)


def _baidu_message(body: bytes) -> str:
    try:
        return str(json.loads(body)["message"])
    except (ValueError, KeyError, TypeError):
        return "no message"
