"""Making sure that the pages read are all of an API's rows, each once."""

import json
import re

from sitecanon.rules.schema.sources import Api
from sitecanon.sources.api.endless import EndlessPaging
from sitecanon.sources.api.hints import ID_NAMES, Meaning
from sitecanon.sources.api.response import ABSENT, ApiAnswer

_WAYS = "`page`, `offset`, `cursor`, `keyset` or `next`"
_MOST_REMEMBERED_ROWS = 1_000_000


class PagesRead:
    """What has been read so far."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self.first: ApiAnswer | None = None
        self._page_by_hash: dict[int, int] = {}
        self._endless = EndlessPaging()
        self.rows = self.pages = 0

    @property
    def is_at_total(self) -> bool:
        return self.first is not None and self.first.total is not None and self.rows >= self.first.total

    def add(self, answer: ApiAnswer) -> None:
        first = self.first = self.first or answer
        self.pages += 1
        self._refuse_overlap(answer, first)
        # With a key range, each page counts only the rows after its key.
        if answer.rows and not self._api.keyset and answer.total != first.total:
            raise answer.fault(
                f"the total changed from {first.total} to {answer.total} while the pages were read. Try again."
            )
        self.rows += len(answer.rows)
        if sign := self._endless.detect(answer, first, self.pages, self.rows):
            raise answer.fault(f"{sign}. {_advice(first)}")

    def finish(self, last: ApiAnswer) -> None:
        """Raise unless `last` is the end of the rows."""
        api = self._api
        first = self.first or last
        if first.total is not None and self.rows < first.total:
            advice = _advice(first)
            if self.pages > 1:
                advice += " If the paging is right, rows were deleted meanwhile."
            raise last.fault(f"{self.rows:,} rows came, but the API's total is {first.total:,}. {advice}")
        if not api.whole:
            self._refuse_hint_of_more(first, last)
            self._require_proof(first)
        if self.pages == 1 and _absent_path(first) and first.misspelled_as(api.next_path or ""):
            raise first.fault(_absent_path(first).strip())

    def _refuse_overlap(self, answer: ApiAnswer, first: ApiAnswer) -> None:
        hashes = [hash(json.dumps(row)) for row in answer.rows]
        # Empty pages are all alike, and only their address can show a loop.
        whole_page = hash(tuple(hashes) or repr(answer.request))
        if (earlier := self._page_by_hash.setdefault(whole_page, self.pages)) != self.pages:
            raise answer.fault(f"it repeats page {earlier}. {_advice(first)}")
        repeated = [index for index, each in enumerate(hashes) if each in self._page_by_hash]
        # Rows without an id may be equal by chance.
        if repeated and not self._api.whole:
            row = answer.rows[repeated[0]]
            if repeated[0] == 0 or len(repeated) * 2 > len(hashes) or (isinstance(row, dict) and ID_NAMES & row.keys()):
                raise answer.fault(
                    f"the pages overlap: {len(repeated):,} of its rows came before. {_advice(first)} If the paging is"
                    " right, have the API sort by a unique field, or try again when no rows are being added."
                )
        if len(self._page_by_hash) > _MOST_REMEMBERED_ROWS:
            self._page_by_hash.clear()
        self._page_by_hash.update(dict.fromkeys(hashes, self.pages))

    def lacks_rows_of(self, answer: ApiAnswer) -> bool:
        """Tell whether a page has rows, and none of them was read. An API may answer page 0 as it does page 1."""
        first_rows = set(map(_identity, self.first.rows if self.first else ()))
        is_read = (_identity(row) in first_rows or hash(json.dumps(row)) in self._page_by_hash for row in answer.rows)
        return bool(answer.rows) and not any(is_read)

    def _require_proof(self, first: ApiAnswer) -> None:
        """Refuse a lone page that is not known to be the last. An API may cap its rows and give no sign of it."""
        api = self._api
        if self.pages > 1 or api.page or api.offset or api.more or first.total is not None:
            return
        if not api.next_path:
            raise first.fault(
                f"nothing shows that these {self.rows:,} rows are all, and many APIs cap a response."
                f" {_advice(first)} If one response always holds every row, set whole = true."
            )
        if _absent_path(first) and not _has_links_without_next(first):
            raise first.fault(
                f"nothing shows that this is the last page. {_absent_path(first)}If the path is right, and a last"
                " page leaves it out, set `total` or `more` too, or whole = true."
            )

    def _refuse_hint_of_more(self, first: ApiAnswer, last: ApiAnswer) -> None:
        if complaint := self._hint_of_more(first, last):
            advice = f"{_absent_path(first)}{_advice(first)}"
            raise last.fault(f"{complaint}. {advice} Only if that field is about something else, set whole = true.")

    def _hint_of_more(self, first: ApiAnswer, last: ApiAnswer) -> str | None:
        """Say why there may be more rows."""
        pages = max(self.pages - (not last.rows), 1)
        # A total that held over several pages is not one page's count.
        is_counted = self.pages > 1 and self.is_at_total
        if not is_counted and (total := first.hint(Meaning.TOTAL)) and total.number > self.rows:
            return f'only {self.rows:,} of {total.number:,} rows came, by "{total.name}"'
        count = first.hint(Meaning.PAGES)
        # The rows may themselves be called pages.
        counts_rows = count and count.number == self.rows and "page" in first.rows_name.lower()
        if not is_counted and count and count.number > pages and not counts_rows:
            return f'only {pages:,} of {count.number:,} pages came, by "{count.name}"'
        if last.more:
            return f'"{self._api.more}" says that there are more rows'
        more = last.hint(Meaning.MORE)
        if pages == 1 and not self._api.next_path:
            more = first.hint(Meaning.MORE) or more
        if more:
            return f'"{more.name}" says that there are more rows'
        # A cursor that was followed to its end may still stand on the last page.
        onward = last.hint(Meaning.LINK, Meaning.CURSOR) if self.pages == 1 else last.hint(Meaning.LINK)
        if onward and not (is_counted or last.denies_more):
            return f'"{onward.name}" leads to more rows'
        return None


def _identity(row: object) -> int:
    """Hash a row by its id where it has one, since other fields may change from one request to the next."""
    ids = {key: row[key] for key in sorted(ID_NAMES) if key in row} if isinstance(row, dict) else None
    return hash(json.dumps(ids or row))


def _absent_path(answer: ApiAnswer) -> str:
    """Say so if the answer lacks the link or cursor that the rules name."""
    path = answer.api.next_path
    return f'There is no "{path}". {answer.nearest(path)} ' if path and answer.at(path) is ABSENT else ""


def _has_links_without_next(answer: ApiAnswer) -> bool:
    """Tell whether `next` is in an object of links that leaves it out on a last page.

    That of JSON:API and HAL then still has `self` (RFC 8288), and Contentful's is empty.
    """
    found = re.fullmatch(r"(.+)\.next(?:\.href)?", answer.api.next or "")
    return found is not None and (answer.at(f"{found[1]}.self") is not ABSENT or answer.at(found[1]) == {})


def _advice(answer: ApiAnswer) -> str:
    """Give the settings that fit the hints in an answer."""
    api = answer.api
    in_body = {hint.meaning: hint for hint in reversed(answer.hints) if not hint.in_header}
    takes = "variable" if api.graphql else "parameter"
    cursor = in_body.get(Meaning.CURSOR)
    has_pages = bool(answer.hint(Meaning.PAGE, Meaning.PAGES))
    if api.keyset and (api.next or Meaning.LINK not in in_body):
        return f'Check that the API sorts by "{api.keyset.key}", and that "{api.keyset.into}" keeps the later rows.'
    if link := in_body.get(Meaning.LINK):
        settings = [f'next = "{link.name}"']
    elif answer.response.links("next"):
        return f"Leave out {_WAYS}, so that the Link header is followed."
    elif cursor and api.cursor and api.cursor.from_ == cursor.name:
        return f'Check that "{api.cursor.into}" is the {takes} that takes the cursor.'
    elif cursor:
        into = "after" if api.graphql else "cursor"
        settings = [f'cursor = {{ from = "{cursor.name}", into = "{into}" }} (or whichever {takes} takes it)']
    elif offset := in_body.get(Meaning.OFFSET):
        settings = [f'offset = "{offset.name.rpartition(".")[2]}" (or whichever {takes} counts the rows to skip)']
    elif has_pages:
        settings = [f'page = "page" (or whichever {takes} numbers the pages)']
    else:
        settings = [f'the way in which the API pages, such as offset = "offset" or page = "page" ({_WAYS})']
    if more := in_body.get(Meaning.MORE):
        settings.append(f'more = "{more.name}"')
    total = answer.hint(Meaning.TOTAL)
    if total and total.number > len(answer.rows):  # A smaller number may count only this page.
        settings.append(f'{"total_header" if total.in_header else "total"} = "{total.name}"')
    advice = f"Set {' and '.join(settings)}."
    if api.page and has_pages:
        advice += f" If it counts its pages from 0, give {api.page}=0 to start with."
    return advice
