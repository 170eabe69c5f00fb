"""The few templates of a table that are worth a closer look, each with its counterparts in other locales."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from sitecanon.starter.inference.sitemap import ListedEntries, ListedEntry
from sitecanon.starter.inference.speller import Speller
from sitecanon.starter.inference.templates import Slot, SlotTemplate, slots_of

_MAX_PER_TABLE = 40


@dataclass(frozen=True, eq=False)
class Candidate:
    speller: Speller
    templates: Mapping[str, SlotTemplate]
    """By locale. The usual template comes first."""
    entries: frozenset[ListedEntry]
    """Those of the sample that it builds."""

    @property
    def slots(self) -> list[Slot]:
        return list(dict.fromkeys(slot for template in self.templates.values() for slot in slots_of(template)))

    @cached_property
    def has_text(self) -> bool:
        """Whether its URLs hold some text of their rows. Numbers alone fit many tables."""
        template = next(iter(self.templates.values()))
        paths = {entry.path for entry in self.entries}
        rows = (row for row, path in enumerate(self.speller.paths(template)) if path in paths)
        texts = [slot for slot in slots_of(template) if slot.is_text]
        pieces = (self.speller.piece(slot, row) or "" for row in rows for slot in texts)
        return bool(texts) and not all(map(str.isdigit, pieces))


def find_candidates(
    speller: Speller, votes: Mapping[SlotTemplate, set[str]], sample: ListedEntries
) -> Iterator[Candidate]:
    """Yield the candidate that builds the most entries, then the best for the rest, and so on."""
    ranked = sorted((template for template in votes if len(votes[template]) > 1 or _stands_alone(template)), key=_cost)
    remaining = {
        template: {entry for path in votes[template] for entry in sample[path].values()} for template in ranked
    }
    for _ in range(_MAX_PER_TABLE):
        remaining = {template: entries for template, entries in remaining.items() if entries}
        if not remaining:
            return
        templates = _by_locale(remaining)
        built = _built_entries(speller, templates, sample)
        yield Candidate(speller, templates, built)
        remaining = {
            template: entries - built for template, entries in remaining.items() if template not in templates.values()
        }


def _stands_alone(template: SlotTemplate) -> bool:
    """Tell whether one URL is any evidence for a template: it ends with a text, after a slash or a colon."""
    *before, last = template[:-1] if template[-1] == "/" else template
    return isinstance(last, Slot) and last.is_text and (last.is_url or str(before[-1]).endswith(("/", ":")))


def _cost(template: SlotTemplate) -> tuple[int, ...]:
    """Rank templates that build the same paths. The one that takes more from the row is right for new rows too."""
    slots = slots_of(template)
    return (
        sum(sum(map(str.isalnum, part)) for part in template if isinstance(part, str)),
        len(slots),
        sum(slot.term.complexity + bool(slot.fallback) for slot in slots),
        sum(not slot.is_url for slot in slots),
        sum(slot.term.is_integer and not slot.term.is_key for slot in slots),
        sum("slug" not in slot.term.column.lower() for slot in slots),
    )


def _by_locale(entries: Mapping[SlotTemplate, set[ListedEntry]]) -> dict[str, SlotTemplate]:
    """Take the best template, and for each locale where another does much better, that one."""
    counts = {template: Counter(entry.locale for entry in built) for template, built in entries.items()}
    best = max(counts, key=lambda template: counts[template].total())
    main_locale = max(sorted(counts[best]), key=counts[best].__getitem__)
    templates = {main_locale: best}
    if not main_locale:
        return templates
    counterparts = [template for template in counts if 2 * counts[template][main_locale] < counts[best][main_locale]]
    for locale in sorted(set().union(*counts.values()) - {"", main_locale}):
        other = max(counterparts, key=lambda template: counts[template][locale], default=best)
        is_counterpart = counts[other][locale] > max(counts[best][locale], counts[other][main_locale])
        if is_counterpart or counts[best][locale]:
            templates[locale] = other if is_counterpart else best
    return templates


def _built_entries(
    speller: Speller, templates: Mapping[str, SlotTemplate], sample: ListedEntries
) -> frozenset[ListedEntry]:
    paths = {template: set(speller.paths(template)) for template in set(templates.values())}
    listed = (sample[path].get(locale) for locale in templates for path in paths[templates[locale]] if path in sample)
    return frozenset(filter(None, listed))
