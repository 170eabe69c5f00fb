// The list of causes, and the view of one.

const urlOf = (finding, pages) => finding.url ?? pages[finding.page]?.url ?? "";

// Gives a test of whether a finding's URL, page title, file or message matches.
function findingTest(matches, pages, messages) {
  const isPageFound = pages.map((page) => matches(page.url, page.title));
  const isMessageFound = messages.map((message) => matches(message.text));
  const isFileFound = about.files.map((name) => matches(name));
  return ({ page, message, file, url }) =>
    isPageFound[page] || isMessageFound[message] || isFileFound[file] || (url !== null && matches(url));
}

async function causesView() {
  const [causes, pages, findings, messages] = await load("causes", "pages", "findings", "messages");
  const kinds = [...new Set(causes.map((cause) => cause.code))].map((code) => [code, about.titles[code]]);
  const shown = [
    ["error", "Errors"],
    ["warning", "Warnings"],
    ["template", "In a shared template"],
  ];
  if (about.hasBaseline) shown.push(["new", "New"]);
  let foundByFinding = new Set();

  function search(matches) {
    const isFound = (cause) => matches(about.titles[cause.code], cause.code, cause.target);
    const found = findings.filter(findingTest(matches, pages, messages)).map((finding) => causes[finding.cause]);
    foundByFinding = new Set([...new Set(found)].filter((cause) => !isFound(cause)));
    return (cause) => foundByFinding.has(cause) || isFound(cause);
  }

  function describe(cause) {
    const link = causeLink(cause, foundByFinding.has(cause) ? { q: list.parameters.q } : {});
    return [
      link,
      cause.target ? element("span", { class: "url" }, urlText(cause.target)) : note(readable(cause.message)),
    ];
  }

  const list = new List({
    noun: "cause",
    rows: causes,
    search,
    searchLabel: "Search by page, target or message",
    filters: [
      { name: "show", label: "Show", options: shown, test: isCauseShown },
      { name: "code", label: "Kind", options: kinds, test: (cause, code) => cause.code === code },
    ],
    columns: [
      { label: "Cause", cell: describe },
      { label: "Severity", cell: causeBadges },
      { label: "Where", cell: (cause) => cause.template && "Shared template" },
      {
        label: "Pages",
        key: "pages",
        isNumber: true,
        value: (cause) => cause.pages,
        cell: (cause) => number(cause.pages || null),
      },
    ],
  });
  const isCut = findings.length < causes.reduce((sum, cause) => sum + cause.findings, 0);
  const content = [
    heading("Causes"),
    element(
      "p",
      {},
      "A cause is one thing to fix. Errors come first, and then those that touch the most indexable pages.",
    ),
    isCut &&
      notice(
        "The largest causes keep only some of their findings here, so a search may miss a page. --csv has them all.",
      ),
  ];
  return { content, list };
}

function isCauseShown(cause, show) {
  return cause.severity === show || (show === "template" && cause.template) || (show === "new" && cause.novelty);
}

async function causeView({ id }) {
  const [causes, pages, allFindings, messages] = await load("causes", "pages", "findings", "messages");
  const cause = causes.find((each) => each.id === id);
  if (!cause) return { content: [heading("No such cause"), element("p", {}, "This report does not have that cause.")] };
  const check = about.checks[cause.code];
  const findings = allFindings.filter((finding) => finding.cause === cause.index);
  const isPage = pages.some((page) => page.url === cause.target);
  const mayBeTemplate = about.mode && ["tag", "link"].includes(check.subject);
  const hasOneMessage = findings.every(({ message }) => messages[message].text === cause.message);
  const content = [
    heading(about.titles[cause.code], " ", causeBadges(cause)),
    definitions(
      ["Target", isPage ? pageLink(cause.target) : cause.target && readable(cause.target)],
      [hasOneMessage ? "What is wrong" : "For example", readable(cause.message)],
      ["Touches", cause.reach + (mayBeTemplate && !cause.template ? ", with no sign of a shared template" : "")],
      ["Why it matters", check.why],
      ["What to change", element("b", {}, cause.fix)],
      ["Code", cause.code],
    ),
    element("h3", {}, "Where"),
    findings.length < cause.findings &&
      notice(
        `This report keeps ${number(findings.length)} of its ${number(cause.findings)} findings. --csv has them all.`,
      ),
  ];
  const list = new List({
    noun: "finding",
    rows: findings,
    search: (matches) => findingTest(matches, pages, messages),
    searchLabel: "Search by page, file or message",
    columns: await findingColumns(cause, findings, hasOneMessage),
  });
  return { content, list };
}

// Leaves out the columns that would be empty, or the same in every row.
async function findingColumns(cause, findings, hasOneMessage) {
  const [pages, messages] = await load("pages", "messages");
  const isPartlyNew = cause.new < cause.findings;

  function where(finding) {
    const page = pages[finding.page];
    const url = finding.url === null ? page && pageLink(page.url) : writtenUrl(finding.url, page);
    return [url || placeOf(finding), isPartlyNew && finding.new && badge("new", "new"), note(page?.title)];
  }

  const columns = [{ label: "Page", cell: where }];
  if (!hasOneMessage) {
    columns.push({ label: "What is wrong", cell: (finding) => readable(messages[finding.message].text) });
  }
  if (about.checks[cause.code].subject === "link") {
    columns.push({ label: "Link text", cell: await linkTextCell(findings, messages) });
  }
  if (findings.some((finding) => finding.file !== null && urlOf(finding, pages))) {
    columns.push({ label: "File", cell: placeOf });
  }
  return columns;
}

async function linkTextCell(findings, messages) {
  const targetOf = (finding) => messages[finding.message].target;
  const links = await linksTo(new Set(findings.map(targetOf)));
  const byEnds = new Map(links.map((link) => [`${link.source} ${link.target}`, link]));
  return (finding) => linkText(byEnds.get(`${finding.page} ${targetOf(finding)}`));
}

// A URL just as a sitemap spells it, since the spelling may be the fault.
function writtenUrl(url, page) {
  return page
    ? element("a", { class: "url", href: address("page", { url: page.url }) }, url)
    : element("span", { class: "url" }, url);
}

function linkText(link) {
  if (!link) return note("Not kept in this report");
  return [link.text ? element("bdi", {}, link.text) : note("No text"), !link.followed && [" ", badge("", "nofollow")]];
}
