// Showing the view that the address names, as in #pages?state=noindex.

// A view has a section that is already in the page, a function that builds one, or both.
const VIEWS = new Map([
  ["summary", {}],
  ["causes", { build: causesView }],
  ["cause", { build: causeView, tab: "causes", key: "id" }],
  ["pages", { build: pagesView }],
  ["page", { build: pageView, tab: "pages", key: "url" }],
  ["structure", {}],
  ...(about.hasBaseline ? [["changes", { build: changesView }]] : []),
]);
const reportTitle = document.title;
let current = {};

function readAddress() {
  const [, name, query] = /^#?([^?]*)\??(.*)$/s.exec(location.hash);
  return { name: VIEWS.has(name) ? name : "summary", parameters: Object.fromEntries(new URLSearchParams(query)) };
}

function changeParameters(changes, isSameStep = false) {
  const { name, parameters } = readAddress();
  const next = { ...parameters, ...changes };
  if (isSameStep) {
    history.replaceState(null, "", address(name, next));
  } else {
    history.pushState(null, "", address(name, next));
  }
  current.list.update(next);
}

async function route() {
  const { name, parameters } = readAddress();
  const view = VIEWS.get(name);
  const identity = `${name} ${parameters[view.key]}`;
  if (identity === current.identity) {
    current.list?.update(parameters);
    revealFilteredList(parameters);
    return;
  }
  const isFirst = !current.identity;
  const opened = { identity };
  current = opened;
  document.body.ariaBusy = "true";
  const built = (await view.build?.(parameters)) ?? { content: [] };
  if (current !== opened) return; // The reader went on while the tables were unpacked.
  opened.list = built.list;
  opened.list?.update(readAddress().parameters);
  show(name, view.tab ?? name, [...built.content, ...(built.list?.elements ?? [])]);
  const title = document.querySelector(".current h2, #built h2");
  document.title = name === "summary" ? reportTitle : `${title.textContent} · ${reportTitle}`;
  if (!isFirst) title.focus({ preventScroll: true });
  scrollTo(0, history.state?.scrolled ?? 0);
  if (!history.state) revealFilteredList(parameters);
  document.body.ariaBusy = "false";
}

// The list of changes lies below their summary, where a link to a part of it would seem to do nothing.
function revealFilteredList({ kind }) {
  if (kind) current.list?.form.scrollIntoView();
}

function show(name, tab, content) {
  document.body.dataset.view = name;
  document.body.classList.add("routed");
  document.getElementById("built").replaceChildren(...content.filter(Boolean));
  for (const section of document.querySelectorAll(".view")) {
    section.classList.toggle("current", section.id === `view-${name}`);
  }
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${tab}` ? "page" : null;
  }
}

// On paper nothing can be unfolded, and no more rows asked for.
let unfoldedForPaper = [];

function setPrinting(isPrinting) {
  current.list?.setPrinting(isPrinting);
  if (isPrinting) unfoldedForPaper.push(...document.querySelectorAll("details:not([open])"));
  for (const details of unfoldedForPaper) details.open = isPrinting;
  if (!isPrinting) unfoldedForPaper = [];
}

// A view is built too late for the browser to scroll it back by itself.
history.scrollRestoration = "manual";
addEventListener("click", ({ target }) => target.closest("a") && history.replaceState({ scrolled: scrollY }, ""));
addEventListener("hashchange", route);
addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
matchMedia("print").addEventListener("change", ({ matches }) => setPrinting(matches));
document.querySelector("nav").hidden = false;
route();
