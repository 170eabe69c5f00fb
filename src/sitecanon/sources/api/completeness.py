"""Making sure that the pages read are all of an API's rows, each once."""

import json
import re

from sitecanon.rules.schema.sources import Api
from sitecanon.sources.api.endless import EndlessPaging
from sitecanon.sources.api.hints import ID_NAMES, Meaning
from sitecanon.sources.api.response import ABSENT, ApiResponse

_PAGING_KEYS = "`page`, `offset`, `cursor`, `keyset` or `next`"
_MAX_REMEMBERED_ROWS = 1_000_000


class PagesRead:
    """A tally of the pages read so far, which refuses paging that loses or repeats rows."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self.first: ApiResponse | None = None
        self._page_by_hash: dict[int, int] = {}
        self._endless = EndlessPaging()
        self.rows = 0
        self.pages = 0

    @property
    def is_at_total(self) -> bool:
        return self.first is not None and self.first.total is not None and self.rows >= self.first.total

    def add(self, response: ApiResponse) -> None:
        """Count a page. Raise if it overlaps another, changes the total, or shows that the paging has no end."""
        first = self.first or response
        self.first = first
        self.pages += 1
        self._refuse_overlap(response, first)
        # With a key range, each page counts only the rows after its key.
        if response.rows and not self._api.keyset and response.total != first.total:
            raise response.fault(
                f"the total changed from {first.total} to {response.total} while the pages were read. Try again."
            )
        self.rows += len(response.rows)
        evidence = self._endless.detect(response, first, self.pages, self.rows)
        if evidence:
            raise response.fault(f"{evidence}. {_paging_advice(first)}")

    def finish(self, last: ApiResponse) -> None:
        """Raise unless `last` is the end of the rows."""
        api = self._api
        first = self.first or last
        if first.total is not None and self.rows < first.total:
            advice = _paging_advice(first)
            if self.pages > 1:
                advice += " If the paging is right, rows were deleted meanwhile."
            raise last.fault(f"{self.rows:,} rows came, but the API's total is {first.total:,}. {advice}")
        if not api.whole:
            self._refuse_hint_of_more(first, last)
            self._require_proof(first)
        if self.pages == 1 and _absent_path_note(first) and first.misspelled_as(api.next_path or ""):
            raise first.fault(_absent_path_note(first).strip())

    def _refuse_overlap(self, response: ApiResponse, first: ApiResponse) -> None:
        """Raise if the page repeats an earlier page or its rows, and otherwise remember its rows' hashes."""
        hashes = [hash(json.dumps(row)) for row in response.rows]
        # Empty pages are all alike, and only their request can show a loop.
        page_hash = hash(tuple(hashes) or repr(response.request))
        earlier = self._page_by_hash.setdefault(page_hash, self.pages)
        if earlier != self.pages:
            raise response.fault(f"it repeats page {earlier}. {_paging_advice(first)}")
        repeated = [index for index, row_hash in enumerate(hashes) if row_hash in self._page_by_hash]
        if repeated and not self._api.whole:
            row = response.rows[repeated[0]]
            # Rows without an id may be equal by chance.
            has_id = isinstance(row, dict) and ID_NAMES & row.keys()
            starts_the_page = repeated[0] == 0
            is_most_of_the_page = len(repeated) * 2 > len(hashes)
            if has_id or starts_the_page or is_most_of_the_page:
                raise response.fault(
                    f"the pages overlap: {len(repeated):,} of its rows came before. {_paging_advice(first)}"
                    " If the paging is right, have the API sort by a unique field, or try again when no rows"
                    " are being added."
                )
        if len(self._page_by_hash) > _MAX_REMEMBERED_ROWS:
            self._page_by_hash.clear()
        self._page_by_hash.update(dict.fromkeys(hashes, self.pages))

    def lacks_rows_of(self, response: ApiResponse) -> bool:
        """Tell whether a page has rows, and none of them was read. An API may answer page 0 as it does page 1."""
        first_rows = set(map(_identity, self.first.rows if self.first else ()))
        is_read = (_identity(row) in first_rows or hash(json.dumps(row)) in self._page_by_hash for row in response.rows)
        return bool(response.rows) and not any(is_read)

    def _require_proof(self, first: ApiResponse) -> None:
        """Refuse a lone page that is not known to be the last. An API may cap its rows and give no sign of it."""
        api = self._api
        if self.pages > 1 or api.page or api.offset or api.more or first.total is not None:
            return
        if not api.next_path:
            raise first.fault(
                f"nothing shows that these {self.rows:,} rows are all, and many APIs cap a response."
                f" {_paging_advice(first)} If one response always holds every row, set whole = true."
            )
        if _absent_path_note(first) and not _has_links_without_next(first):
            raise first.fault(
                f"nothing shows that this is the last page. {_absent_path_note(first)}If the path is right, and a last"
                " page leaves it out, set `total` or `more` too, or whole = true."
            )

    def _refuse_hint_of_more(self, first: ApiResponse, last: ApiResponse) -> None:
        complaint = self._hint_of_more(first, last)
        if complaint:
            advice = f"{_absent_path_note(first)}{_paging_advice(first)}"
            raise last.fault(f"{complaint}. {advice} Only if that field is about something else, set whole = true.")

    def _hint_of_more(self, first: ApiResponse, last: ApiResponse) -> str | None:
        """Say why there may be more rows."""
        filled_pages = self.pages if last.rows else self.pages - 1
        pages = max(filled_pages, 1)
        # A total that held over several pages is not one page's count.
        is_counted = self.pages > 1 and self.is_at_total
        total = first.hint(Meaning.TOTAL)
        if not is_counted and total and total.number > self.rows:
            return f'only {self.rows:,} of {total.number:,} rows came, by "{total.name}"'
        page_count = first.hint(Meaning.PAGES)
        # The rows may themselves be called pages.
        counts_rows = page_count and page_count.number == self.rows and "page" in first.rows_name.lower()
        if not is_counted and page_count and page_count.number > pages and not counts_rows:
            return f'only {pages:,} of {page_count.number:,} pages came, by "{page_count.name}"'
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


def _absent_path_note(response: ApiResponse) -> str:
    """Write a note if the response lacks the link or cursor that the rules name, and otherwise nothing."""
    path = response.api.next_path
    if path and response.at(path) is ABSENT:
        return f'There is no "{path}". {response.suggest_path(path)} '
    return ""


def _has_links_without_next(response: ApiResponse) -> bool:
    """Tell whether `next` is in an object of links that leaves it out on a last page.

    That of JSON:API and HAL then still has `self` (RFC 8288), and Contentful's is empty.
    """
    match = re.fullmatch(r"(.+)\.next(?:\.href)?", response.api.next or "")
    if not match:
        return False
    links_path = match[1]
    return response.at(f"{links_path}.self") is not ABSENT or response.at(links_path) == {}


def _paging_advice(response: ApiResponse) -> str:
    """Write a sentence that suggests the paging settings which fit the hints in a response."""
    api = response.api
    in_body = {hint.meaning: hint for hint in reversed(response.hints) if not hint.in_header}
    argument = "variable" if api.graphql else "parameter"
    link = in_body.get(Meaning.LINK)
    cursor = in_body.get(Meaning.CURSOR)
    offset = in_body.get(Meaning.OFFSET)
    more = in_body.get(Meaning.MORE)
    has_pages = bool(response.hint(Meaning.PAGE, Meaning.PAGES))
    if api.keyset and (api.next or not link):
        return f'Check that the API sorts by "{api.keyset.key}", and that "{api.keyset.into}" keeps the later rows.'
    if link:
        settings = [f'next = "{link.name}"']
    elif response.http.links("next"):
        return f"Leave out {_PAGING_KEYS}, so that the Link header is followed."
    elif cursor and api.cursor and api.cursor.from_ == cursor.name:
        return f'Check that "{api.cursor.into}" is the {argument} that takes the cursor.'
    elif cursor:
        into = "after" if api.graphql else "cursor"
        settings = [f'cursor = {{ from = "{cursor.name}", into = "{into}" }} (or whichever {argument} takes it)']
    elif offset:
        name = offset.name.rpartition(".")[2]
        settings = [f'offset = "{name}" (or whichever {argument} counts the rows to skip)']
    elif has_pages:
        settings = [f'page = "page" (or whichever {argument} numbers the pages)']
    else:
        settings = [f'the way in which the API pages, such as offset = "offset" or page = "page" ({_PAGING_KEYS})']
    if more:
        settings.append(f'more = "{more.name}"')
    total = response.hint(Meaning.TOTAL)
    if total and total.number > len(response.rows):  # A smaller number may count only this page.
        key = "total_header" if total.in_header else "total"
        settings.append(f'{key} = "{total.name}"')
    advice = f"Set {' and '.join(settings)}."
    if api.page and has_pages:
        advice += f" If it counts its pages from 0, give {api.page}=0 to start with."
    return advice
