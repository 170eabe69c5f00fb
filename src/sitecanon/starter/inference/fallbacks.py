"""Joining two templates that differ only in a slug and an id, as `{slug|id}`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product

from sitecanon.starter.inference.speller import Speller
from sitecanon.starter.inference.templates import Slot, SlotTemplate
from sitecanon.starter.inference.terms import Term
from sitecanon.urls.encoding import trim


def with_fallbacks(speller: Speller, votes: Mapping[SlotTemplate, set[str]]) -> Iterator[tuple[SlotTemplate, set[str]]]:
    """Yield each joined template, with the paths of both."""
    slots_between: defaultdict[tuple[SlotTemplate, SlotTemplate], list[Slot]] = defaultdict(list)
    for template in votes:
        for position, part in enumerate(template):
            if isinstance(part, Slot):
                slots_between[template[:position], template[position + 1 :]].append(part)
    for (before, after), slots in slots_between.items():
        slugs = [slot for slot in slots if slot.is_text and slot.term.is_column and not slot.is_url]
        ids = [slot for slot in slots if slot.term.is_integer]
        for slug, number in product(slugs, ids):
            by_slug = votes[*before, slug, *after]
            by_id = votes[*before, number, *after] - by_slug
            if not (by_id and _is_id_of(number.term, slug.term)):
                continue
            joined = replace(slug, fallback=number.term)
            pattern = _needed_pattern(speller, (*before, joined, *after), slug.term, by_slug, by_id)
            yield (*before, replace(joined, pattern=pattern), *after), by_slug | by_id


def _needed_pattern(speller: Speller, template: SlotTemplate, slug: Term, by_slug: set[str], by_id: set[str]) -> str:
    """Give the pattern of the slugs in use, if a row that has a slug is listed by its id all the same."""
    values = speller.frame.columns[slug]
    paths = speller.paths(template)
    if by_id.issubset(paths):
        return ""
    return _slug_pattern([trim(value) for value, path in zip(values, paths, strict=True) if value and path in by_slug])


def _slug_pattern(slugs: Sequence[str]) -> str:
    """Write a regex for slugs like these: plain ASCII, with the marks that they have. Give none for others."""
    if not all(slug.isascii() for slug in slugs):
        return ""
    other_marks = sorted({mark for slug in slugs for mark in slug if not (mark.isalnum() or mark in "_-")})
    body = f"[A-Za-z0-9{re.escape(''.join(other_marks))}_-]"
    return f"[A-Za-z0-9]{body}*" if all(slug[:1].isalnum() for slug in slugs) else f"{body}+"


def _is_id_of(number: Term, slug: Term) -> bool:
    """Tell whether two terms are the key and a column of the same row."""
    if slug.links:
        return (number.links, number.column) == (slug.links[:-1], slug.links[-1].column)
    return number.is_key and not number.links
