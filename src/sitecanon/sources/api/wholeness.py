"""Making sure that the pages read are all of an API's rows, each once."""

import json

from sitecanon.rules.sources import Api
from sitecanon.sources.api.answer import ABSENT, ApiAnswer
from sitecanon.sources.api.signs import Meaning, Sign, names_what_follows, words

_WAYS = "`page`, `offset`, `cursor` or `next`"
_IDS = {"id", "_id", "uid", "uuid", "documentId", "sys", "node", "objectID"}


class PagesRead:
    """What has been read so far."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._first: ApiAnswer | None = None
        self._page_by_hash: dict[int, int] = {}
        self.rows = self.pages = 0

    @property
    def is_at_total(self) -> bool:
        return self._first is not None and self._first.total is not None and self.rows >= self._first.total

    def add(self, answer: ApiAnswer) -> None:
        first = self._first = self._first or answer
        self.pages += 1
        self._refuse_overlap(answer, first)
        if (answer.rows or answer is first) and answer.total != first.total:
            raise answer.fault(
                f"the total changed from {first.total} to {answer.total} while the pages were read. Try again."
            )
        self.rows += len(answer.rows)

    def finish(self, last: ApiAnswer) -> None:
        """Raise unless `last` is the end of the rows."""
        api, first = self._api, self._first or last
        if not api.whole and (complaint := self._more(first, last)):
            raise last.fault(
                f"{complaint}. {_misspelling(api, first)}{_advice(first)} If it is complete, set whole = true."
            )
        if first.total is not None and self.rows != first.total:
            raise last.fault(f"{self.rows:,} rows came, but the API's total is {first.total:,}. {_advice(first)}")
        # A lone page may leave its link out. A name that the signs would miss must be there, or it may be misspelt.
        path, is_vouched_for = api.next_path or "", api.whole or first.total is not None or api.more
        if (hint := _misspelling(api, first)) and not (is_vouched_for or names_what_follows(tuple(path.split(".")))):
            raise first.fault(f"{hint}If a lone page leaves it out, set `total` or `more` too.")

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
            if repeated[0] == 0 or len(repeated) * 2 > len(hashes) or (isinstance(row, dict) and _IDS & row.keys()):
                raise answer.fault(
                    f"the pages overlap: {len(repeated):,} of its rows came before. {_advice(first)} If the paging is"
                    " right, have the API sort by a unique field, or try again when no rows are being added."
                )
        self._page_by_hash.update(dict.fromkeys(hashes, self.pages))

    def _more(self, first: ApiAnswer, last: ApiAnswer) -> str | None:
        """Say why there may be more rows."""
        pages = max(self.pages - (not last.rows), 1)
        # A total that held over several pages is not one page's count.
        is_counted = self.pages > 1 and self.is_at_total
        signs = sorted((*first.signs, *last.signs), key=lambda sign: sign.meaning is not Meaning.TOTAL)
        for sign in () if is_counted else signs:
            if sign.meaning is Meaning.TOTAL and sign.number > self.rows:
                return f'only {self.rows:,} of {sign.number:,} rows came, by "{sign.name}"'
            # The rows may themselves be called pages.
            if sign.meaning is Meaning.PAGES and sign.number > pages and not self._counts_rows(sign, first):
                return f'only {pages:,} of {sign.number:,} pages came, by "{sign.name}"'
        if last.more:
            return f'"{self._api.more}" says that there are more rows'
        for sign in (*last.signs, *(first.signs if pages == 1 and not self._api.next_path else ())):
            if sign.meaning is Meaning.MORE:
                return f'"{sign.name}" says that there are more rows'
        # A cursor that was followed to its end may still stand on the last page.
        if not is_counted and (onward := last.leads_on() if self.pages == 1 else last.leads_on(Meaning.LINK)):
            return f'"{onward.name}" leads to more rows'
        meanings = {sign.meaning for sign in last.signs}
        if not (self._api.parameter or self._api.next or meanings & {Meaning.TOTAL, Meaning.PAGES, Meaning.NO_MORE}):
            for sign in last.signs:
                if sign.meaning is Meaning.PAGE_SIZE and 0 < sign.number == self.rows:
                    return f'the page is full, by "{sign.name}", and nothing says that it is the last'
        return None

    def _counts_rows(self, sign: Sign, answer: ApiAnswer) -> bool:
        return sign.number == self.rows and "page" in words(answer.rows_name)


def _misspelling(api: Api, answer: ApiAnswer) -> str:
    path = api.next_path
    return f'There is no "{path}". {answer.nearest(path)} ' if path and answer.at(path) is ABSENT else ""


def _advice(answer: ApiAnswer) -> str:
    """Give the settings that fit the signs in an answer."""
    by_meaning = {sign.meaning: sign for sign in reversed(answer.signs)}
    in_body = {sign.meaning: sign for sign in reversed(answer.signs) if not sign.in_header}
    takes = "variable" if answer.api.graphql else "parameter"
    cursor, has_pages = in_body.get(Meaning.CURSOR), bool(by_meaning.keys() & {Meaning.PAGE, Meaning.PAGES})
    if link := in_body.get(Meaning.LINK):
        settings = [f'next = "{link.name}"']
    elif answer.response.links("next"):
        return f"Leave out {_WAYS}, so that the Link header is followed."
    elif cursor and answer.api.cursor and answer.api.cursor.from_ == cursor.name:
        return f'Check that "{answer.api.cursor.into}" is the {takes} that takes the cursor.'
    elif cursor and not (cursor.number and ("page" in words(cursor.name) or has_pages)):
        into = "after" if words(cursor.name) & {"end", "after"} else "cursor"
        settings = [f'cursor = {{ from = "{cursor.name}", into = "{into}" }} (or whichever {takes} takes it)']
    elif offset := in_body.get(Meaning.OFFSET):
        settings = [f'offset = "{offset.path[-1]}" (or whichever {takes} counts the rows to skip)']
    elif cursor or has_pages:
        settings = [f'page = "page" (or whichever {takes} numbers the pages)']
    else:
        settings = [f'the way in which the API pages, such as offset = "offset" or page = "page" ({_WAYS})']
    if (more := in_body.get(Meaning.MORE)) and answer.at(more.name) is True:
        settings.append(f'more = "{more.name}"')
    if totals := [sign for sign in answer.signs if sign.meaning is Meaning.TOTAL]:
        total = max(totals, key=lambda sign: sign.number)
        settings.append(f'{"total_header" if total.in_header else "total"} = "{total.name}"')
    from_zero = f" If it counts its pages from 0, give {answer.api.page}=0 to start with." if answer.api.page else ""
    return f"Set {' and '.join(settings)}.{from_zero * has_pages}"
