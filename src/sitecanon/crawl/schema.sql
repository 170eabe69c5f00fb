-- The facts about a site. A crawl records them, and every check is a query over them.
--
-- `file` numbers a row of `files`, and `line` is where an entry starts in it. A column called `url` is a key from
-- `urls.keys`, unless its comment says otherwise.
--
-- `facts.py` adds three functions: earliest_moment(date), in epoch seconds; hreflang_code_fault(code); and
-- is_local_host(name). `$NAME` stands for a constant that it fills in. It splits this file at semicolons, so keep
-- those and double hyphens out of string literals.

------------------------------------------------------------------------------------------------------------------------
-- Recorded: the audit itself
------------------------------------------------------------------------------------------------------------------------

CREATE TABLE audit (now DOUBLE);  -- one row: the time against which dates are judged, in epoch seconds
CREATE TABLE files (file INTEGER, name VARCHAR);
CREATE TABLE named_hosts (host VARCHAR);  -- those that the user named, with their ports

-- A file or a host that could not be had. `url` is as it was written.
CREATE TABLE fetch_failures (
    file INTEGER, line INTEGER, url VARCHAR,
    cause VARCHAR,  -- 'missing', 'too_large' or 'unreachable'
    reason VARCHAR);

------------------------------------------------------------------------------------------------------------------------
-- Recorded: sitemaps
------------------------------------------------------------------------------------------------------------------------

-- Each sitemap or index that could be opened.
CREATE TABLE sitemaps (
    file INTEGER,
    is_index BOOLEAN,
    is_table BOOLEAN,  -- a CSV file, to which the protocol's limits do not apply
    is_whole BOOLEAN,  -- false where a defect ended the reading
    entry_count BIGINT,
    bytes BIGINT,      -- before compression; NULL unless the end was reached
    scope VARCHAR);    -- the prefix that its URLs should have

CREATE TABLE unindexed_files (file INTEGER);  -- sitemaps that lie among an index's files, and that no index names
CREATE TABLE skipped_sitemaps (files BIGINT); -- one row, where there were more files than an audit reads

-- The pages that sitemaps list.
CREATE TABLE entries (
    file INTEGER, line INTEGER,
    url VARCHAR,       -- as it is written, where it is not absolute
    written VARCHAR,   -- the loc, where that is not `url`
    absolute BOOLEAN,
    plain BOOLEAN,     -- the loc is its own key, and has nothing to escape
    lastmod VARCHAR,
    link_set BIGINT);  -- entries with the same hreflang links share one set of rows in `alternates`

-- The sitemaps that indexes list, with the same columns.
CREATE TABLE index_entries (
    file INTEGER, line INTEGER, url VARCHAR, written VARCHAR, absolute BOOLEAN, plain BOOLEAN, lastmod VARCHAR,
    link_set BIGINT);

-- Where each entry of an index led.
CREATE TABLE index_links (
    file INTEGER, line INTEGER, loc VARCHAR,
    child INTEGER,         -- the file that it names
    repeats_line INTEGER,  -- the earlier line with the same loc, in which case it was not followed
    left_folder VARCHAR);  -- the index's folder, where the child is on the same host but outside it

-- The hreflang links of entries, of heads and headers, and of decisions.
CREATE TABLE alternates (link_set BIGINT, code VARCHAR, href VARCHAR, absolute BOOLEAN);

CREATE TABLE news (file INTEGER, line INTEGER, loc VARCHAR, published VARCHAR);

-- Only for `compare`. `media` is the number of an entry's images, videos and news, and a digest of them.
CREATE TABLE extensions (url VARCHAR, changefreq VARCHAR, priority VARCHAR, media VARCHAR);

-- Where a file departs from its format. `kind` is a `DefectKind`.
CREATE TABLE defects (kind VARCHAR, file INTEGER, line INTEGER, loc VARCHAR, detail VARCHAR);

------------------------------------------------------------------------------------------------------------------------
-- Recorded: robots.txt
------------------------------------------------------------------------------------------------------------------------

CREATE TABLE robots_warnings (file INTEGER, line INTEGER, url VARCHAR, warning VARCHAR);
CREATE TABLE forbidden (url VARCHAR, rule VARCHAR);  -- pages, whether or not they were requested
CREATE TABLE forbidden_sitemaps (file INTEGER, url VARCHAR, rule VARCHAR);

CREATE TABLE undeclared_sitemaps (
    robots_url VARCHAR,
    robots_status INTEGER,
    sitemap VARCHAR,     -- NULL where any sitemap would do
    is_optional BOOLEAN);  -- the site needs no sitemap, or lives in a folder of a host that may be in other hands

------------------------------------------------------------------------------------------------------------------------
-- Recorded: pages
------------------------------------------------------------------------------------------------------------------------

-- One row, where links were followed.
CREATE TABLE link_crawl (
    is_complete BOOLEAN,     -- every link in the scope was followed
    default_limit INTEGER,   -- the default of --max-pages, where that ended the crawl
    first_home VARCHAR);

CREATE TABLE folders (folder VARCHAR);  -- links are followed into these
CREATE TABLE homes (url VARCHAR, written VARCHAR);  -- depth is counted from these

-- What a sitemap, a redirect map or the rules promise of a URL.
CREATE TABLE expected (
    url VARCHAR, written VARCHAR, file INTEGER, line INTEGER,
    listed BOOLEAN,
    status INTEGER, redirect VARCHAR, canonical VARCHAR,
    robots VARCHAR,           -- NULL for a sitemap's entry, where anything but noindex will do
    link_set BIGINT,          -- NULL where any alternates will do
    head_required BOOLEAN,    -- the head must carry the alternates. Where it need not, it still may
    header_required BOOLEAN,
    stale_reason VARCHAR);    -- why the rules would no longer list a URL of the release

-- Each page that was requested. Its redirect and canonicals are keys too, and need not have been requested.
CREATE TABLE responses (
    id INTEGER, url VARCHAR,
    status INTEGER,
    failure VARCHAR,          -- why there is no status
    redirect VARCHAR,
    refresh VARCHAR,          -- 'meta' or 'header', where that redirects a page that answers 200
    permanent BOOLEAN,
    is_html BOOLEAN,
    canonicals VARCHAR[],     -- of the head and the header. One that both give counts once
    body_canonical VARCHAR,
    noindex_by VARCHAR,       -- 'meta' or 'header'; with '_date' after it for a past unavailable_after
    nofollow BOOLEAN,
    soft_404 VARCHAR,         -- 'empty' or 'error_page'
    truncated VARCHAR,        -- what the page has too much of, where only its start was read
    head_set BIGINT, header_set BIGINT, body_set BIGINT,  -- sets of rows in `alternates`
    link_set BIGINT,          -- the head's and the header's links together
    relative_alternates VARCHAR[]);

CREATE TABLE links (source INTEGER, target INTEGER, followed BOOLEAN);  -- a row for each link, by ids of `responses`
CREATE TABLE depths (id INTEGER, depth INTEGER);  -- the fewest clicks from a home page

-- The redirect map of `--moved`. `new` is NULL for a page that is meant to be gone.
CREATE TABLE map_rows (old VARCHAR, written VARCHAR, new VARCHAR, line INTEGER);

------------------------------------------------------------------------------------------------------------------------
-- Recorded: a release, for `verify`
--
-- `verify` also makes the view release_urls (loc, lastmod, section, locale, filename) over the release's URL lists.
------------------------------------------------------------------------------------------------------------------------

CREATE TABLE closed_origins (origin VARCHAR);  -- whose robots.txt is meant to forbid everything
CREATE TABLE sampled (url VARCHAR, stands_for DOUBLE, in_depth BOOLEAN);  -- rows of `sampling`
CREATE TABLE undecided (file INTEGER, url VARCHAR, reason VARCHAR);  -- URLs for which a source failed
CREATE TABLE served_sitemaps (file INTEGER, url VARCHAR, is_published BOOLEAN);  -- whether it has the release's bytes
CREATE TABLE included_sitemaps (file INTEGER, url VARCHAR, is_index BOOLEAN, is_html BOOLEAN);

CREATE TABLE served_robots (
    url VARCHAR, status INTEGER,
    opens_closed_site BOOLEAN,
    differing_agent VARCHAR);  -- the first crawler whose rules are not the published ones

------------------------------------------------------------------------------------------------------------------------
-- Macros
------------------------------------------------------------------------------------------------------------------------

CREATE MACRO host_of(url) AS split_part(url, '/', 3);
CREATE MACRO path_of(url) AS regexp_replace(url, '^https?://[^/]*', '');
CREATE MACRO without_fragment(url) AS split_part(url, '#', 1);
CREATE MACRO without_index(url) AS regexp_replace(url, '/((index|default)\.[a-z]+)?$', '', 'i');
CREATE MACRO redacted(text) AS regexp_replace(text, $USERINFO, '://***@', 'g');

-- A field of a sitemap may be megabytes long.
CREATE MACRO clipped(text) AS if(length(text) > 2500, left(text, 2500) || '…', text);

-- One spelling for URLs that differ only in their Unicode normalisation.
CREATE MACRO composed(url) AS
    if(regexp_matches(url, '%[C-F]'), nfc_normalize(coalesce(try(url_decode(url)), url)), url);

-- A folder stands for both schemes.
CREATE MACRO in_scope(url) AS EXISTS (
    FROM folders WHERE starts_with(split_part(url, '://', 2), split_part(folder, '://', 2)));

-- Equal for equal URLs, and for those that differ by letter case, slashes or index.html.
CREATE MACRO rough_hash(url) AS
    hash(replace(replace(replace(lower(url), 'index.html', ''), 'index.htm', ''), '/', ''));

------------------------------------------------------------------------------------------------------------------------
-- Derived: sitemaps
--
-- Each derived table is made when a query first names it, so name one only once the facts below it are recorded.
------------------------------------------------------------------------------------------------------------------------

-- The entries of sitemaps and of indexes alike.
CREATE VIEW locs AS
SELECT file, line, coalesce(written, url) AS loc, url AS key, absolute, plain, lastmod
FROM (FROM entries UNION ALL FROM index_entries);

-- The entries whose date is not plainly valid and past. `moment` is NULL where it cannot be read.
CREATE TABLE unusual_dates AS
WITH unusual AS (
    FROM locs WHERE NOT (
        regexp_full_match(lastmod, $PLAIN_DATE)
        AND lastmod < (SELECT (DATE '1970-01-01' + (now // 86400 - 2)::INTEGER)::VARCHAR FROM audit))),
moments AS (SELECT lastmod, earliest_moment(lastmod) AS moment FROM (SELECT DISTINCT lastmod FROM unusual))
SELECT file, line, loc, lastmod, moment FROM unusual JOIN moments USING (lastmod);

-- Grouping by the hash alone keeps the text of all other URLs out of memory.
CREATE TABLE possible_duplicates AS
FROM entries WHERE rough_hash(url) IN (SELECT rough_hash(url) FROM entries GROUP BY ALL HAVING count(*) > 1);

------------------------------------------------------------------------------------------------------------------------
-- Derived: pages
------------------------------------------------------------------------------------------------------------------------

-- The responses, with what follows from them. A page is `served` if it answers 200 with no refresh, and `indexable` if
-- it is also not noindex, not forbidden, and its own canonical. `inbound` counts the links to it.
CREATE TABLE pages AS
WITH listed_urls AS (
    SELECT DISTINCT url, true AS listed
    FROM (SELECT without_fragment(url) AS url FROM entries UNION ALL SELECT url FROM expected WHERE listed)
    SEMI JOIN responses USING (url)),
inbound_links AS (SELECT target AS id, count(*) AS inbound FROM links GROUP BY target)
SELECT responses.*, canonicals[1] AS canonical, depth, coalesce(listed, false) AS listed,
    status = 200 AND redirect IS NULL AS served,
    if(served, if(noindex_by IS NULL, 'index', 'noindex') || if(nofollow, ',nofollow', ',follow'), NULL) AS robots,
    coalesce(served AND noindex_by IS NULL, false)
        AND list_has_all([url], coalesce(canonicals, []))
        AND url NOT IN (SELECT url FROM forbidden) AS indexable,
    if(EXISTS (FROM link_crawl), coalesce(inbound, 0), NULL)::INTEGER AS inbound
FROM responses LEFT JOIN listed_urls USING (url) LEFT JOIN depths USING (id) LEFT JOIN inbound_links USING (id);

-- Each page beside what was expected of it. Most checks of pages start here, because it has the place to report.
-- `url` is as it was listed, so join by `key`. A page is `offered` if it is expected to answer 200 without noindex.
-- It is `open_to_indexing` if it does so, and was offered or was found by a link.
CREATE VIEW compared AS
SELECT pages.* EXCLUDE (url), pages.url AS key, file, line, coalesce(written, pages.url) AS url,
    expected.status AS expected_status, expected.redirect AS expected_redirect,
    expected.canonical AS expected_canonical, expected.robots AS expected_robots,
    expected.link_set AS expected_set, head_required, header_required,
    expected_robots IS NOT NULL AS is_decided,  -- the rules say what to expect, and not only a sitemap
    coalesce(expected_status = 200 AND NOT contains(coalesce(expected_robots, ''), 'noindex'), false) AS offered,
    served AND noindex_by IS NULL AND (offered OR expected_status IS NULL) AS open_to_indexing
FROM pages LEFT JOIN expected USING (url);

-- The chain from each page that redirects. It `loops` if it repeats a URL, or is longer than Googlebot follows.
CREATE TABLE redirects AS
WITH RECURSIVE walks AS (
    SELECT url, [url] AS chain, [status] AS statuses, redirect AS next, permanent, false AS repeats
    FROM pages WHERE redirect IS NOT NULL
    UNION ALL
    SELECT walks.url, list_append(chain, next), list_append(statuses, pages.status), pages.redirect,
        walks.permanent AND coalesce(pages.permanent, true), list_contains(chain, next)
    FROM walks LEFT JOIN pages ON pages.url = next
    WHERE next IS NOT NULL AND NOT repeats AND len(chain) <= $MAX_REDIRECTS)
SELECT url, len(chain) - 1 AS steps, chain, statuses, permanent, next IS NOT NULL AS loops,
    chain[-1] AS final_url, statuses[-1] AS final_status
FROM walks WHERE len(chain) > 1 AND (next IS NULL OR repeats OR len(chain) > $MAX_REDIRECTS);

-- Each requested URL, with the page at which a visitor to it ends.
CREATE TABLE destinations AS
SELECT pages.id, pages.url, steps, loops, chain, statuses,
    coalesce(final_url, pages.url) AS end_url, final.status AS end_status,
    if(final.status = 200 AND final.noindex_by IS NULL AND len(final.canonicals) = 1 AND final.canonical <> final.url,
       final.canonical, NULL) AS other_canonical,
    -- Whether something other than a redirect leads to it.
    pages.inbound > 0 OR pages.listed OR pages.url IN (SELECT url FROM homes) AS is_entered
FROM pages LEFT JOIN redirects USING (url) LEFT JOIN pages final ON final.url = coalesce(final_url, pages.url);

-- Each link, from the URL of its page to its destination.
CREATE VIEW link_ends AS
SELECT pages.url, destinations.url AS link, followed, steps, loops, end_url, end_status, other_canonical
FROM links JOIN destinations ON destinations.id = target JOIN pages ON pages.id = source;

-- The home pages of a site without a sitemap, on which its whole crawl hangs, each with its first problem.
CREATE VIEW lone_homes AS
SELECT written AS url, final_url, if(final_url IS NULL, status, final_status) AS end_status, rule, noindex_by,
    CASE WHEN rule IS NOT NULL THEN 'forbidden'
         WHEN end_status IS NULL AND failure IS NULL THEN 'leaves_scope'
         WHEN end_status >= 400 THEN 'error'
         WHEN noindex_by IS NOT NULL THEN 'noindex' END AS problem
FROM pages FULL JOIN forbidden USING (url) JOIN homes USING (url) LEFT JOIN redirects USING (url)
WHERE NOT EXISTS (FROM expected);

------------------------------------------------------------------------------------------------------------------------
-- Derived: hreflang, whether the links come from sitemaps, heads or headers
------------------------------------------------------------------------------------------------------------------------

-- A row for each set of links that a page carries: its entry's, and its own if it can be indexed.
CREATE VIEW hreflang_pages AS
SELECT file, line, url, written, absolute, link_set FROM entries
UNION ALL
SELECT file, line, key, url, true, link_set FROM compared WHERE indexable;

-- The links of heads and headers, but for those whose targets have hreflang links in a sitemap.
CREATE TABLE page_alternates AS
FROM (FROM alternates SEMI JOIN pages USING (link_set) WHERE absolute)
ANTI JOIN (SELECT url AS href FROM entries WHERE link_set IS NOT NULL) USING (href);

-- Those of them that lead, on a known host, to no indexable page that was seen. Their return links cannot be checked.
CREATE TABLE unchecked_alternates AS
SELECT DISTINCT link_set, href FROM page_alternates
ANTI JOIN (SELECT url AS href FROM pages WHERE indexable) USING (href)
SEMI JOIN (SELECT url FROM pages UNION ALL SELECT url FROM entries) ON host_of(url) = host_of(href);

CREATE TABLE hreflang_codes AS
SELECT code, hreflang_code_fault(code) AS fault, (dense_rank() OVER (ORDER BY lower(code)) % 64)::UTINYINT AS bit
FROM (SELECT DISTINCT code FROM alternates);

-- A set is sound if its links are valid, no code repeats, and the pages that carry it are just those that it names.
-- Sums of hashes show that in one pass, without holding any URL in memory. Only the other sets are looked at closely.
CREATE TABLE suspect_sets AS
SELECT link_set FROM (
    SELECT link_set, if(lower(code) = 'x-default', 0, hash(href) >> 1)::BIGINT AS balance,
        1::UBIGINT << bit AS codes, fault IS NOT NULL OR NOT absolute AS invalid
    FROM alternates JOIN hreflang_codes USING (code)
    UNION ALL
    SELECT link_set, -(hash(url) >> 1)::BIGINT, NULL, false FROM hreflang_pages WHERE link_set IS NOT NULL)
GROUP BY link_set HAVING sum(balance) <> 0 OR bool_or(invalid) OR bit_count(bit_or(codes)) < count(codes);

CREATE TABLE suspect_links AS FROM alternates SEMI JOIN suspect_sets USING (link_set);

CREATE TABLE suspect_pages AS
SELECT file, line, url AS key, coalesce(written, url) AS url, absolute, link_set
FROM hreflang_pages SEMI JOIN suspect_sets USING (link_set);

CREATE TABLE selfless_pages AS
FROM suspect_pages ANTI JOIN (SELECT link_set, href AS key FROM suspect_links) USING (link_set, key);

-- The links to follow. A link needs no following where its target carries the very same set and that set names the
-- page. Nor does an x-default: a language chooser need not be listed, nor link back.
CREATE TABLE hreflang_pairs AS
WITH versions AS (
    SELECT link_set, href, min(code) AS code FROM suspect_links ANTI JOIN unchecked_alternates USING (link_set, href)
    WHERE absolute AND lower(code) <> 'x-default' GROUP BY ALL),
strays AS (FROM versions ANTI JOIN (SELECT link_set, key AS href FROM suspect_pages) USING (link_set, href))
SELECT file, line, key, url, link_set, href, code
FROM suspect_pages ANTI JOIN selfless_pages USING (link_set, key) JOIN strays USING (link_set) WHERE absolute
UNION ALL
SELECT file, line, key, url, link_set, href, code FROM selfless_pages JOIN versions USING (link_set) WHERE absolute;

CREATE TABLE pair_targets AS
SELECT DISTINCT url AS href, link_set AS target_set FROM hreflang_pages WHERE url IN (SELECT href FROM hreflang_pairs);

-- The pairs whose target is neither listed nor an indexable page.
CREATE TABLE unlisted_pairs AS
WITH unlisted AS MATERIALIZED (FROM hreflang_pairs ANTI JOIN pair_targets USING (href)),
hosts AS (
    SELECT DISTINCT host_of(url) AS host FROM hreflang_pages
    WHERE absolute AND host_of(url) IN (SELECT host_of(href) FROM unlisted))
SELECT DISTINCT file, line, url, href, code, host_of(href) IN (FROM hosts) AS is_on_listed_host FROM unlisted;

-- The other pairs. Google reads a page's entry, head and header alike, so the link back may be in any of them.
CREATE TABLE followed_pairs AS
WITH involved AS MATERIALIZED (
    SELECT DISTINCT link_set, lower(code) AS language, href FROM alternates
    WHERE link_set IN (SELECT link_set FROM hreflang_pairs UNION SELECT target_set FROM pair_targets)),
-- Equal for sets that differ only in order, spacing or the case of their codes.
meanings AS (SELECT link_set, bit_xor(md5_number_lower(language || ' ' || href)) AS meaning FROM involved GROUP BY ALL)
SELECT file, line, url, pairs.link_set, href, code,
    bool_or(EXISTS (FROM involved back WHERE back.link_set = target_set AND back.href = pairs.key)) AS links_back,
    bool_and(own.meaning IS DISTINCT FROM other.meaning) AS differs
FROM hreflang_pairs pairs JOIN pair_targets USING (href) JOIN meanings own USING (link_set)
LEFT JOIN meanings other ON other.link_set = target_set
GROUP BY ALL;

------------------------------------------------------------------------------------------------------------------------
-- Derived: moved URLs
------------------------------------------------------------------------------------------------------------------------

CREATE VIEW listed_olds AS SELECT DISTINCT without_fragment(url) AS old FROM entries;

-- A row of the map also stands for a listed URL that differs only in its Unicode normalisation, unless that has its own.
CREATE TABLE respelled_olds AS
SELECT DISTINCT ON (listed.old) listed.old, map_rows.old AS mapped_as, new
FROM (FROM listed_olds ANTI JOIN map_rows USING (old)) AS listed
JOIN map_rows ON composed(listed.old) = composed(map_rows.old) ORDER BY listed.old, line;

-- Each old URL, where it ends, and why that is no indexable page, if it is not.
CREATE TABLE moves AS
WITH map AS (SELECT old, new FROM map_rows UNION ALL SELECT old, new FROM respelled_olds)
SELECT expected.file, expected.line, coalesce(written, expected.url) AS url, expected.url AS old,
    map.old IS NOT NULL AS mapped, map.new, mapped AND map.new IS NULL AS removed,
    coalesce(steps, 0) AS steps, coalesce(loops, false) AS loops, redirects.permanent, chain, statuses,
    coalesce(final_url, expected.url) AS end_url,
    final.status, final.failure, final.canonicals, final.noindex_by, forbidden.rule AS end_rule,
    CASE WHEN final.status <> 200 THEN 'status'
         WHEN final.status IS NULL THEN if(regexp_matches(end_url, '^https?://'), NULL, 'not_http')
         WHEN final.noindex_by IS NOT NULL THEN 'noindex'
         WHEN final.soft_404 = 'error_page' THEN 'error_page'
         WHEN forbidden.rule IS NOT NULL THEN 'forbidden' END AS loss
FROM expected JOIN pages start USING (url) LEFT JOIN redirects USING (url) LEFT JOIN map ON map.old = expected.url
LEFT JOIN pages final ON final.url = coalesce(final_url, expected.url)
LEFT JOIN forbidden ON forbidden.url = final.url;
