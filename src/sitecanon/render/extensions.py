"""An entry's optional elements, rendered in SQL: `changefreq`, `priority`, images, a video and news."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import NamedTuple, TypeVar

from sitecanon.pages.sql import cells, times
from sitecanon.pages.sql.query import Cell, RowQuery, first_case, literals
from sitecanon.pages.sql.urls import BEYOND_ASCII, ENCODED_PATH, ORIGIN, absolute_url
from sitecanon.pages.table import PageLayout
from sitecanon.quoting import literal
from sitecanon.rules.model import Route
from sitecanon.rules.schema.routes import CHANGE_FREQUENCIES, News, Video
from sitecanon.urls import listed
from sitecanon.urls.cells import read_flag, read_list
from sitecanon.urls.encoding import trim
from sitecanon.urls.times import CLOCK_DRIFT

Value = TypeVar("Value")

# Google's limits.
_MAX_IMAGES = 1000
_MAX_TITLE = 100
_MAX_DESCRIPTION = 2048
_MAX_TAGS = 32
_MAX_SECONDS = 28_800
_NEWS_AGE = timedelta(days=2)
# Finding repeats takes quadratic time, so only this many members of a list, or columns, are compared.
_MAX_MEMBERS = 5000
_MAX_SINGLE_IMAGES = 20

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_DECIMAL = re.compile(r"[0-9]{1,9}(?:[.,][0-9]+)?|[.,][0-9]+")
_VISIBLE = "[!-~" + BEYOND_ASCII.replace(r"\x{10FFFF}", r"\x{FFFD}\x{10000}-\x{10FFFF}") + "]"
_CLEAN_TEXT = rf"(?:{_VISIBLE}(?:[^\x00-\x08\x0b\x0c\x0e-\x1f\x{{FFFE}}\x{{FFFF}}]*{_VISIBLE})?)?"
_IMAGE_START = "<image:image><image:loc>"
_IMAGE_END = "</image:loc></image:image>"
_INVALID_IMAGE = "'its URL is not valid'"
_VIDEO_URLS = ("thumbnail_loc", "content_loc", "player_loc")


class _Element(NamedTuple):
    """SQL for an element's XML, and for why it is faulty. Each may give NULL."""

    xml: str
    fault: str = "NULL"


def extensions(query: RowQuery, route: Route, layout: PageLayout, now: datetime) -> dict[str, str]:
    """Write SQL for the page table's columns of optional elements.

    A faulty element is dropped and reported, and its page stays.
    """
    rule = route.rule
    page = _Elements(query, route, layout)
    elements = {}  # In the schema's order.
    if rule.changefreq:
        is_fixed = rule.changefreq in CHANGE_FREQUENCIES
        elements["changefreq"] = page.setting_sql("changefreq", rule.changefreq, is_fixed, _read_changefreq)
    if isinstance(rule.priority, str):
        elements["priority"] = page.setting_sql("priority", rule.priority, is_fixed=False, read=_read_priority)
    elif rule.priority is not None:
        elements["priority"] = page.setting_sql("priority", f"{rule.priority:f}", is_fixed=True, read=_read_priority)
    if rule.images:
        elements["an image"] = page.images_sql()
    if rule.video:
        elements["the video"] = page.video_sql(rule.video)
    if rule.news:
        elements["the news entry"] = page.news_sql(rule.news, now)
    if not elements:
        return {}
    faults = ", ".join(f"'{name}: ' || {element.fault}" for name, element in elements.items())
    parts = [element.xml for element in elements.values()]
    xml = query.let(f"concat({', '.join(parts)})" if len(parts) > 1 else parts[0])
    return {
        "extensions": f"CASE WHEN reason IS NULL THEN nullif({xml}, '') END",
        "faulty_extension": f"nullif(concat_ws('; ', {faults}), '')",
        "is_news": f"{elements['the news entry'].xml} IS NOT NULL" if rule.news else "NULL",
    }


@dataclass(frozen=True)
class _Elements:
    query: RowQuery
    route: Route
    layout: PageLayout

    def setting_sql(self, name: str, setting: str, is_fixed: bool, read: Callable[[str, str], str | None]) -> _Element:
        """Write SQL for the element `name`. `setting` is its value if `is_fixed`, or else the column that holds it."""
        if is_fixed:
            return _Element(literal(f"<{name}>{read(setting, name)}</{name}>"))
        cell = self.query.cell(setting)
        value = self.query.let(cell.python(_or_none(read)))
        return _Element(_tag_sql(name, value), f"CASE WHEN {value} IS NULL THEN {cell.python(_error_of(read))} END")

    def images_sql(self) -> _Element:
        """Write SQL for a row's `<image:image>` elements, and for their fault."""
        columns = self.route.rule.image_columns
        in_lists = len(columns) > _MAX_SINGLE_IMAGES or any(column in self.route.lists for column in columns)
        return self._listed_images_sql() if in_lists else self._single_images_sql()

    def _single_images_sql(self) -> _Element:
        """Write SQL for columns of one image URL each, as `_listed_images_sql` would, but twice as fast to run."""
        urls = [self.query.let(self._url_sql(self._cell(column))) for column in self.route.rule.image_columns]
        distinct = []
        for position, url in enumerate(urls):
            is_new = " AND ".join(f"{url} <> coalesce({other}, '')" for other in ("NULL", *urls[:position]))
            escaped = f"CASE WHEN contains({url}, '&') THEN replace({url}, '&', '&amp;') ELSE {url} END"
            distinct.append(f"CASE WHEN {is_new} THEN {escaped} END")
        joined = self.query.let(f"concat_ws('{_IMAGE_END}{_IMAGE_START}', {', '.join(distinct)})")
        xml = f"CASE WHEN {joined} <> '' THEN concat('{_IMAGE_START}', {joined}, '{_IMAGE_END}') END"
        return _Element(xml, first_case((f"{url} IS NULL", _INVALID_IMAGE) for url in urls))

    def _listed_images_sql(self) -> _Element:
        """Write SQL for the distinct images of columns that may hold lists, up to Google's limit for a page."""
        let = self.query.let
        lists, unreadable = zip(*map(self._urls_sql, self.route.rule.image_columns), strict=True)
        urls = let(f"flatten([{', '.join(lists)}])" if len(lists) > 1 else lists[0])
        fault = let(f"coalesce({', '.join(unreadable)})")
        usable = let(_distinct_sql(urls))
        xml = _tags_sql(f"{usable}[:{_MAX_IMAGES}]", _IMAGE_START, _IMAGE_END)
        faults = [
            (f"{fault} IS NOT NULL", fault),
            (f"list_position({urls}, NULL) IS NOT NULL", _INVALID_IMAGE),
            (f"len({usable}) > {_MAX_IMAGES}", f"'a page may have {_MAX_IMAGES:,}'"),
        ]
        return _Element(f"CASE WHEN {fault} IS NULL THEN replace({xml}, '&', '&amp;') END", first_case(faults))

    def video_sql(self, video: Video) -> _Element:
        """Write SQL for a row's `<video:video>`, and for its fault. A row with no video URL at all has neither."""
        let = self.query.let
        columns = {key: column for key, column in video if column}
        fields = {key: self._cell(column) for key, column in columns.items() if key != "tags"}
        # Each value is empty where its cell is, and NULL where its cell is faulty.
        values = {
            key: let(self._url_sql(cell) if key in _VIDEO_URLS else _clean_text_sql(cell))
            for key, cell in fields.items()
        }

        def lacks(*keys: str) -> str:
            return " AND ".join(f"{values[key]} = ''" for key in keys if key in values)

        required = ("thumbnail_loc", "title", "description", "content_loc or player_loc")
        faults = [(lacks(*key.split(" or ")), f"'it has no {key}'") for key in required]
        for key in _VIDEO_URLS:
            if key in values:  # A message never quotes a URL, which may be signed.
                faults.append((f"{values[key]} IS NULL", f"'its {key} is not a valid URL'"))
                faults.append((f"{values[key]} = origin || path", f"'its {key} is the page itself'"))
        elements = []
        for key, column in columns.items():
            element = (
                self._video_tags_sql(column) if key == "tags" else self._video_field_sql(key, fields[key], values[key])
            )
            elements.append(element.xml)
            faults.append((f"{element.fault} IS NOT NULL", element.fault))
        has_none = f"coalesce({lacks(*_VIDEO_URLS)}, false)"
        fault = let(first_case([(has_none, "NULL"), *faults]))
        xml = f"concat('<video:video>', {', '.join(elements)}, '</video:video>')"
        return _Element(f"CASE WHEN NOT {has_none} AND {fault} IS NULL THEN {xml} END", fault)

    def _video_tags_sql(self, column: str) -> _Element:
        let = self.query.let
        tags, unreadable = self._list_sql(self._cell(column), _clean_text_sql)
        distinct = _distinct_sql(let(tags))
        escaped = let(f"[{_escape_sql('tag')} FOR tag IN {distinct}[:{_MAX_TAGS}]]")
        return _Element(_tags_sql(escaped, "<video:tag>", "</video:tag>"), unreadable)

    def _video_field_sql(self, key: str, cell: Cell, text: str) -> _Element:
        """Write SQL for one child of a video element. `text` is SQL for the cell's cleaned value."""
        let = self.query.let
        read: Callable[[str, str], object] | None = None
        if key in _VIDEO_URLS:
            value = f"replace(nullif({text}, ''), '&', '&amp;')"
        elif key in ("title", "description"):
            limit = _MAX_TITLE if key == "title" else _MAX_DESCRIPTION
            value = _escape_sql(f"CASE WHEN strlen({text}) > {limit} THEN left({text}, {limit}) ELSE {text} END")
        elif key == "duration":
            read = _read_duration
            cell = cell.holding(text)
            value = f"CASE WHEN {cell.matches('1?[1-9][0-9]{0,3}')} THEN {cell} ELSE {cell.python(_or_none(read))} END"
        elif key == "publication_date":
            read = self._read_date
            value = times.w3c_datetime(cell, self.route.calendar, _or_none(self._read_date))
        else:
            read = read_flag
            value = f"CASE {cells.flag(cell, _or_none(read_flag))} WHEN true THEN 'yes' WHEN false THEN 'no' END"
        if read is None:
            return _Element(_tag_sql(f"video:{key}", value))
        value = let(f"CASE WHEN {text} <> '' THEN {value} END")
        fault = f"CASE WHEN {text} <> '' AND {value} IS NULL THEN {cell.python(_error_of(read))} END"
        return _Element(_tag_sql(f"video:{key}", value), let(fault))

    def news_sql(self, news: News, now: datetime) -> _Element:
        """Write SQL for a row's `<news:news>`, and for its fault. Only an article under two days old gets one."""
        let = self.query.let
        cell = self._cell(news.date)
        calendar = self.route.calendar
        published = times.w3c_datetime(cell, calendar, _or_none(self._read_date))
        earliest = (now - _NEWS_AGE).timestamp()
        latest = (now + CLOCK_DRIFT).timestamp()
        is_recent = let(f"{times.seconds(cell.holding(published), calendar)} BETWEEN {earliest} AND {latest}")
        title = let(_clean_text_sql(self._cell(news.title).only_if(is_recent)))
        languages = literals(news.language or _news_language(locale.code) for locale in self.layout.locales)
        name_tag = _tag_sql("news:name", _escape_sql(literal(clean_text(news.publication))))
        title_tag = _tag_sql("news:title", _escape_sql(title))
        xml = f"""concat(
            '<news:news><news:publication>', {name_tag},
            {_tag_sql("news:language", f"[{languages}][locale + 1]")}, '</news:publication>',
            {_tag_sql("news:publication_date", published)}, {title_tag}, '</news:news>')"""
        faults = [
            (f"{published} IS NULL AND {cell} <> ''", cell.python(_error_of(self._read_date))),
            (f"{is_recent} AND {title} = ''", "'it has no title'"),
        ]
        return _Element(let(f"CASE WHEN {title} <> '' THEN {xml} END"), first_case(faults))

    def _cell(self, column: str) -> Cell:
        """Give a column's cell, which is empty on later pages, since only a list's first page has media."""
        cell = self.query.cell(column)
        return cell.only_if("number = 1") if self.route.lists_later_pages else cell

    def _urls_sql(self, column: str) -> _Element:
        """Write SQL for the list of URLs in a column, and for why it is unreadable."""
        cell = self._cell(column)
        if column not in self.route.lists:
            return self._list_sql(cell, self._url_sql)
        # One pattern tells a list whose URLs are all final, which saves a test of each.
        url = f'"{ORIGIN}{ENCODED_PATH}"'
        all_final = cell.matches(rf"\[{url}(?:, ?{url})*\]")
        is_final = self.query.let(f"strlen({cell}) <= {listed.MAX_URL_LENGTH} AND {all_final}")
        urls, fault = self._list_sql(cell.only_if(f"NOT {is_final}"), self._url_sql)
        return _Element(f"""CASE WHEN {is_final} THEN from_json({cell}, '["VARCHAR"]') ELSE {urls} END""", fault)

    def _list_sql(self, cell: Cell, read: Callable[[Cell], str]) -> _Element:
        """Write SQL for the list that `read` makes of the cell or of its members, and for why it is unreadable."""
        if cell.column not in self.route.lists:
            return _Element(f"[{read(cell)}]", "NULL::VARCHAR")
        members = self.query.let(cells.members(cell, _or_none(read_list)))
        fault = self.query.let(f"CASE WHEN {members} IS NULL THEN {cell.python(_error_of(read_list))} END")
        return _Element(f"[{read(cell.holding('member'))} FOR member IN {members}]", fault)

    def _url_sql(self, cell: Cell) -> str:
        """Write SQL for the cell as an absolute URL, with a path taken to be on the page's own host.

        The result is empty for an empty cell, and NULL where the cell holds no valid URL.
        """

        def url_on(origin: str) -> str:
            def read(text: str, _: str) -> str | None:
                url = listed.absolute_url(text, origin) if clean_text(text) else ""
                return None if url and len(url) > listed.MAX_URL_LENGTH else url

            # Encoding makes a byte three characters at most.
            short = f"strlen({cell}) <= {(listed.MAX_URL_LENGTH - len(origin)) // 3}"
            return f"CASE WHEN {short} THEN {absolute_url(cell, origin, read)} ELSE {cell.python(read)} END"

        origins = self.layout.origins
        cases = [(f"{cell} = ''", "''")]
        cases += [(f"host = {host}", url_on(origins[host])) for host in reversed(range(1, len(origins)))]
        return first_case(cases, url_on(origins[0]))

    def _read_date(self, text: str, column: str) -> date | None:
        day = self.route.calendar.read(text, column)
        if day is None and trim(text):
            raise ValueError(f"{text[:40]!r} is not a date")
        return day


def clean_text(text: str) -> str:
    """Trim `text`, and remove what XML cannot hold."""
    if text in ("\x00", "\x01"):  # A MySQL BIT is one byte, 0 or 1.
        return str(ord(text))
    return trim(_NOT_XML.sub("", text))


def _clean_text_sql(cell: Cell) -> str:
    return f"CASE WHEN {cell.matches(_CLEAN_TEXT)} THEN {cell} ELSE {cell.python(lambda text, _: clean_text(text))} END"


def _escape_sql(text: str) -> str:
    # A parser would turn a bare carriage return into a line feed.
    return f"replace(replace(replace(replace({text}, '&', '&amp;'), '<', '&lt;'), '>', '&gt;'), chr(13), '&#13;')"


def _tag_sql(name: str, text: str) -> str:
    return f"'<{name}>' || {text} || '</{name}>'"


def _tags_sql(texts: str, start: str, end: str) -> str:
    return f"CASE WHEN len({texts}) > 0 THEN concat('{start}', array_to_string({texts}, '{end}{start}'), '{end}') END"


def _distinct_sql(texts: str) -> str:
    """Write SQL for the members of a list that are not empty, each where it first stands."""
    is_first = f"CASE WHEN n <= {_MAX_MEMBERS} THEN list_position({texts}, text) = n END"
    return f"list_filter({texts}, lambda text, n: text <> '' AND {is_first})"


def _or_none(read: Callable[[str, str], Value]) -> Callable[[str, str], Value | None]:
    """Wrap `read` so that it gives None for a value that it refuses."""

    def lenient(text: str, column: str) -> Value | None:
        with suppress(ValueError):
            return read(text, column)
        return None

    return lenient


def _error_of(read: Callable[[str, str], object]) -> Callable[[str, str], str | None]:
    """Wrap `read` so that it gives its error message, or None for a value that it accepts."""

    def message(text: str, column: str) -> str | None:
        try:
            read(text, column)
        except ValueError as fault:
            return str(fault)
        return None

    return message


def _read_changefreq(text: str, _: str) -> str | None:
    word = trim(text).lower()
    if word and word not in CHANGE_FREQUENCIES:
        raise ValueError(f"{word[:40]!r} is not one of {', '.join(CHANGE_FREQUENCIES)}")
    return word or None


def _read_priority(text: str, _: str) -> str | None:
    """Read a priority, rounded to three decimals, or None for a blank. Raises ValueError unless it is from 0 to 1."""
    text = trim(text)
    if not text:
        return None
    number = _read_number(text)
    if number is None or number > 1:
        raise ValueError(f"{text[:40]!r} is not a number from 0 to 1")
    return str(round(number, 3))


def _read_duration(text: str, _: str) -> int:
    seconds = _read_number(text)
    if seconds is None or not 1 <= round(seconds) <= _MAX_SECONDS:
        raise ValueError(f"its duration {text[:40]!r} is not 1 to {_MAX_SECONDS:,} seconds")
    return round(seconds)


def _read_number(text: str) -> float | None:
    return float(text.replace(",", ".")) if _DECIMAL.fullmatch(text) else None


def _news_language(code: str) -> str:
    """Spell a locale's code for Google News, which takes a bare language, except for Chinese."""
    language, *rest = code.split("-")
    if language != "zh":
        return language
    is_traditional = "Hans" not in rest and not {"Hant", "TW", "HK", "MO"}.isdisjoint(rest)
    return "zh-tw" if is_traditional else "zh-cn"
