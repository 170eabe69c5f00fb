"""Other people's data: the Chinook database (Luis Rocha) and the CNCF glossary's page list (CC BY 4.0)."""

import csv
import sqlite3
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import sitecanon
from tests.running import corpus
from tests.sites import entries

HERE = Path(__file__).parent


def test_chinook_counts_agree_with_plain_sql(out, monkeypatch):
    file = corpus("datasets/chinook/Chinook_Sqlite.sqlite")
    monkeypatch.setenv("DATABASE_URL", f"sqlite:///{file}")
    site = sitecanon.load(HERE / "chinook.toml")
    result = site.build(out)

    def pages(table, key, size):
        return f"SELECT sum((n + {size - 1}) / {size}) FROM (SELECT count(*) AS n FROM {table} GROUP BY {key})"

    queries = {
        "pages": "SELECT 1 + (count(*) + 49) / 50 FROM Artist",
        "artist": pages("Album", "ArtistId", 5),
        "album": "SELECT count(*) FROM Album",
        "track": "SELECT count(*) FROM Track",
        "genre": pages("Track", "GenreId", 100),
        "playlist": pages("PlaylistTrack", "PlaylistId", 100),
    }
    with closing(sqlite3.connect(f"file:{file}?mode=ro", uri=True)) as database:
        assert result.sections == {name: database.execute(query).fetchone()[0] for name, query in queries.items()}
    assert result.excluded == {"empty_list": 71 + 4}
    assert all(site.resolve(url).canonical == url for url in entries(out))


def test_the_cncf_glossary_gives_reciprocal_clusters(out, monkeypatch):
    file = corpus("datasets/cncf-glossary/pages.csv")
    monkeypatch.setenv("PAGES_FILE", str(file))
    sitecanon.load(HERE / "glossary.toml").build(out)
    listed = entries(out)
    for url, entry in listed.items():
        assert not entry["alternates"] or url in entry["alternates"].values()
        assert all(listed[other]["alternates"] == entry["alternates"] for other in entry["alternates"].values())

    locales = defaultdict(set)
    for row in csv.DictReader(file.read_text().splitlines()):
        if row["draft"] != "true" and row["source_path"] != "_TEMPLATE.md":
            locales[row["source_path"].replace(" ", "-")].add(row["locale"])
    assert len(listed) == sum(map(len, locales.values()))
    codes = listed["https://glossary.example.org/zh-cn/abstraction/"]["alternates"]
    assert {code.lower() for code in codes} == {*locales["abstraction.md"], "x-default"}
    assert codes["en"] == "https://glossary.example.org/abstraction/"
