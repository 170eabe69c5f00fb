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

-- One row.
CREATE TABLE audit (
    now DOUBLE,         -- the time against which dates are judged, in epoch seconds
    staging BOOLEAN,    -- what closes a whole site is set aside
    excluded VARCHAR);  -- a regular expression for the paths that the user left out

CREATE TABLE files (file INTEGER, name VARCHAR);
CREATE TABLE named_hosts (host VARCHAR);  -- those that the user named, with their ports

-- A file or a host that could not be had. `url` is as it was written.
CREATE TABLE fetch_failures (
    file INTEGER, line INTEGER, url VARCHAR,
    cause VARCHAR,  -- 'missing', 'too_large' or 'unreachable'
    reason VARCHAR,
    firewall VARCHAR);  -- the one that answered in the site's place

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

-- The images and video thumbnails of entries, where pages are requested. `url` is as it was written, in both tables.
CREATE TABLE media (file INTEGER, line INTEGER, page VARCHAR, kind VARCHAR, url VARCHAR);
CREATE TABLE media_faults (url VARCHAR, reason VARCHAR);

-- Only for `compare`. `media` is the number of an entry's images, videos and news, and a digest of them.
CREATE TABLE extensions (url VARCHAR, changefreq VARCHAR, priority VARCHAR, media VARCHAR);

-- Where a file departs from its format. `kind` is a `DefectKind`.
CREATE TABLE defects (kind VARCHAR, file INTEGER, line INTEGER, loc VARCHAR, detail VARCHAR);

------------------------------------------------------------------------------------------------------------------------
-- Recorded: robots.txt
------------------------------------------------------------------------------------------------------------------------

CREATE TABLE robots_warnings (file INTEGER, line INTEGER, url VARCHAR, warning VARCHAR);

-- Pages, whether or not they were requested. `id` is as in `responses` and `links`.
CREATE TABLE forbidden (id INTEGER, url VARCHAR, rule VARCHAR, pattern VARCHAR);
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

-- What keeps crawlers from all of a host's pages. `root` is its origin, with a slash.
CREATE TABLE closures (
    root VARCHAR,
    carrier VARCHAR,       -- 'robots.txt', or the 'meta' or 'header' in which every page says noindex
    rule VARCHAR,          -- of robots.txt
    has_nofollow BOOLEAN,  -- every page says that too, in the same carrier
    is_target BOOLEAN);    -- the host is known to be one of the audited site's

CREATE TABLE refused_hosts (host VARCHAR);  -- those that rendered pages asked for, and that were not named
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
    may_redirect BOOLEAN,     -- it may send a crawler to a login page instead
    stale_reason VARCHAR);    -- why the rules would no longer list a URL of the release

-- Each page that was requested. Its redirect and canonicals are keys too, and need not have been requested.
CREATE TABLE responses (
    id INTEGER, url VARCHAR,
    status INTEGER,
    failure VARCHAR,          -- why there is no status
    firewall VARCHAR,         -- the one that answered in the site's place
    redirect VARCHAR,
    refresh VARCHAR,          -- 'meta', 'header' or 'script', where that redirects a page that answers 200
    permanent BOOLEAN,
    is_html BOOLEAN,
    content_type VARCHAR,     -- without its parameters
    canonicals VARCHAR[],     -- of the head and the header. One that both give counts once
    body_canonical VARCHAR,
    noindex_in VARCHAR[],     -- 'meta' and 'header'; with '_date' after it for a past unavailable_after
    nofollow_in VARCHAR[],
    soft_404 VARCHAR,         -- 'empty' or 'error_page'
    truncated VARCHAR,        -- what the page has too much of, where only its start was read
    head_set BIGINT, header_set BIGINT, body_set BIGINT,  -- sets of rows in `alternates`
    link_set BIGINT,          -- the head's and the header's links together
    relative_alternates VARCHAR[],
    title VARCHAR,
    language VARCHAR,         -- the primary subtag of the html element's lang
    text_digest BIGINT, text_length INTEGER,  -- of the main text
    is_shell BOOLEAN,         -- it has scripts and next to no text. Where they were run, they did not fill it
    is_list BOOLEAN,          -- most of its main text is teasers for other pages
    is_rendered BOOLEAN,      -- the columns above describe it after its scripts have run, and those below are set
    raw_canonicals VARCHAR[], -- the head's canonicals before, where scripts changed them
    is_noindex_removed BOOLEAN, is_noindex_added BOOLEAN,
    script_problem VARCHAR,   -- why its scripts may not have done their work
    script_problem_cause VARCHAR);  -- 'missing_resource', 'withheld_resource' or 'exception'

CREATE TABLE links (source INTEGER, target INTEGER, followed BOOLEAN);  -- a row for each link, by ids of `responses`
CREATE TABLE unfollowed_links (url VARCHAR, targets VARCHAR[]);  -- of each page that has any
-- Only for a report that shows them: the text of each page's links, with a line in `texts` for each of `targets`.
CREATE TABLE link_texts (source INTEGER, targets INTEGER[], texts VARCHAR);
CREATE TABLE depths (id INTEGER, depth INTEGER);  -- the fewest clicks from a home page

-- The redirect maps of `--moved`, with each `*` expanded. `new` is NULL for a page that is meant to be gone.
CREATE TABLE map_rows (old VARCHAR, written VARCHAR, new VARCHAR, file INTEGER, line INTEGER);
CREATE TABLE unchecked_map_rules (file INTEGER, line INTEGER, reason VARCHAR);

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
CREATE MACRO root_of(url) AS regexp_extract(url, '^https?://[^/]*/');
CREATE MACRO path_of(url) AS regexp_replace(url, '^https?://[^/]*', '');
CREATE MACRO without_fragment(url) AS split_part(url, '#', 1);
CREATE MACRO without_index(url) AS regexp_replace(url, '/((index|default)\.[a-z]+)?$', '', 'i');
CREATE MACRO without_port(host) AS regexp_replace(host, ':[0-9]*$', '');
CREATE MACRO redacted(text) AS regexp_replace(text, $USERINFO, '://***@', 'g');

CREATE MACRO is_excluded(url) AS coalesce(regexp_full_match(path_of(url), (SELECT excluded FROM audit)), false);

-- A field of a sitemap may be megabytes long.
CREATE MACRO clipped(text) AS if(length(text) > 2500, left(text, 2500) || '…', text);

-- One spelling for URLs that differ only in their Unicode normalisation.
CREATE MACRO composed(url) AS
    if(regexp_matches(url, '%[C-F]'), nfc_normalize(coalesce(try(url_decode(url)), url)), url);

-- The one way in which two URLs differ, where a setting or a template could make them differ so. NULL for any other.
CREATE MACRO url_difference(url, other) AS CASE
    WHEN host_of(url) <> host_of(other) THEN nullif(root_of(other), '')
    WHEN path_of(url) = path_of(other) THEN 'http and https'
    WHEN rtrim(path_of(url), '/') = rtrim(path_of(other), '/') THEN 'trailing slash'
    WHEN without_index(path_of(url)) = without_index(path_of(other)) THEN 'index file'
    WHEN lower(path_of(url)) = lower(path_of(other)) THEN 'letter case'
    WHEN split_part(url, '?', 1) = split_part(other, '?', 1) THEN regexp_extract(url || '&' || other, '\?[^=&]*=?') END;

-- A rule of robots.txt without its line number.
CREATE MACRO rule_text(rule) AS regexp_extract(rule, '"(.*)"', 1);

-- A folder stands for both schemes.
CREATE MACRO in_scope(url) AS EXISTS (
    FROM folders WHERE starts_with(split_part(url, '://', 2), split_part(folder, '://', 2)));

-- The number of URLs that a sitemap lists, or that the sitemaps of an index do.
CREATE MACRO urls_in(number) AS (
    SELECT coalesce(sum(entry_count), 0) FROM (
        SELECT file AS parent, file AS child FROM sitemaps UNION SELECT file, child FROM index_links)
    JOIN (SELECT file AS child, entry_count FROM sitemaps WHERE NOT is_index) USING (child) WHERE parent = number);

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

-- The closures that are a fault. They are one finding for each host, so the checks of single pages leave those out.
CREATE TABLE closed_sites AS
FROM closures
WHERE NOT (SELECT staging FROM audit) AND NOT EXISTS (FROM closed_origins) AND (is_target OR root IN (
    SELECT root_of(url) FROM entries UNION SELECT root_of(url) FROM expected UNION SELECT root_of(url) FROM responses));

-- The responses, each with the robots directives that count: for a staging site, not those that all its pages have.
CREATE VIEW directed AS
WITH set_aside AS (
    SELECT root, list(carrier) AS of_noindex, list(carrier) FILTER (has_nofollow) AS of_nofollow
    FROM closures WHERE (SELECT staging FROM audit) GROUP BY root)
SELECT responses.* EXCLUDE (noindex_in, nofollow_in),
    list_filter(noindex_in, lambda carrier: NOT list_contains(coalesce(of_noindex, []), carrier))[1] AS noindex_by,
    NOT list_has_all(coalesce(of_nofollow, []), nofollow_in) AS nofollow,
    coalesce(list_has_any(noindex_in, of_noindex), false) AS is_reopened
FROM responses LEFT JOIN set_aside ON root = root_of(url);

-- The responses, with what follows from them. A page is `served` if it answers 200 with no refresh, and `indexable` if
-- it is also not noindex, not forbidden, and its own canonical. `inbound` counts the links to it.
CREATE TABLE pages AS
WITH listed_urls AS (
    SELECT DISTINCT url, true AS listed
    FROM (SELECT without_fragment(url) AS url FROM entries UNION ALL SELECT url FROM expected WHERE listed)
    SEMI JOIN responses USING (url)),
inbound_links AS (SELECT target AS id, count(*) AS inbound FROM links GROUP BY target)
SELECT directed.*, canonicals[1] AS canonical, depth, coalesce(listed, false) AS listed,
    status = 200 AND redirect IS NULL AS served,
    if(served, if(noindex_by IS NULL, 'index', 'noindex') || if(nofollow, ',nofollow', ',follow'), NULL) AS robots,
    coalesce(served AND noindex_by IS NULL, false)
        AND list_has_all([url], coalesce(canonicals, []))
        AND url NOT IN (SELECT url FROM forbidden) AS indexable,
    if(EXISTS (FROM link_crawl), coalesce(inbound, 0), NULL)::INTEGER AS inbound
FROM directed LEFT JOIN listed_urls USING (url) LEFT JOIN depths USING (id) LEFT JOIN inbound_links USING (id);

-- Each page beside what was expected of it. Most checks of pages start here, because it has the place to report.
-- `url` is as it was listed, so join by `key`. A page is `offered` if it is expected to answer 200 without noindex.
-- It is `open_to_indexing` if it does so, and was offered or was found by a link.
CREATE VIEW compared AS
SELECT pages.* EXCLUDE (url), pages.url AS key, file, line, coalesce(written, pages.url) AS url,
    expected.status AS expected_status, expected.redirect AS expected_redirect,
    expected.canonical AS expected_canonical, expected.robots AS expected_robots,
    expected.link_set AS expected_set, head_required, header_required, may_redirect,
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

-- Each URL that redirects, with the `head` of the longest chain that passes through it.
CREATE TABLE redirect_heads AS
WITH steps AS (SELECT url AS head, steps, is_entered, unnest(chain) AS url FROM destinations WHERE steps > 0)
SELECT url, first(head ORDER BY is_entered DESC, steps DESC, head) AS head
FROM steps SEMI JOIN redirects USING (url) GROUP BY url;

-- Each link, from the URL of its page to its destination.
CREATE VIEW link_ends AS
SELECT pages.url, pages.indexable, destinations.url AS link,
    followed, steps, loops, end_url, end_status, other_canonical
FROM links JOIN destinations ON destinations.id = target JOIN pages ON pages.id = source;

-- The URLs that were seen not to be indexable as they stand, or that robots.txt forbids.
CREATE VIEW unusable_pages AS
SELECT url, redirect, status, noindex_by, rule, canonical FROM pages FULL JOIN forbidden USING (url)
WHERE (status IS NOT NULL AND NOT indexable) OR rule IS NOT NULL;

-- The home pages of a site without a sitemap, on which its whole crawl hangs, each with its first problem.
CREATE VIEW lone_homes AS
SELECT written AS url, final_url, if(final_url IS NULL, status, final_status) AS end_status, rule, noindex_by,
    CASE WHEN rule IS NOT NULL THEN 'forbidden'
         WHEN end_status IS NULL AND failure IS NULL THEN 'leaves_scope'
         WHEN end_status >= 400 THEN 'error'
         WHEN noindex_by IS NOT NULL THEN 'noindex' END AS problem
FROM pages FULL JOIN forbidden USING (url) JOIN homes USING (url) LEFT JOIN redirects USING (url)
WHERE NOT EXISTS (FROM expected) AND root_of(url) NOT IN (SELECT root FROM closed_sites);

------------------------------------------------------------------------------------------------------------------------
-- Derived: the inventory
------------------------------------------------------------------------------------------------------------------------

CREATE VIEW known_urls AS SELECT url FROM entries UNION SELECT url FROM responses UNION SELECT url FROM forbidden;

-- The key of each URL that a sitemap, a map or a release spells otherwise.
CREATE TABLE spellings AS
SELECT written, arg_max(url, is_expected) AS key FROM (
    SELECT written, url, false AS is_expected FROM entries WHERE written IS NOT NULL
    UNION ALL
    SELECT written, url, true FROM expected WHERE written <> url)
GROUP BY written;

-- The URLs that were requested or that robots.txt forbids. Where there is none, the listed ones.
-- `state` says whether a URL can be indexed, or gives the first reason why not, and `detail` is that reason's value.
CREATE VIEW url_states AS
WITH inbound_links AS (
    SELECT target AS id, count(*) AS links FROM links SEMI JOIN forbidden ON id = target GROUP BY ALL
)
SELECT url, coalesce(pages.id, forbidden.id) AS id, depth, link_set,
    CASE WHEN rule IS NOT NULL THEN 'forbidden'
         WHEN status IS NULL THEN 'unreachable'
         WHEN redirect IS NOT NULL THEN 'redirect'
         WHEN NOT served THEN 'error'
         WHEN noindex_by IS NOT NULL THEN 'noindex'
         WHEN soft_404 IS NOT NULL THEN 'soft_404'
         WHEN NOT indexable THEN 'alias'
         ELSE 'indexable' END AS state,
    coalesce(rule, failure, redirect, if(state = 'alias', array_to_string(canonicals, ' and '), NULL)) AS detail,
    coalesce(listed, url IN (SELECT url FROM expected WHERE listed)) AS listed,
    coalesce(inbound, links, if(EXISTS (FROM link_crawl), 0, NULL)) AS inbound
FROM pages FULL JOIN forbidden USING (url) LEFT JOIN inbound_links ON inbound_links.id = forbidden.id
UNION ALL BY NAME
SELECT url, min(link_set) AS link_set, 'listed' AS state, true AS listed
FROM entries WHERE NOT EXISTS (FROM responses) AND NOT EXISTS (FROM forbidden) GROUP BY url;

-- One row: the path of the deepest folder that holds all of the site's own pages.
CREATE TABLE site_folder AS
WITH span AS (
    SELECT min(path_of(url)) AS first, max(path_of(url)) AS last FROM url_states
    WHERE (listed OR depth IS NOT NULL) AND state IN ('indexable', 'alias', 'listed') AND root_of(url) <> ''),
prefixes AS (SELECT first[:unnest(generate_series(1, length(first)))] AS prefix, last FROM span)
SELECT coalesce(max(prefix), '/') AS folder FROM prefixes
WHERE starts_with(last, prefix) AND regexp_full_match(prefix, '[^?]*/');

-- Those URLs, each with its section: its first folder within the site's, after any language code. A folder with nothing
-- in it but its own page is no section, and such a page's is empty.
CREATE TABLE inventory AS
WITH paths AS (
    SELECT url_states.*, if(starts_with(path_of(url), folder), path_of(url)[length(folder):], path_of(url)) AS path
    FROM url_states, site_folder),
placed AS (
    SELECT * EXCLUDE (path), regexp_replace(path, '^/[a-z]{2}([-_][A-Za-z]{2}|-[Hh]an[st])?/', '/') AS rest,
        regexp_extract(rest, '^/[^/?]+/') AS first_folder
    FROM paths),
sections AS (
    SELECT DISTINCT first_folder, first_folder AS section FROM placed WHERE regexp_matches(rest, '^/[^/?]+/[^?]')
)
SELECT placed.* EXCLUDE (rest, first_folder), coalesce(section, '') AS section
FROM placed LEFT JOIN sections USING (first_folder);

------------------------------------------------------------------------------------------------------------------------
-- Derived: canonicals and duplicates
------------------------------------------------------------------------------------------------------------------------

-- Each page that may be indexed and names one other URL as its canonical, with where that one's redirects end.
CREATE TABLE aliases AS
SELECT pages.url, canonical, language, text_digest, steps, loops, coalesce(end_url, canonical) AS end_url
FROM pages LEFT JOIN destinations ON destinations.url = canonical
WHERE served AND noindex_by IS NULL AND len(canonicals) = 1 AND canonical <> pages.url;

-- The aliases whose canonicals come round to a page that was passed before.
CREATE TABLE canonical_loops AS
WITH RECURSIVE onward AS (SELECT url, end_url FROM aliases WHERE end_url <> url),
walks AS (
    SELECT url, [url] AS passed, end_url AS next FROM onward
    UNION ALL
    SELECT walks.url, list_append(passed, next), onward.end_url FROM walks JOIN onward ON onward.url = next
    WHERE NOT list_contains(passed, next) AND len(passed) <= $MAX_REDIRECTS)
SELECT url, list_append(passed, next) AS circle FROM walks WHERE list_contains(passed, next);

-- The canonicals that many different pages name. A query makes no other page, and nor does another folder with the same
-- last segment, as in the versions of a manual.
CREATE TABLE crowded_canonicals AS
WITH others AS (
    SELECT canonical, text_digest, without_index(split_part(url, '?', 1)) AS page FROM aliases
    WHERE parse_filename(page) <> parse_filename(without_index(split_part(canonical, '?', 1))))
SELECT canonical, least(count(DISTINCT page), count(DISTINCT text_digest)) AS crowd
FROM others GROUP BY canonical HAVING crowd >= 5;

-- The aliases whose canonical is at fault, each with its worst fault.
CREATE TABLE canonical_faults AS
WITH local_hosts AS MATERIALIZED (
    SELECT host FROM (SELECT DISTINCT unnest([host_of(url), host_of(canonical)]) AS host FROM aliases)
    WHERE is_local_host(without_port(host)))
SELECT file, line, compared.url, key, aliases.canonical AS target, steps, end_url, circle, crowd, forbidden.rule,
    final.status, final.noindex_by, final.canonical AS next_canonical,
    aliases.language, final.language AS other_language,
    CASE WHEN NOT regexp_matches(end_url, '^https?://') THEN 'not_http'
         WHEN host_of(end_url) IN (FROM local_hosts) AND host_of(key) NOT IN (FROM local_hosts) THEN 'local_host'
         WHEN regexp_matches(end_url, '^https?://[^/]*https?:?//') THEN 'two_origins'
         WHEN rtrim(lower(end_url), '/') = rtrim(lower(rtrim(root_of(key), '/') || path_of(key)[2:]), '/')
             AND host_of(end_url) <> host_of(key) THEN 'no_slash'
         WHEN loops THEN 'redirect_loop'
         WHEN final.status >= 400 THEN 'status'
         WHEN final.soft_404 IS NOT NULL THEN 'soft_404'
         WHEN final.noindex_by IS NOT NULL THEN 'noindex'
         WHEN forbidden.rule IS NOT NULL AND root_of(end_url) NOT IN (SELECT root FROM closed_sites) THEN 'forbidden'
         WHEN circle IS NOT NULL THEN 'loop'
         WHEN steps > 0 THEN 'redirects'
         WHEN len(final.canonicals) = 1 AND final.canonical <> final.url THEN 'chain'
         WHEN aliases.language <> final.language AND aliases.text_digest <> final.text_digest THEN 'other_language'
         WHEN crowd IS NOT NULL THEN 'crowded' END AS fault
FROM aliases JOIN compared ON key = aliases.url
LEFT JOIN pages final ON final.url = end_url
LEFT JOIN forbidden ON forbidden.url = end_url
LEFT JOIN canonical_loops ON canonical_loops.url = key
LEFT JOIN crowded_canonicals ON crowded_canonicals.canonical = aliases.canonical
WHERE fault IS NOT NULL;

-- The indexable pages whose main text another has too, each with the one of them that is best kept.
-- The pages of one hreflang set have one `family`, and are no duplicates of each other. Nor are pages in different
-- languages, or lists that happen to show the same posts under a title or a canonical of their own.
CREATE TABLE twins AS
WITH repeated AS MATERIALIZED (
    SELECT url, listed, hash(text_digest, language, if(is_list, [title, canonical], NULL)) AS content FROM pages
    WHERE indexable AND text_length >= $MIN_TEXT_LENGTH AND NOT is_shell AND soft_404 IS NULL
    QUALIFY count(*) OVER (PARTITION BY content) > 1),
naming_sets AS (SELECT link_set FROM alternates WHERE href IN (SELECT url FROM repeated)),
versions AS (
    SELECT href, min(href) OVER (PARTITION BY link_set) AS first_version
    FROM alternates SEMI JOIN naming_sets USING (link_set)),
families AS (SELECT href AS url, min(first_version) AS version_of FROM versions GROUP BY href)
SELECT url, coalesce(version_of, url) AS family,
    first(url) OVER by_merit AS original, first(family) OVER by_merit AS original_family
FROM repeated LEFT JOIN families USING (url)
WINDOW by_merit AS (PARTITION BY content ORDER BY version_of IS NULL, listed DESC, length(url), url);

CREATE VIEW duplicates AS SELECT url, original FROM twins WHERE family <> original_family;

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
    WHERE absolute AND host_of(url) IN (SELECT host_of(href) FROM unlisted)),
local_hosts AS MATERIALIZED (
    SELECT host FROM (SELECT DISTINCT unnest([host_of(url), host_of(href)]) AS host FROM unlisted)
    WHERE is_local_host(without_port(host)))
SELECT DISTINCT file, line, url, href, code, host_of(href) IN (FROM hosts) AS is_on_listed_host,
    host_of(href) IN (FROM local_hosts) AND host_of(url) NOT IN (FROM local_hosts) AS leads_to_local_host
FROM unlisted;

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

CREATE VIEW listed_olds AS SELECT url AS old FROM expected WHERE listed;

-- A listed URL with no row of its own in the map takes the row that differs from it only in Unicode normalisation.
CREATE TABLE respelled_olds AS
SELECT DISTINCT ON (listed.old) listed.old, map_rows.old AS mapped_as, new
FROM (FROM listed_olds ANTI JOIN map_rows USING (old)) AS listed
JOIN map_rows ON composed(listed.old) = composed(map_rows.old) ORDER BY listed.old, line;

-- Each old URL, and where it ends.
CREATE TABLE old_urls AS
WITH map AS (SELECT old, new FROM map_rows UNION ALL SELECT old, new FROM respelled_olds)
SELECT expected.file, expected.line, coalesce(written, expected.url) AS url, expected.url AS old,
    map.old IS NOT NULL AS mapped, map.new, mapped AND map.new IS NULL AS removed,
    coalesce(steps, 0) AS steps, coalesce(loops, false) AS loops, redirects.permanent, chain, statuses,
    coalesce(final_url, expected.url) AS end_url
FROM expected JOIN pages USING (url) LEFT JOIN redirects USING (url) LEFT JOIN map ON map.old = expected.url;

-- An old home page is a language's root or, where it is `of_site`, a host's root or the folder of all its old URLs.
CREATE TABLE old_homes AS
WITH hosts AS (SELECT host_of(url) AS host, min(url) AS first, max(url) AS last FROM entries GROUP BY host)
SELECT old, end_url,
    path_of(without_index(old)) = ''
        OR (old = first AND first <> last AND starts_with(last, first) AND ends_with(old, '/')) AS of_site
FROM old_urls LEFT JOIN hosts ON host = host_of(old)
WHERE of_site OR regexp_full_match(path_of(without_index(old)), '(?i)/(home|[a-z]{2}([-_]([a-z]{2}|han[st]))?)');

-- The new site's home pages: each host's root, and the pages at which a root or the old home page ends.
CREATE TABLE new_homes AS
SELECT end_url AS url FROM old_homes WHERE of_site
UNION SELECT end_url FROM destinations WHERE url = root_of(url)
UNION SELECT url FROM pages WHERE path_of(without_index(url)) = '';

-- The pages at which old URLs end that show a home page's text under another URL, as a catch-all route does.
-- A text too short to tell pages apart counts only at an old URL itself, unless that is its own canonical.
CREATE TABLE home_copies AS
WITH home_urls AS (FROM new_homes UNION SELECT end_url FROM old_homes)
SELECT url FROM pages ANTI JOIN home_urls USING (url)
WHERE text_digest IN (SELECT text_digest FROM pages SEMI JOIN home_urls USING (url) WHERE served)
    AND (text_length >= $MIN_TEXT_LENGTH OR (canonical IS DISTINCT FROM url AND url IN (SELECT old FROM old_urls)));

-- The pages whose text most of the old URLs' pages have, as a catch-all route gives. A home page may change with
-- each request, so a page with its title and about its length counts as having its text.
CREATE TABLE catch_all_pages AS
WITH home_pages AS (FROM pages SEMI JOIN new_homes USING (url)),
ends AS (
    SELECT pages.url, split_part(pages.url, '?', 1) AS page, coalesce(min(home.text_digest), pages.text_digest) AS text
    FROM pages LEFT JOIN home_pages home
        ON home.title = pages.title AND 10 * abs(home.text_length - pages.text_length) <= home.text_length
    WHERE pages.served AND pages.text_length >= $MIN_TEXT_LENGTH AND pages.url IN (SELECT end_url FROM old_urls)
    GROUP BY pages.url, pages.text_digest),
common_texts AS (
    SELECT text FROM ends GROUP BY text
    HAVING count(DISTINCT page) >= 5 AND 2 * count(DISTINCT page) > (SELECT count(DISTINCT (page, text)) FROM ends))
SELECT url FROM ends SEMI JOIN common_texts USING (text) ANTI JOIN new_homes USING (url);

-- The shells that may stand for any page. One that is its own canonical, and is like no other, is only a short page.
CREATE TABLE generic_shells AS
SELECT url FROM pages WHERE is_shell
QUALIFY canonical IS DISTINCT FROM url OR is_rendered OR count(*) OVER (PARTITION BY text_digest) > 1;

-- Each old URL, with why it does not end at an indexable page of its own, if it does not.
CREATE TABLE moves AS
SELECT old_urls.*, final.status, final.failure, final.firewall, final.canonicals, final.noindex_by,
    forbidden.rule AS end_rule, closed.root IS NOT NULL AS ends_closed,
    CASE WHEN final.status <> 200 THEN 'status'
         WHEN final.status IS NULL THEN if(regexp_matches(end_url, '^https?://'), NULL, 'not_http')
         WHEN final.noindex_by IS NOT NULL AND NOT ends_closed THEN 'noindex'
         WHEN final.soft_404 IS NOT NULL THEN final.soft_404
         WHEN forbidden.rule IS NOT NULL AND NOT ends_closed THEN 'forbidden'
         WHEN old IN (SELECT old FROM old_homes) THEN NULL
         WHEN end_url IN (FROM generic_shells) THEN 'shell'
         WHEN end_url IN (FROM home_copies) THEN 'home_page'
         WHEN end_url IN (FROM catch_all_pages) THEN 'catch_all' END AS loss
FROM old_urls LEFT JOIN pages final ON final.url = end_url LEFT JOIN forbidden ON forbidden.url = final.url
LEFT JOIN (SELECT DISTINCT root FROM closed_sites) AS closed ON closed.root = root_of(end_url);
