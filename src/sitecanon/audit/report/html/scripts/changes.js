// Every change since the baseline, below the summary by cause that changes.html gives.

// Each kind's label, and the class of its badge.
const CHANGE_KINDS = {
  new: ["New", "new"],
  fixed: ["Fixed", "sound"],
  unseen: ["No longer seen", "warning"],
  lost: ["No longer indexable", "error"],
  gained: ["Now indexable", "sound"],
  dropped: ["Indexable page not seen", "warning"],
  other: ["Other change of state", ""],
};

async function changesView() {
  const [changes, pages] = await load("changes", "pages");
  const known = new Set(pages.map((page) => page.url));
  const total = Object.values(about.changes).reduce((sum, count) => sum + count, 0);

  function where({ url }) {
    if (url === null) return note("No page is named");
    return known.has(url) ? pageLink(url) : element("span", { class: "url" }, urlText(url));
  }

  function what({ code, cause, doubt, before, now }) {
    if (!code) return [stateBadge(before), " → ", stateBadge(now)];
    const target = cause && element("span", { class: "url" }, urlText(cause));
    return [about.titles[code] ?? code, target, note(doubt && `Not counted as fixed, because ${about.doubts[doubt]}.`)];
  }

  const options = Object.entries(CHANGE_KINDS).map(([kind, [label]]) => [
    kind,
    `${label} (${number(about.changes[kind])})`,
  ]);
  const list = new List({
    noun: "change",
    rows: changes,
    search: (matches) => (change) => matches(change.url, change.cause, change.code, about.titles[change.code]),
    searchLabel: "Search by page or cause",
    filters: [{ name: "kind", label: "Change", options, test: (change, kind) => change.kind === kind }],
    columns: [
      { label: "Page", cell: where },
      { label: "Change", cell: ({ kind }) => badge(CHANGE_KINDS[kind][1], CHANGE_KINDS[kind][0]) },
      { label: "What", cell: what },
    ],
  });
  const content = [
    element("h3", {}, "Every change"),
    changes.length < total && notice(`This report keeps ${number(changes.length)} of the ${number(total)} changes.`),
  ];
  return { content, list };
}
