"""The tests that a person might write for one term. Each names a flag, a status or a missing value, and no rows."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from enum import Enum

from sitecanon.starter import names
from sitecanon.starter.inference.tables import SampledValue
from sitecanon.starter.inference.terms import Frame, Term
from sitecanon.starter.inference.times import has_zone, holds_times, is_past
from sitecanon.urls.cells import FALSE_WORDS, TRUE_WORDS

_RARE_SHARE = 0.02
"""A value that so few listed rows have may be of rows that were withdrawn after the sitemap was made."""
_MAX_KINDS = 12
"""A column with more different values is not a status."""
_PLAIN_VALUE = re.compile(r"[\w .:/-]{0,40}")
_KIND = r"(\w+_)?(status|state|stage|type|kind|namespace|visibility|level)"
_UNIX_FACTORS = {10: "", 13: " * 1000"}
"""By the number of digits: seconds, or milliseconds."""
_FLAG_WORDS = {*TRUE_WORDS, *FALSE_WORDS, "y", "n"}


class Plausibility(Enum):
    """How likely a person is to have written a kind of condition. It weighs the rows that one leaves out."""

    CONVENTIONAL = 1.0
    """The column's name says what it means, as `is_published` does."""
    FLAG = 0.9
    STATUS = 0.8
    PRESENCE = 0.6
    ODD = 0.3


Predicate = tuple[Plausibility, str, set[SampledValue]]
"""A condition's plausibility, its SQL, and the values that pass.

In the SQL, `{0}` is the term, and `{local_now}` the present in the site's zone.
"""


class Predicates:
    def __init__(self, frame: Frame, term: Term, values: Sequence[SampledValue], listed: Counter[SampledValue]) -> None:
        self.frame = frame
        self.term = term
        self.size = len(values)
        self.seen = set(values)
        self.present = {value for value in self.seen if value is not None}
        self.listed = listed
        self.is_identifier = frame.schema.is_identifier(term)
        self.is_flag = not self.is_identifier and all(value.lower() in _FLAG_WORDS for value in self.present)
        if term.links and not self.is_flag:
            # A parent's title repeats among its children, but a list of titles is a list of rows all the same.
            parents = frame.columns[Term(term.links[-1].table, term.links[-1].column, term.links[:-1])]
            self.is_identifier |= 2 * len(self.present) > len(set(parents) - {None})

    def offer(self, in_path: Collection[Term]) -> Iterator[Predicate]:
        if self.term.children:
            yield Plausibility.STATUS, "{0} > 0", self.seen - {"0"}
            yield Plausibility.ODD, "{0} = 0", {"0"}
            return
        if not self.term.is_column:
            return
        yield from self._of_presence()
        if self.term.is_private:
            return
        yield from self._of_first_segment(is_cut_off=replace(self.term, is_tail=True) in in_path)
        if holds_times(self.present):
            yield from self._of_time()
        elif self.term not in in_path:
            yield from self._of_kind()

    def _of_presence(self) -> Iterator[Predicate]:
        is_deletion = names.is_named(self.term.column, names.DELETED)
        yield Plausibility.CONVENTIONAL if is_deletion else Plausibility.PRESENCE, "{0} IS NULL", {None}
        if "" in self.seen:
            is_password = names.is_named(self.term.column, names.PAGE_PASSWORD)
            yield Plausibility.PRESENCE, "{0} <> ''", self.seen - {None, ""}
            plausibility = Plausibility.CONVENTIONAL if is_password else Plausibility.PRESENCE
            yield plausibility, "coalesce({0}, '') = ''", {None, ""}
        elif None in self.seen:
            yield Plausibility.PRESENCE, "{0} IS NOT NULL", self.seen - {None}
        if self.term.is_integer and "0" in self.seen and not (self.is_flag or self.term.links or self.term.is_key):
            positive: set[SampledValue] = {value for value in self.present if value.isdigit() and value != "0"}
            yield Plausibility.PRESENCE, "{0} > 0", positive

    def _of_time(self) -> Iterator[Predicate]:
        """Test a time of publication, or of expiry."""
        sides = self._time_and_now_sql()
        if not sides:
            return
        time, now = sides
        past: set[SampledValue] = {value for value in self.present if is_past(value)}
        is_publication = names.is_named(self.term.column, names.PUBLICATION_TIME)
        if is_publication or past != self.present:
            plausibility = Plausibility.CONVENTIONAL if is_publication else Plausibility.STATUS
            yield plausibility, f"{time} <= {now}", past
            yield plausibility, f"({{0}} IS NULL OR {time} <= {now})", past | {None}
        plausibility = Plausibility.ODD if past == self.present else Plausibility.PRESENCE
        if names.is_named(self.term.column, names.EXPIRY_TIME):
            plausibility = Plausibility.CONVENTIONAL
        yield plausibility, f"({{0}} IS NULL OR {time} > {now})", self.seen - past | {None}

    def _time_and_now_sql(self) -> tuple[str, str] | None:
        """Write the term and the present so that they can be compared. Give None where the database cannot."""
        dialect = self.frame.schema.reader.dialect
        example = max(self.present)
        is_text = re.search("char|text|binary", self.term.table.types[self.term.column])
        if example.isdigit():
            is_unix_time = len(example) in _UNIX_FACTORS and not is_text
            return ("{0}", dialect.unix_now + _UNIX_FACTORS[len(example)]) if is_unix_time else None
        if is_text and not dialect.has_text_times:
            return None
        return dialect.as_time.format("{0}"), "CURRENT_TIMESTAMP" if has_zone(example) else "{local_now}"

    def _of_first_segment(self, is_cut_off: bool) -> Iterator[Predicate]:
        """Test a stored path. Where URLs lack its first segment, rows under another would pass for the site's."""
        plausibility = Plausibility.CONVENTIONAL if is_cut_off else Plausibility.ODD
        matches = (re.match(r"/?[\w-]+/", value or "") for value in self.listed)
        folders = Counter(match[0] for match in matches if match)
        for folder, _ in folders.most_common(1):
            yield plausibility, f"{{0}} LIKE '{folder}%'", {value for value in self.present if value.startswith(folder)}

    def _of_kind(self) -> Iterator[Predicate]:
        """Test a flag, a status or another column whose few values repeat."""
        is_status = names.is_named(self.term.column, names.STATUS)
        repeats = 2 * len(self.present) <= self.size
        is_plain = all(_PLAIN_VALUE.fullmatch(value) for value in self.present)
        if len(self.present) > _MAX_KINDS or not is_plain or not (self.is_flag or is_status or repeats):
            return
        usual = {value for value, count in self.listed.items() if count > _RARE_SHARE * self.listed.total()}
        singles: list[set[SampledValue]] = [{value} for value in sorted(self.present)]
        for kept in filter(None, [set(self.listed), usual, *singles, *(self.seen - single for single in singles)]):
            named = kept - {None}
            dropped = self.present - kept
            length = len(kept) if self.is_identifier else min(len(named), len(dropped))
            plausibility = self._plausibility(kept, length)
            has_effect = kept != self.seen or plausibility is Plausibility.CONVENTIONAL
            if named and has_effect and length <= self._longest_list():
                yield plausibility, self._among_sql(kept, dropped), kept

    def _longest_list(self) -> int:
        """Give the most values that a condition may name. Ids are never listed, nor are amounts."""
        if self.is_identifier:
            return 1
        if not self.term.is_integer or names.is_named(self.term.column, _KIND):
            return _MAX_KINDS
        are_codes = all(len(value) == 1 for value in self.present)
        return 2 if are_codes else 0

    def _plausibility(self, kept: set[SampledValue], length: int) -> Plausibility:
        column = self.term.column
        words = {(value or "").lower() for value in kept}
        if self.is_flag:
            is_shown = names.is_named(column, names.SHOWING) and words <= {*TRUE_WORDS, "y"}
            is_not_hidden = names.is_named(column, names.HIDING) and words <= {*FALSE_WORDS, "n"}
            return Plausibility.CONVENTIONAL if is_shown or is_not_hidden else Plausibility.FLAG
        if names.is_named(column, names.STATUS) and all(re.fullmatch(names.PUBLISHED, word) for word in words):
            return Plausibility.CONVENTIONAL
        if self.is_identifier:
            return Plausibility.PRESENCE if self.term.links else Plausibility.ODD
        is_bare_number = self.term.is_integer and not names.is_named(column, _KIND)
        return Plausibility.ODD if is_bare_number else Plausibility.STATUS

    def _among_sql(self, kept: set[SampledValue], dropped: set[str]) -> str:
        """Name the values that pass or those that fail, whichever are fewer. A status that is new does not pass."""
        named = {value for value in kept if value is not None}
        is_status = names.is_named(self.term.column, names.STATUS)
        if dropped and not is_status and (None in kept or len(dropped) < len(named)):
            test = self._compare("<>", "NOT IN", dropped)
        else:
            test = self._compare("=", "IN", named)
        return f"({{0}} IS NULL OR {test})" if None in kept else test

    def _compare(self, operator: str, list_operator: str, values: Collection[str]) -> str:
        dialect = self.frame.schema.reader.dialect
        declared_type = self.term.table.types[self.term.column]
        # In an SQLite column with no type, 0 and '0' differ.
        term = "{0}" if declared_type else dialect.text("{0}")
        literals = [dialect.literal(value, declared_type or "text") for value in sorted(values)]
        if len(literals) == 1:
            return f"{term} {operator} {literals[0]}"
        return f"{term} {list_operator} ({', '.join(literals)})"
