"""WordPress's tables without WordPress. The rows have the form in which the real plugins write them."""

from dataclasses import dataclass
from itertools import count
from pathlib import Path

import sitecanon
from sitecanon.starter import for_wordpress
from tests.servers.mariadb import MariaDB
from tests.sites import ORIGIN, entries

TABLES = """
CREATE TABLE wp_options (option_name VARCHAR(191) PRIMARY KEY, option_value LONGTEXT);
CREATE TABLE wp_posts (
    ID BIGINT UNSIGNED PRIMARY KEY, post_type VARCHAR(20), post_name VARCHAR(200), post_parent BIGINT DEFAULT 0,
    post_status VARCHAR(20) DEFAULT 'publish', post_author BIGINT UNSIGNED DEFAULT 1, post_content TEXT DEFAULT '',
    post_password VARCHAR(255) DEFAULT '', post_date DATETIME DEFAULT '2021-03-01',
    post_modified_gmt DATETIME DEFAULT '2021-03-01');
CREATE TABLE wp_terms (term_id BIGINT UNSIGNED PRIMARY KEY, name TEXT, slug VARCHAR(200), term_group INT DEFAULT 0);
CREATE TABLE wp_term_taxonomy (
    term_taxonomy_id BIGINT UNSIGNED PRIMARY KEY, term_id BIGINT UNSIGNED, taxonomy VARCHAR(32), description LONGTEXT,
    parent BIGINT UNSIGNED, count BIGINT DEFAULT 0);
CREATE TABLE wp_term_relationships (object_id BIGINT UNSIGNED, term_taxonomy_id BIGINT UNSIGNED);
CREATE TABLE wp_users (ID BIGINT UNSIGNED PRIMARY KEY, user_nicename VARCHAR(50));
CREATE TABLE wp_postmeta (meta_id SERIAL, post_id BIGINT UNSIGNED, meta_key VARCHAR(255), meta_value LONGTEXT);
CREATE TABLE wp_termmeta (meta_id SERIAL, term_id BIGINT UNSIGNED, meta_key VARCHAR(255), meta_value LONGTEXT);
CREATE TABLE wp_usermeta (umeta_id SERIAL, user_id BIGINT UNSIGNED, meta_key VARCHAR(255), meta_value LONGTEXT);
INSERT INTO wp_users VALUES (1, 'admin');
"""
# A term's two ids differ on an old site, so they do here.
_TAXONOMY_OFFSET = 1000


def serialize(value):
    """What PHP's `serialize` gives."""
    if isinstance(value, bool):
        return f"b:{value:d};"
    if isinstance(value, int):
        return f"i:{value};"
    if isinstance(value, str):
        return f's:{len(value.encode())}:"{value}";'
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return f"a:{len(value)}:{{{''.join(serialize(key) + serialize(item) for key, item in items)}}}"


def stored(value):
    """What WordPress stores for an option or a field."""
    return serialize(value) if isinstance(value, list | dict) else str(value)


@dataclass
class MadeSite:
    database: MariaDB
    folder: Path

    def __post_init__(self):
        self.database.run(TABLES)
        self._ids = count(1)
        self._plugins = []
        self.options(home=ORIGIN, permalink_structure="/%postname%/", posts_per_page=10, show_on_front="posts")
        self.options(page_on_front=0, page_for_posts=0)

    def insert(self, table, **row):
        with self.database.connect() as connection, connection.cursor() as cursor:
            marks = ", ".join(["%s"] * len(row))
            cursor.execute(f"REPLACE INTO wp_{table} ({', '.join(row)}) VALUES ({marks})", list(row.values()))

    def options(self, **options):
        for name, value in options.items():
            self.insert("options", option_name=name, option_value=stored(value))

    def activate(self, *files):
        self._plugins += files
        self.options(active_plugins=self._plugins)

    def fields(self, kind, owner, **fields):
        for key, value in fields.items():
            self.insert(f"{kind}meta", **{f"{kind}_id": owner}, meta_key=key, meta_value=stored(value))

    def term(self, slug, taxonomy="category", parent=0, description="", **fields):
        term = next(self._ids)
        self.insert("terms", term_id=term, name=slug, slug=slug)
        row = {"taxonomy": taxonomy, "parent": parent, "description": stored(description)}
        self.insert("term_taxonomy", term_taxonomy_id=term + _TAXONOMY_OFFSET, term_id=term, **row)
        self.fields("term", term, **fields)
        return term

    def relate(self, owner, *terms):
        for term in terms:
            self.insert("term_relationships", object_id=owner, term_taxonomy_id=term + _TAXONOMY_OFFSET)
            self.database.run(f"UPDATE wp_term_taxonomy SET count = count + 1 WHERE term_id = {term}")

    def post(self, slug, *terms, post_type="post", **fields):
        post = next(self._ids)
        self.insert("posts", ID=post, post_type=post_type, post_name=slug)
        self.relate(post, *terms)
        self.fields("post", post, **fields)
        return post

    def page(self, slug, *terms, **fields):
        return self.post(slug, *terms, post_type="page", **fields)

    def draft(self):
        return for_wordpress(self.database.url, None, None, self.folder)

    def notes(self):
        """The notes of `init`, but for the one about the password."""
        return self.draft().notes[1:]

    def load(self):
        """The site that the drafted rule file describes."""
        [(name, content)] = self.draft().files.items()
        (self.folder / name).write_bytes(content)
        return sitecanon.load(self.folder / name)

    def listed(self):
        """Build the draft, and give each listed path's alternates."""
        with self.load() as site:
            site.build()
        return {
            url.removeprefix(ORIGIN): {code: href.removeprefix(ORIGIN) for code, href in entry["alternates"].items()}
            for url, entry in entries(self.folder / "sitemaps").items()
        }

    def decide(self, *urls):
        with self.load() as site:
            return [site.resolve(url) for url in urls]
