import asyncio
import base64
import gzip
import time
from email.utils import formatdate

import brotli
import pytest

from sitecanon.errors import RuleError
from sitecanon.net import Client, NetError, TooLarge, without_secrets
from tests.net.serving import serving
from tests.servers import free_port


def fine(request):
    return 200, {}, "fine"


def fetch(url, redirects=0, **options):
    with Client([url], **options) as client:
        return client.fetch(url, redirects=redirects)


def test_escapes_and_headers_are_sent_unchanged():
    with serving(fine) as server:
        assert fetch(f"{server.url}/%e4%b8%ad%2F%7E/ü?a=%2f#top", headers={"x-key": "k"}).body == b"fine"
    assert server.requests[0].path == "/%e4%b8%ad%2F%7E/%C3%BC?a=%2f"
    assert server.requests[0].headers["X-Key"] == "k"


def test_a_password_in_the_url_becomes_basic_authentication():
    with serving(fine) as server:
        fetch(server.url.replace("//", "//ann:p%40ss@"))
    assert server.requests[0].headers["Authorization"] == "Basic " + base64.b64encode(b"ann:p@ss").decode()


def test_post_inside_a_running_event_loop():
    async def application(url):
        with Client([url]) as client:
            return client.fetch(url, body=b"urls", headers={"Content-Type": "text/plain"})

    with serving(lambda request: (202, {}, request.body + request.headers["Content-Type"].encode())) as server:
        response = asyncio.run(application(server.url))
    assert (response.status, response.body) == (202, b"urlstext/plain")


def test_via_keeps_the_real_host_and_scheme():
    with serving(lambda request: (301, {"Location": "/b"}, "")) as server, Client(via=server.url) as client:
        assert client.fetch("https://www.example.com/a?b=1").redirect == "https://www.example.com/b"
    (request,) = server.requests
    assert request.path == "/a?b=1"
    assert (request.headers["Host"], request.headers["X-Forwarded-Proto"]) == ("www.example.com", "https")


def test_a_host_that_was_not_named_is_never_asked():
    with serving(fine) as other, serving(lambda request: (302, {"Location": other.url}, "")) as named:
        assert fetch(named.url, redirects=5).status == 302
        with Client([named.url]) as client, pytest.raises(NetError, match="not a host that you named"):
            client.fetch(other.url)
        assert other.requests == []
        with Client([named.url, other.url]) as client:
            assert client.fetch(named.url, redirects=1).body == b"fine"


@pytest.mark.parametrize("header", [lambda: "1", lambda: formatdate(time.time() + 2, usegmt=True)])
def test_retry_after_is_waited_for(header):
    times = []

    def busy_once(request):
        times.append(time.monotonic())
        return (429, {"Retry-After": header()}, "") if len(times) == 1 else fine(request)

    with serving(busy_once) as server:
        assert fetch(server.url).status == 200
    assert times[1] - times[0] >= 0.95


@pytest.mark.parametrize(("status", "headers", "tries"), [(503, {}, 3), (404, {}, 1), (429, {"Retry-After": 3600}, 1)])
def test_the_last_answer_is_returned(status, headers, tries):
    with serving(lambda request: (status, headers, "")) as server:
        assert fetch(server.url).status == status
    assert len(server.requests) == tries


def test_the_cap_holds_after_decompression():
    bomb = 200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(10**7))
    with serving(lambda request: bomb) as server, pytest.raises(TooLarge):
        fetch(server.url, max_bytes=10**5)


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (lambda request: (200, {"Content-Length": 99}, "half"), "cut short"),
        (lambda request: time.sleep(0.6) or fine(request), "within 0.2 s"),
    ],
)
def test_half_an_answer_is_an_error(answer, reason):
    with serving(answer) as server, pytest.raises(NetError, match=reason):
        fetch(server.url, timeout=0.2, attempts=1)


def test_errors_and_logs_hold_no_secret(caplog):
    with pytest.raises(NetError, match="could not connect") as caught:
        fetch(f"http://ann:secret@127.0.0.1:{free_port()}/api?token=secret", attempts=2, headers={"X-Key": "secret"})
    assert "secret" not in f"{caught.value!r} {caught.value.__cause__!r} {[vars(r) for r in caplog.records]}"
    assert without_secrets("https://ann:se?c@ret@example.com/a?b") == "https://example.com/a"
    with pytest.raises(RuleError) as refused:
        Client(headers={"X-Key": "secret\r\nX-Other: 1"})
    assert "secret" not in str(refused.value)


def test_concurrency_and_rate_are_bounded():
    open_now, most = [], []

    def slow(request):
        open_now.append(request)
        most.append(len(open_now))
        time.sleep(0.05)
        open_now.pop()
        return fine(request)

    statuses = {}
    with serving(slow) as server, Client([server.url], concurrency=2) as client:
        client.fetch_each([(server.url, n) for n in range(8)], lambda n, answer: statuses.update({n: answer.status}))
    assert (max(most), statuses) == (2, dict.fromkeys(range(8), 200))
    with serving(fine) as server, Client([server.url], rate=20) as client:
        start = time.monotonic()
        client.fetch_each([(server.url, n) for n in range(7)], lambda n, answer: None)
        assert time.monotonic() - start >= 0.3


def test_link_headers_with_quoted_commas():
    header = '</a,b>; title="x, <y>; rel=next"; rel=prev, <?page=2>; REL="last next"'
    with serving(lambda request: (200, {"Link": header}, "")) as server:
        assert fetch(f"{server.url}/api").links("next") == [(f"{server.url}/api?page=2", {"rel": "last next"})]


def test_https_to_a_server_without_tls():
    with serving(fine) as server, pytest.raises(NetError, match="TLS handshake"):
        fetch(server.url.replace("http:", "https:"), attempts=1)


def test_a_brotli_body_and_a_header_of_75_kb_are_read():
    answer = 200, {"Content-Encoding": "br", "Link": "x" * 75_000}, brotli.compress(b"fine")
    with serving(lambda request: answer) as server:
        response = fetch(server.url)
    assert (response.body, len(response.headers["Link"])) == (b"fine", 75_000)


@pytest.mark.parametrize(
    ("headers", "cause"),
    [
        ({"Link": "x" * 300_000}, "a header of the answer is longer than 256 KiB"),
        ({f"X-{n}": "x" for n in range(1100)}, "over 1,000 headers"),
        ({"Content-Encoding": "br"}, "Content-Encoding"),
        ({"Content-Encoding": "zstd"}, "Content-Encoding"),
    ],
    ids=["long", "many", "not Brotli", "not Zstandard"],
)
def test_an_answer_that_cannot_be_read_names_the_cause(headers, cause):
    with serving(lambda request: (200, headers, "plain text " * 9)) as server, pytest.raises(NetError, match=cause):
        fetch(server.url, attempts=1)


def test_a_redirect_to_the_name_of_a_server_that_was_asked_by_it_stands_for_the_sites():
    with serving(lambda request: (301, {"Location": f"https://{request.headers['Host']}/b?c"}, "")) as server:
        response = fetch("https://www.example.com/a", via=server.url, via_host="own")
    assert response.redirect == "https://www.example.com/b?c"
    assert server.requests[0].headers["X-Forwarded-Host"] == "www.example.com"
