"""Grouping findings by their cause: the one thing that someone fixes."""

from collections import defaultdict
from dataclasses import dataclass, field

from sitecanon.audit.check import Severity
from sitecanon.audit.checks import CHECKS
from sitecanon.audit.findings import FINDING_COLUMNS, FINDING_ORDER, Finding, finding_from
from sitecanon.crawl.facts import Facts

EXAMPLES = 5

# A `part` is the findings of one query with one `cause` and `pattern`. A part with at most a fifth of its pattern's
# findings is one of many, and all such parts are one cause. But a link on many pages is worth fixing by itself.
_PARTS = """
CREATE TABLE cause_parts AS
WITH parts AS (
    SELECT part, code, subject, query, pattern, cause, count(*) AS findings FROM findings
    WHERE list_contains($codes::VARCHAR[], code) GROUP BY ALL),
weighed AS (
    SELECT *, pattern IS NOT NULL AND (subject <> 'link' OR findings < 5)
        AND 5 * findings <= sum(findings) OVER (PARTITION BY code, query, pattern) AS is_merged
    FROM parts)
SELECT part, code || '-' || left(md5(json_array(query, is_merged, if(is_merged, pattern, cause))), 12) AS cause_id
FROM weighed
"""
_REPORTED = "CREATE VIEW reported AS FROM findings JOIN cause_parts USING (part)"

# Markup is taken to come from a template where at least five pages have the fault, and they are most of the pages of
# the site or of one section.
_TEMPLATES = """
WITH candidates AS (
    SELECT url AS page, unnest([section, 'site']) AS area
    FROM inventory JOIN pages USING (url) WHERE served AND is_html),
areas AS (SELECT area, count(*) AS pages FROM candidates GROUP BY area),
faulty AS (SELECT DISTINCT cause_id, page FROM reported WHERE subject IN ('tag', 'link')),
shares AS (SELECT cause_id, area, count(*) AS faulty_pages FROM faulty JOIN candidates USING (page) GROUP BY ALL)
SELECT cause_id FROM shares JOIN areas USING (area) WHERE faulty_pages >= 5 AND 2 * faulty_pages > pages
"""
_CAUSES = """
CREATE TABLE causes AS
WITH places AS (
    SELECT cause_id, max(pages) AS pages, bool_or(indexable) AS indexable FROM reported
    GROUP BY cause_id, coalesce(page, concat(file, ':', line))),
reach AS (
    SELECT cause_id, sum(pages)::BIGINT AS pages, sum(if(indexable, pages, 0))::BIGINT AS indexable
    FROM places GROUP BY cause_id),
totals AS (
    SELECT cause_id, code, severity, count(*) AS findings, count_if(is_new)::BIGINT AS new,
        clipped(redacted(CASE
            WHEN min(cause) = max(cause) THEN min(cause)
            WHEN min(pattern) <> '' THEN min(pattern)
            WHEN min(coalesce(url, name)) = max(coalesce(url, name)) THEN min(coalesce(url, name)) END)) AS target
    FROM reported LEFT JOIN files USING (file) GROUP BY cause_id, code, severity)
SELECT *, cause_id IN ({templates}) AS template,
    row_number() OVER (
        ORDER BY severity <> 'error', indexable DESC, pages DESC, code <> 'site-closed',
            list_position($codes::VARCHAR[], code), target, cause_id) - 1 AS rank
FROM totals JOIN reach USING (cause_id)
"""
_IN_ORDER = (
    "SELECT cause_id, code, severity, target, pages, indexable, template, findings, new FROM causes ORDER BY rank"
)
_EXAMPLES = f"""
SELECT cause_id, {FINDING_COLUMNS} FROM reported
QUALIFY row_number() OVER (PARTITION BY cause_id ORDER BY {FINDING_ORDER}) <= ? ORDER BY {FINDING_ORDER}
"""


@dataclass(frozen=True)
class Cause:
    code: str
    severity: Severity
    target: str | None
    """What to fix, such as a dead URL or a rule of robots.txt. None where the findings share only their kind."""
    pages: int
    indexable: int
    """Those of the pages that are indexable, or would be without the fault."""
    template: bool
    """Whether so many pages have the fault in their markup that it is probably in a template that they share."""
    findings: int
    new: int | None
    """The findings that the baseline lacks. None without a baseline."""
    id: str
    first_findings: tuple[Finding, ...] = field(repr=False)

    @property
    def title(self) -> str:
        return CHECKS[self.code].title

    @property
    def message(self) -> str:
        """What is wrong at the first example."""
        return self.first_findings[0].message

    @property
    def fix(self) -> str:
        fix = CHECKS[self.code].fix
        return f"{fix} Look first in the template that these pages share." if self.template else fix

    @property
    def examples(self) -> list[str]:
        """The first few URLs with the fault, or else its files."""
        places = dict.fromkeys(finding.url or finding.file for finding in self.first_findings)
        return [place for place in places if place][:EXAMPLES]


def find_causes(facts: Facts, codes: list[str], examples: int) -> tuple[Cause, ...]:
    """Group the findings of `codes`, the worst cause first. Makes the table `causes`, and the view `reported`."""
    facts.execute(_PARTS, {"codes": codes})
    facts.execute(_REPORTED)
    has_pages = codes and facts.count("responses")
    facts.execute(_CAUSES.format(templates=_TEMPLATES if has_pages else "''"), {"codes": codes})
    first_findings = defaultdict(list)
    for cause_id, *row in facts.rows(_EXAMPLES, [max(examples, EXAMPLES)]):
        first_findings[cause_id].append(finding_from(facts, row))
    return tuple(
        Cause(code, severity, target, pages, indexable, template, findings, new, id, tuple(first_findings[id]))
        for id, code, severity, target, pages, indexable, template, findings, new in facts.rows(_IN_ORDER)
    )
