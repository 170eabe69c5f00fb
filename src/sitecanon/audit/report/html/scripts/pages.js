// The inventory of pages, and the view of one.

const TOP_LEVEL = "/";

function numberColumn(label, key, value = (page) => page[key]) {
  return { label, key, value, isNumber: true, cell: (page) => number(value(page)) };
}

function noindexCarrier(page) {
  return page.noindex_by && `by ${about.noindexCarriers[page.noindex_by]}`;
}

async function pagesView() {
  const [pages] = await load("pages");
  const list = new List({
    noun: "URL",
    rows: pages,
    search: (matches) => (page) => matches(page.url, page.title),
    searchLabel: "Search by URL or title",
    filters: pageFilters(pages),
    columns: pageColumns(),
  });
  const content = [
    heading("Pages"),
    !about.mode &&
      element("p", {}, "These URLs are listed. To learn which can be indexed, check with --live or --crawl."),
    pages.length < about.pages &&
      notice(
        `This report keeps ${number(pages.length)} of the ${number(about.pages)} URLs, and first those with findings.`,
      ),
  ];
  return { content, list };
}

function pageFilters(pages) {
  const states = new Set(pages.map((page) => page.state));
  const sections = [...new Set(pages.map((page) => page.section))].sort();
  const always = [
    {
      name: "section",
      label: "Section",
      options: sections.map((section) => (section ? [section, readable(section)] : [TOP_LEVEL, "Top level"])),
      test: (page, section) => (page.section || TOP_LEVEL) === section,
    },
    {
      name: "findings",
      label: "Findings",
      options: [
        ["errors", "Needs a fix"],
        ["warnings", "Needs a review"],
        ["none", "None"],
      ],
      test: (page, kind) => (kind === "none" ? !page.errors && !page.warnings : page[kind] > 0),
    },
  ];
  if (!about.mode) return always;
  const indexing = {
    name: "state",
    label: "Indexing",
    options: [
      ["not", "Cannot be indexed"],
      ...about.states.filter(([state]) => state === "indexable" || states.has(state)),
    ],
    test: (page, state) => (state === "not" ? page.state !== "indexable" : page.state === state),
  };
  const listed = {
    name: "listed",
    label: "Sitemap",
    options: [
      ["yes", "Listed"],
      ["no", "Not listed"],
    ],
    test: (page, answer) => page.listed === (answer === "yes"),
  };
  return [indexing, ...always, listed];
}

function pageColumns() {
  const url = {
    label: "URL",
    key: "url",
    value: (page) => page.url,
    cell: (page) => [pageLink(page.url), note(page.title)],
  };
  const findings = [numberColumn("Errors", "errors"), numberColumn("Warnings", "warnings")];
  if (!about.mode) return [url, { label: "File", cell: placeOf }, ...findings];
  const indexing = {
    label: "Indexing",
    key: "state",
    value: (page) => page.state,
    cell: (page) => [stateBadge(page.state), note(page.detail ? readable(page.detail) : noindexCarrier(page))],
  };
  const listed = { label: "Listed", cell: (page) => (page.listed ? "yes" : "no") };
  const links = about.mode === "crawl" ? [numberColumn("Clicks", "depth"), numberColumn("Links in", "inbound")] : [];
  return [url, indexing, numberColumn("Status", "status"), listed, ...links, ...findings];
}

async function pageView({ url = "" }) {
  const [pages, alternates] = await load("pages", "alternates");
  const page = pages.find((each) => each.url === url) ?? pages.find((each) => searchable(each.url) === searchable(url));
  if (!page)
    return { content: [heading("No such page"), element("p", {}, `This report does not have ${readable(url)}.`)] };
  const content = [heading(urlText(page.url)), pageFacts(page, pages, alternates), ...(await pageFindings(page))];
  if (about.mode !== "crawl") return { content };
  const links = await linksTo(new Set([page.index]));
  content.push(element("h3", {}, `Links to it: ${number(page.inbound)}`));
  if (links.length < page.inbound) {
    const kept = `${number(links.length)} of these ${number(page.inbound)} links`;
    content.push(notice(`This report keeps ${kept}: those from the pages nearest to the home page.`));
  }
  return { content, list: links.length ? linkList(links, pages) : undefined };
}

function pageFacts(page, pages, alternates) {
  const known = new Set(pages.map((each) => each.url));
  const linked = (url) => (known.has(url) ? pageLink(url) : element("span", { class: "url" }, readable(url)));
  const versions = alternates.filter((link) => link.set === page.set);
  const withItsLinks = (each) => [
    pageLink(each.url),
    each.inbound > 0 && note(`${counted(each.inbound, "link")} to it`),
  ];
  const leadingHere = (state) => {
    const found = pages.filter((each) => each.state === state && each.detail === page.url);
    const rest = found.length > 10 && note(`and ${number(found.length - 10)} more`);
    return found.length && [...found.slice(0, 10).map(withItsLinks), rest];
  };
  return definitions(
    ["Indexing", [stateBadge(page.state), page.detail ? linked(page.detail) : [" ", noindexCarrier(page)]]],
    ["Status", page.status],
    ["Title", page.title && element("bdi", {}, page.title)],
    ["Robots", page.robots],
    ["Canonical", page.robots && (page.canonical ? linked(page.canonical) : "none")],
    [
      "hreflang",
      versions.length && versions.map(({ code, href }) => element("div", {}, element("b", {}, code), linked(href))),
    ],
    ["Language", page.language],
    ["Sitemap", page.listed ? placeOf(page) || "Listed" : "Not listed"],
    [
      "Clicks from home",
      about.mode === "crawl" && page.status && (number(page.depth) || "No link leads here from the home page"),
    ],
    ["Redirected from", leadingHere("redirect")],
    ["Canonical of", leadingHere("alias")],
    ["URL", [element("span", { class: "url" }, page.url), liveLink(page.url)]],
  );
}

async function pageFindings(page) {
  const [causes, allFindings, messages] = await load("causes", "findings", "messages");
  const isOfPage = (finding) => finding.page === page.index;
  const findings = allFindings.filter(isOfPage);
  const own = new Set(findings.map((finding) => finding.cause));
  const elsewhere = causes.filter((cause) => cause.target === page.url && !own.has(cause.index));
  const item = (cause, text) =>
    element(
      "li",
      {},
      element("span", {}, causeLink(cause), element("span", { class: "url" }, text)),
      element("span", {}, causeBadges(cause)),
    );
  const rows = (items) => element("ul", { class: "rows card" }, items);
  const total = Math.max(findings.length, page.errors + page.warnings);
  return [
    element("h3", {}, `Findings: ${number(total)}`),
    findings.length < total && notice(`This report keeps ${number(findings.length)} of them. --csv has them all.`),
    findings.length > 0 &&
      rows(findings.map((finding) => item(causes[finding.cause], readable(messages[finding.message].text)))),
    elsewhere.length > 0 && element("h3", {}, "Findings on other pages about this URL"),
    elsewhere.length > 0 && rows(elsewhere.map((cause) => item(cause, cause.reach))),
  ];
}

function linkList(links, pages) {
  return new List({
    noun: "link",
    rows: links,
    search: (matches) => (link) => matches(pages[link.source].url, pages[link.source].title, link.text),
    searchLabel: "Search by page or link text",
    columns: [
      { label: "From", cell: (link) => [pageLink(pages[link.source].url), note(pages[link.source].title)] },
      { label: "Link text", cell: linkText },
    ],
  });
}
