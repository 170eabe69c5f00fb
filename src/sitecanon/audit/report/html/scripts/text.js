// Showing and searching a site's text.

const number = (count) => count?.toLocaleString("en") ?? "";
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

function decoded(escapes) {
  try {
    return decodeURIComponent(escapes);
  } catch {
    return escapes;
  }
}

// Decodes the visible characters beyond ASCII in a URL, as an address bar does.
function readable(text) {
  const isVisible = (characters) => !/[\p{C}\p{Z}]/u.test(characters);
  return text.replace(/(?:%[89A-F][0-9A-F])+/g, (escapes) =>
    isVisible(decoded(escapes)) ? decoded(escapes) : escapes,
  );
}

function searchable(text) {
  return text
    .replace(/(?:%[0-9a-f]{2})+/gi, decoded)
    .normalize("NFC")
    .toLowerCase();
}

// Gives a test of whether any of some texts holds the query, however either is escaped. A whole URL is also tried as a
// browser spells it, with its host in Punycode, and without a last slash.
function matcher(query) {
  const spellings = [query];
  if (/^https?:\/\//i.test(query) && URL.canParse(query)) spellings.push(new URL(query).href.replace(/\/?(#.*)?$/, ""));
  const terms = spellings.map(searchable);
  return (...texts) => {
    const text = searchable(texts.join("\n"));
    return terms.some((term) => text.includes(term));
  };
}

function placeOf({ file, line }) {
  return file === null ? "" : about.files[file] + (line ? `:${line}` : "");
}
