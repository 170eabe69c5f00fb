"""An entry's optional elements: `changefreq`, `priority`, images, a video and news."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from functools import cached_property
from xml.sax.saxutils import escape

from sitecanon.rules.model import Route
from sitecanon.rules.routes import CHANGE_FREQUENCIES, News, Video
from sitecanon.urls.cells import CellError, read_flag, read_list
from sitecanon.urls.encoding import trim
from sitecanon.urls.listed import MAX_URL_LENGTH, absolute_url
from sitecanon.urls.times import write_time

FAULT_MARK = "\x1f"
"""Separates the XML from the report of what was dropped. XML text cannot hold it."""
NEWS_TAG = "<news:news>"

# Google's limits.
_MAX_IMAGES = 1000
_MAX_TITLE, _MAX_DESCRIPTION, _MAX_TAGS, _MAX_SECONDS = 100, 2048, 32, 28_800
_NEWS_AGE = timedelta(days=2)

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_DECIMAL = re.compile(r"[0-9]{1,9}(?:[.,][0-9]+)?|[.,][0-9]+")


class _DroppedError(ValueError):
    pass


@dataclass(frozen=True)
class Extensions:
    route: Route
    origin: str
    now: datetime

    @cached_property
    def columns(self) -> list[str]:
        rule = self.route.rule
        named = [*rule.image_columns, *(dict(rule.video).values() if rule.video else ())]
        named += [rule.news.date, rule.news.title] if rule.news else []
        named += [None if rule.changefreq in CHANGE_FREQUENCIES else rule.changefreq, rule.priority]
        return list(dict.fromkeys(name for name in named if isinstance(name, str)))

    def write(self, path: str, locale: int, number: int, row: Mapping[str, str]) -> str:
        """The elements in the schema's order. A faulty one is dropped, and named after FAULT_MARK."""
        rule = self.route.rule
        written, faults = [], []
        parts = [("changefreq", self._changefreq(row)), ("priority", self._priority(row))]
        if number == 1:
            parts.append(("an image", self._images(row)))
            parts += [("the video", self._video(rule.video, row, self.origin + path))] if rule.video else []
            parts += [("the news entry", self._news(rule.news, row, locale))] if rule.news else []
        for name, elements in parts:
            try:
                for element in elements:
                    written.append(element)
            except (_DroppedError, CellError) as fault:
                faults.append(f"{name}: {fault}")
        return "".join(written) + (FAULT_MARK + "; ".join(faults) if faults else "")

    def _changefreq(self, row: Mapping[str, str]) -> Iterator[str]:
        setting = self.route.rule.changefreq
        if setting and (word := setting if setting in CHANGE_FREQUENCIES else trim(row[setting]).lower()):
            if word not in CHANGE_FREQUENCIES:
                raise _DroppedError(f"{word[:40]!r} is not one of {', '.join(CHANGE_FREQUENCIES)}")
            yield _element("changefreq", word)

    def _priority(self, row: Mapping[str, str]) -> Iterator[str]:
        setting = self.route.rule.priority
        if setting is not None and (text := trim(row[setting]) if isinstance(setting, str) else f"{setting:f}"):
            if (number := _number(text)) is None or number > 1:
                raise _DroppedError(f"{text[:40]!r} is not a number from 0 to 1")
            yield _element("priority", str(round(number, 3)))

    def _images(self, row: Mapping[str, str]) -> Iterator[str]:
        texts = [text for column in self.route.rule.image_columns for text in self._members(row, column)]
        urls = dict.fromkeys(map(self._url, texts))
        for url in list(filter(None, urls))[:_MAX_IMAGES]:
            yield f"<image:image>{_element('image:loc', url)}</image:image>"
        if None in urls or len(urls) > _MAX_IMAGES:
            raise _DroppedError("its URL is not valid" if None in urls else f"a page may have {_MAX_IMAGES:,}")

    def _video(self, video: Video, row: Mapping[str, str], page: str) -> Iterator[str]:
        got = {key: _text(row[column]) if column else "" for key, column in video}
        if not (got["content_loc"] or got["player_loc"] or got["thumbnail_loc"]):
            return  # The page has no video.
        for key in ("thumbnail_loc", "title", "description", "content_loc or player_loc"):
            if not any(got[name] for name in key.split(" or ")):
                raise _DroppedError(f"it has no {key}")
        # Messages name the key and never the URL, which may be signed.
        for key in ("thumbnail_loc", "content_loc", "player_loc"):
            if got[key] and (url := self._url(row[getattr(video, key)])) in (None, page):
                raise _DroppedError(f"its {key} is {'the page itself' if url else 'not a valid URL'}")
            got[key] = got[key] and str(url)
        got["title"], got["description"] = got["title"][:_MAX_TITLE], got["description"][:_MAX_DESCRIPTION]
        if got["duration"]:
            seconds = _number(got["duration"])
            if seconds is None or not 1 <= round(seconds) <= _MAX_SECONDS:
                raise _DroppedError(f"its duration {got['duration'][:40]!r} is not 1 to {_MAX_SECONDS:,} seconds")
            got["duration"] = str(round(seconds))
        if video.publication_date and got["publication_date"]:
            got["publication_date"] = self._published(row, video.publication_date)[1]
        elements = []
        for key, column in video:
            if key == "tags" and column:
                tags = list(dict.fromkeys(filter(None, map(_text, self._members(row, column)))))
                elements += [_element("video:tag", tag) for tag in tags[:_MAX_TAGS]]
            elif got[key] and key in ("family_friendly", "requires_subscription"):
                elements.append(_element(f"video:{key}", "yes" if read_flag(row[column], column) else "no"))
            elif got[key]:
                elements.append(_element(f"video:{key}", got[key]))
        yield f"<video:video>{''.join(elements)}</video:video>"

    def _news(self, news: News, row: Mapping[str, str], locale: int) -> Iterator[str]:
        if not trim(row[news.date]):
            return
        moment, written = self._published(row, news.date)
        if not timedelta(minutes=-1) <= self.now - moment <= _NEWS_AGE:
            return
        if not (title := _text(row[news.title])):
            raise _DroppedError("it has no title")
        language = news.language or _news_language(self.route.locales[locale].code)
        publication = _element("news:name", _text(news.publication)) + _element("news:language", language)
        yield (
            f"{NEWS_TAG}<news:publication>{publication}</news:publication>"
            f"{_element('news:publication_date', written)}{_element('news:title', title)}</news:news>"
        )

    def _published(self, row: Mapping[str, str], column: str) -> tuple[datetime, str]:
        calendar = self.route.calendar
        if (day := calendar.read(row[column], column)) is None:
            raise _DroppedError(f"{row[column][:40]!r} is not a date")
        return day if isinstance(day, datetime) else datetime.combine(day, time(), calendar.zone), write_time(day)

    def _members(self, row: Mapping[str, str], column: str) -> list[str]:
        texts = read_list(row[column], column) if column in self.route.lists else [row[column]]
        return [text for text in texts if trim(text)]

    def _url(self, text: str) -> str | None:
        url = absolute_url(text, self.origin)
        return url if url and len(url) <= MAX_URL_LENGTH else None


def _element(name: str, text: str) -> str:
    # A parser would turn a bare carriage return into a line feed.
    return f"<{name}>{escape(text, {chr(13): '&#13;'})}</{name}>"


def _text(text: str) -> str:
    return trim(_NOT_XML.sub("", text)) if text not in ("\x00", "\x01") else str(ord(text))


def _number(text: str) -> float | None:
    return float(text.replace(",", ".")) if _DECIMAL.fullmatch(text) else None


def _news_language(code: str) -> str:
    """Google News takes a bare language, except for Chinese."""
    language, *rest = code.split("-")
    if language != "zh":
        return language
    return "zh-tw" if "Hans" not in rest and {"Hant", "TW", "HK", "MO"} & set(rest) else "zh-cn"
