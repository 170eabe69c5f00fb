"""Database URLs as other tools write them."""

import pytest

import sitecanon as library
from tests.running import sitecanon
from tests.servers import certificate, open_folder
from tests.servers.mariadb import mariadb
from tests.servers.postgresql import postgresql
from tests.sources.sql.posts import rules_for

POSTS = "CREATE TABLE {}posts (slug TEXT); INSERT INTO {}posts VALUES ('a')"


def works(folder, url):
    site = library.load(rules_for(folder, url))
    return (site.build(dry_run=True).urls, site.resolve("/p/a/").status) == (1, 200)


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://{host}/{name}?application_name=job@cron&user=site&password={password}",
        "postgresql://site:{password}@{host}/{name}?application_name=job@cron",
        "postgis://site:{password}@{host}/{name}?pgbouncer=true&connection_limit=1&ssl=false",
    ],
)
def test_postgresql_urls(postgres, tmp_path, form):
    postgres.run(POSTS.format("", ""))
    assert works(
        tmp_path, form.format(host=f"127.0.0.1:{postgres.port}", name=postgres.name, password=postgres.password)
    )


def test_prismas_schema(postgres, tmp_path):
    postgres.run('DROP SCHEMA IF EXISTS "Shop" CASCADE; CREATE SCHEMA "Shop";' + POSTS.format('"Shop".', '"Shop".'))
    assert works(tmp_path, f"{postgres.url}?schema=Shop")


@pytest.mark.parametrize("option", ["ssl=require", "ssl=true", "ssl-mode=REQUIRED"])
def test_a_url_that_asks_for_tls_gets_no_plain_connection(server, tmp_path, option):
    server.run(POSTS.format("", ""))
    run = sitecanon("build", rules_for(tmp_path, f"{server.url}?{option}"))
    assert (run.returncode, "SSL" in run.stderr) == (3, True)


@pytest.mark.parametrize(
    ("url", "status"),
    [
        ("postgresql://127.0.0.1:1/app?user=me@corp&password=s3cret", 3),
        ("postgresql://127.0.0.1:1/app&password=s3cret", 2),
        ("postgresql://127.0.0.1:1;password=s3cret", 2),
        ("postgresql://127.0.0.1:1/app?password=a&s3cret", 2),
        ("postgresql://127.0.0.1:1/%zz?password=s3cret", 2),
        ("postgresql://me:s3cret?x@127.0.0.1:1/app", 3),
        ("mysql://127.0.0.1:1/app&password=s3cret", 2),
    ],
)
def test_no_message_holds_the_password(tmp_path, url, status):
    run = sitecanon("build", rules_for(tmp_path, url), "--json")
    assert run.returncode == status and "s3cret" not in run.stdout + run.stderr
    assert status == 2 or "cannot read postgresql://127.0.0.1:1/app:" in run.stderr


def outcomes(folder, url):
    """What a look-up and a build make of a URL. They connect through different drivers."""
    rules = rules_for(folder, url)
    return library.load(rules).resolve("/p/a/").status, sitecanon("build", rules, "--dry-run").returncode


@pytest.mark.external
def test_postgresql_verifies_what_its_options_ask(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    with open_folder() as folder:
        own, other = certificate(folder, "localhost"), certificate(folder, "other")
        with postgresql(certificate=own) as server:
            server.run(POSTS.format("", ""))
            named = server.url.replace("127.0.0.1", "localhost")
            accepted = [
                f"{server.url}?sslmode=require",
                f"{server.url}?ssl=no-verify",
                f"{server.url}?sslrootcert={own}",
                f"{named}?ssl=true&sslrootcert={own}",
            ]
            refused = [
                f"{named}?ssl=true",
                f"{named}?ssl=1&sslmode=require",
                f"{server.url}?ssl=true&sslrootcert={own}",  # The certificate is not for 127.0.0.1.
                f"{server.url}?sslmode=verify-full&sslrootcert={own}&ssl=require",
                f"{named}?sslmode=verify-full&sslrootcert={other}&ssl=true",
                f"{named}?sslmode=verify-full&sslrootcert={other}&ssl=false",
                f"{named}?sslmode=verify-ca&sslrootcert={other}&sslmode=disable",
                f"{named}?sslrootcert={other}",
                f"{named}?sslrootcert={other}&sslmode=prefer",
                f"{named}?sslmode=require&sslrootcert={folder}/missing.pem",
            ]
            expected = dict.fromkeys(accepted, (200, 0)) | dict.fromkeys(refused, (500, 3))
            assert {url: outcomes(tmp_path, url) for url in expected} == expected
            assert "sslrootcert=FILE" in sitecanon("build", rules_for(tmp_path, refused[0])).stderr

            monkeypatch.setenv("SSL_CERT_FILE", str(own))  # Now the machine trusts it.
            assert outcomes(tmp_path, f"{named}?ssl=true") == (200, 0)


@pytest.mark.external
def test_mysql_verifies_what_its_options_ask(tmp_path):
    with open_folder() as folder:
        own, other = certificate(folder, "db.example.com"), certificate(folder, "other")
        with mariadb(f"ssl-cert={own}", f"ssl-key={own.with_suffix('.key')}") as server:
            server.run(POSTS.format("", ""))
            expected = {
                "ssl-mode=REQUIRED": 200,
                f"ssl_ca={own}": 200,
                f"ssl_ca={other}": 500,
                f"ssl_ca={other}&ssl_verify_cert=false": 200,
                "ssl_verify_identity=true": 500,
                "ssl=true": 500,
                "ssl_verify_identity=true&ssl=false": 500,
                "ssl-mode=VERIFY_IDENTITY&ssl_disabled=true": 500,
                "ssl-mode=VERIFY_IDENTITY&ssl-mode=REQUIRED": 500,
                f"ssl-ca={own}&ssl-mode=VERIFY_IDENTITY": 500,  # The certificate is not for 127.0.0.1.
            }
            sites = {query: library.load(rules_for(tmp_path, f"{server.url}?{query}")) for query in expected}
            assert {query: site.resolve("/p/a/").status for query, site in sites.items()} == expected
