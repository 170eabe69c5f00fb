"""Where a user's headers and passwords go, with real TLS servers."""

import subprocess
from base64 import b64encode

import pytest

from tests.audit.writing import index
from tests.net.serving import serving
from tests.running import COMMAND, sitecanon
from tests.servers import certificate

BASIC = f"Basic {b64encode(b'me:secret').decode()}"
HEADERS = ("--header", "Authorization: Bearer secret", "--header", "X-Key: secret")
HTML = {"Content-Type": "text/html"}


@pytest.fixture(scope="module")
def trusted(tmp_path_factory):
    return certificate(tmp_path_factory.mktemp("tls"), "127.0.0.1")


@pytest.fixture
def servers(trusted):
    """The first leads to the second, and to itself over plain HTTP, in every way that a site can."""

    def urlset(*urls):
        entries = "".join(f"<url><loc>{url}</loc></url>" for url in urls)
        return f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'

    def answer(request):
        elsewhere = [plain(own), other.url, plain(other)]
        match request.path.split("/")[1:]:
            case ["robots.txt"]:
                return 200, {}, f"Sitemap: {request.server.url}/sitemap.xml"
            case ["sitemap.xml"] if request.server is own:
                return 200, {}, index(f"{own.url}/own.xml", *(f"{root}/child.xml" for root in elsewhere))
            case ["own.xml"]:
                return 200, {}, urlset(*(f"{own.url}/to/{n}" for n in range(3)))
            case ["to", number]:
                return 301, {"Location": f"{elsewhere[int(number)]}/redirected"}, ""
            case [name] if name.endswith(".xml"):
                return 200, {}, urlset(f"{request.server.url}/listed")
        return 200, HTML, "".join(f'<a href="{root}/linked">a</a>' for root in elsewhere)

    with serving(answer, trusted) as own, serving(answer, trusted) as other:
        yield own, other


@pytest.fixture
def check(trusted):
    def run(*args):
        done = sitecanon("check", *args, "--rate", "0", "--json", env={"SSL_CERT_FILE": str(trusted)})
        assert "secret" not in done.stdout + done.stderr
        return done

    return run


def plain(server):
    return server.url.replace("https:", "http:")


def with_password(server):
    return server.url.replace("//", "//me:secret@")


def secrets_by_origin(*servers):
    found = {}
    for request in (request for server in servers for request in server.requests):
        origin = request.server.url if request.is_secure else plain(request.server)
        found.setdefault(origin, set()).add((request.headers["Authorization"], request.headers["X-Key"]))
    return found


@pytest.mark.parametrize("by_password", [False, True])
def test_no_link_redirect_or_child_takes_a_secret_to_another_origin(servers, check, by_password):
    own, other = servers
    target = [with_password(own)] if by_password else [own.url, *HEADERS]
    check(*target, "--crawl", "--allow-host", other.url)
    assert secrets_by_origin(own, other) == {
        own.url: {(BASIC, None) if by_password else ("Bearer secret", "secret")},
        **{origin: {(None, None)} for origin in (plain(own), other.url, plain(other))},
    }
    assert {"/child.xml", "/redirected", "/linked"} <= {each.path for each in own.requests if not each.is_secure}


def test_a_targets_password_does_not_go_to_another_target(servers, check):
    own, other = servers
    check(own.url, with_password(other))
    assert secrets_by_origin(own, other)[own.url] == {(None, None)}
    assert secrets_by_origin(other) == {other.url: {(BASIC, None)}, plain(other): {(None, None)}}


def test_a_host_that_only_the_map_names_gets_no_secret(servers, check, tmp_path):
    own, other = servers
    (tmp_path / "map.csv").write_text(f"old,new\n{own.url}/to/1,{other.url}/redirected\n{plain(own)}/old,/new\n")
    check(f"{with_password(own)}/own.xml", "--moved", "--map", tmp_path / "map.csv", "--header", "X-Key: secret")
    assert secrets_by_origin(own, other) == {
        own.url: {(BASIC, "secret")},
        **{origin: {(None, None)} for origin in (plain(own), other.url, plain(other))},
    }


def test_a_secret_for_plain_http_follows_its_host_to_https(trusted, check):
    def answer(request):
        return (404, {}, "") if request.is_secure else (301, {"Location": server.url + request.path}, "")

    with serving(answer, trusted) as server:
        check(f"{plain(server)}/sitemap.xml", *HEADERS)
    assert secrets_by_origin(server) == {
        origin: {("Bearer secret", "secret")} for origin in (plain(server), server.url)
    }


def test_with_local_files_the_headers_are_for_the_allowed_hosts(servers, check, tmp_path):
    own, _ = servers
    (file := tmp_path / "sitemap.txt").write_text(f"{own.url}/to/0\n")
    (tmp_path / "map.csv").write_text(f"old,new\n{own.url}/to/0,/new\n")
    refused = check(file, "--moved", "--map", tmp_path / "map.csv", *HEADERS)
    assert (refused.returncode, "--allow-host" in refused.stderr, own.requests) == (2, True, [])
    check(file, "--moved", "--allow-host", own.url.removeprefix("https://"), *HEADERS)
    assert secrets_by_origin(own) == {own.url: {("Bearer secret", "secret")}, plain(own): {(None, None)}}


@pytest.mark.parametrize(
    "args",
    [
        ["https://me:secret/x@127.0.0.1:1/"],
        ["https://me:12/secret@127.0.0.1:1/", "--via", "http://127.0.0.1:1"],
        ["http://127.0.0.1:1/", "--via", "https://me:secret/x@127.0.0.1:1"],
        ["http://127.0.0.1:1/", "--allow-host", "me:secret/x@127.0.0.1:1"],
        ["me:secret@127.0.0.1:1/"],
        ["http://127.0.0.1:1/", "--moved", "--map", "https://me:secret@127.0.0.1:1/map.csv"],
        ["http://127.0.0.1:1/", "--baseline", "https://me:secret@127.0.0.1:1/report.json"],
    ],
)
def test_a_mistyped_address_is_refused_without_its_password(args):
    done = sitecanon("check", *args)
    assert (done.returncode, "secret" in done.stderr, "127.0.0.1:1" in done.stderr) == (2, False, True)


def test_the_traceback_hides_such_a_password_too():
    command = [*COMMAND, "check", "me:secret@127.0.0.1:1/", "--debug"]
    printed = subprocess.run(command, capture_output=True, text=True).stderr
    assert "Traceback" in printed and "secret" not in printed
