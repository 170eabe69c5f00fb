// Write the page as HTML that parses back to what the browser shows, with shadow trees flattened as Google does.
() => {
  const inert = document.implementation.createHTMLDocument();
  const unseen = new Set(["script", "style", "noscript", "template"]);
  // A script may put any element into the head, but a parser would end the head there.
  const inHead = new Set(["title", "meta", "link", "base"]);

  const shownChildren = (node) => {
    const assigned = node.localName === "slot" ? node.assignedNodes() : [];
    return assigned.length ? assigned : (node.shadowRoot ?? node).childNodes;
  };
  const isKept = (node) =>
    node.parentNode === document.head ? inHead.has(node.localName) : !unseen.has(node.localName);

  const copy = (node) => {
    const clone = inert.importNode(node, false);
    // A query is escaped in the page's own encoding, and history.pushState may have changed the base.
    if (node.matches?.("a[href], link[href]:not([hreflang])") && typeof node.href === "string") {
      clone.setAttribute("href", node.href);
    }
    for (const child of shownChildren(node)) {
      if (isKept(child)) clone.append(copy(child));
    }
    return clone;
  };
  return document.documentElement ? `<!doctype html>${copy(document.documentElement).outerHTML}`.toWellFormed() : "";
};
