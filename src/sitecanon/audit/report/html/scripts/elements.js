// Making elements. Text is only ever appended as text, so that nothing from a site can become markup.

function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children.flat(2).filter((child) => child || child === 0));
  return made;
}

const heading = (...children) => element("h2", { tabindex: -1 }, ...children);
const note = (text) => text && element("span", { class: "note" }, text);
const notice = (text) => element("p", { class: "notice" }, text);
const badge = (kind, label) => element("span", { class: `badge ${kind}` }, label);
const stateBadge = (state) => (state ? badge(state, stateLabels.get(state) ?? state) : badge("", "Not seen"));

function address(view, parameters) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)).toString();
  return query ? `#${view}?${query}` : `#${view}`;
}

function urlText(url) {
  const [, origin, rest] = /^(https?:\/\/[^/]*(?=\/.))?(.*)$/s.exec(readable(url));
  return [origin && element("span", { class: "origin" }, origin), rest];
}

const pageLink = (url) => element("a", { class: "url", href: address("page", { url }) }, urlText(url));

function liveLink(url) {
  return /^https?:\/\//i.test(url) && element("a", { href: url, rel: "noreferrer" }, "Open it on the site");
}

// Takes pairs of a term and its description, and leaves out those with none.
function definitions(...pairs) {
  const filled = pairs.filter(([, description]) => description);
  return element(
    "dl",
    { class: "card" },
    filled.flatMap(([term, description]) => [element("dt", {}, term), element("dd", {}, description)]),
  );
}

function causeBadges(cause) {
  return [badge(cause.severity, cause.severity), " ", cause.novelty && badge("new", cause.novelty)];
}

function causeLink(cause, parameters = {}) {
  const href = address("cause", { id: cause.id, ...parameters });
  return element("a", { href }, about.titles[cause.code]);
}
