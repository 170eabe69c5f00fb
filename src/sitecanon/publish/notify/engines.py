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
    name: str
    endpoint: str
    batch: int
    takes_removed: bool
    takes_first_release: bool
    send: Callable[[Client, Notify, str, list[str]], Reply]
    site: str = ""
    """Set where it is told of one site only."""

    def origins(self, every: Sequence[str]) -> Sequence[str]:
        named = [origin for origin in every if host_of(origin) == host_of(self.site)]
        return (named or every[:1]) if self.site else every


def configured(settings: Notify) -> list[Engine]:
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
    message = {"host": urlsplit(origin).netloc, "key": settings.indexnow_key.get_secret_value(), "urlList": urls}
    if location := settings.indexnow_key_location.get_secret_value():
        message["keyLocation"] = key_url = origin + urlsplit(location).path
        folder = key_url.rpartition("/")[0] + "/"
        if outside := next((url for url in urls if not url.startswith(folder)), None):
            fix = "Serve the key file from the root, and change notify.indexnow_key_location."
            return Reply(False, f"An IndexNow key under {folder} covers only that folder, and not {outside}. {fix}")
    headers = {"Content-Type": "application/json; charset=utf-8"}
    status = client.fetch(settings.indexnow_endpoint, body=json.dumps(message).encode(), headers=headers).status
    if status in (200, 202):
        return Reply(True, warning=_UNCONFIRMED if status == 202 else None)
    return Reply(False, f"IndexNow answered {status}: {_INDEXNOW_REFUSALS.get(status, 'an unexpected status')}.")


def _send_baidu(client: Client, settings: Notify, origin: str, urls: list[str]) -> Reply:
    # Baidu's own examples leave the site's address unescaped.
    site, token = settings.baidu_site or origin, settings.baidu_token.get_secret_value()
    query = urlencode({"site": site, "token": token}, safe=":/")
    body, headers = "\n".join(urls).encode(), {"Content-Type": "text/plain"}
    answer = client.fetch(f"{settings.baidu_endpoint}?{query}", body=body, headers=headers)
    if answer.status == 400 and b"over quota" in answer.body:
        # A batch larger than what is left can be refused whole. The answer to a single URL says what is left.
        return Reply(False, _QUOTA_USED, room=1 if len(urls) > 1 else 0)
    if answer.status != 200:
        causes = {
            400: f'If "{site}" is not the site as it is registered, set notify.baidu_site.',
            401: "Check the token.",
        }
        said = _baidu_message(answer.body).replace(token, "***")[:200]
        return Reply(False, f"Baidu answered {answer.status}: {said!r}. {causes.get(answer.status, '')}".strip())
    try:
        fields: dict[str, Any] = json.loads(answer.body)
        success, remain = int(fields["success"]), int(fields["remain"])
        rejected = frozenset(urls) & {*(fields.get("not_same_site") or ()), *(fields.get("not_valid") or ())}
    except (ValueError, KeyError, TypeError):
        return Reply(False, "Baidu's answer could not be read.")
    if success + len(rejected) < len(urls):
        return Reply(False, f"Baidu accepted {success:,} of {len(urls):,} URLs, and did not say which.")
    if remain <= 0:
        return Reply(True, _QUOTA_USED, 0, rejected)
    # Baidu has at times sent a fixed `remain` of 1, so it does not shrink a full batch that was taken.
    return Reply(True, None, None if len(urls) == _BAIDU_BATCH else remain, rejected)


def _baidu_message(body: bytes) -> str:
    try:
        return str(json.loads(body)["message"])
    except (ValueError, KeyError, TypeError):
        return "no message"
