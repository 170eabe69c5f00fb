// The table of pages. Only the rows on show are elements, so it stays quick with any number of pages.
const pageForm = document.getElementById("page-filter");
if (pageForm) {
  const [URL_, STATUS, , ELSEWHERE, LISTED, , , REDIRECTS, INDEXABLE] = Array(9).keys();
  const STEP = 100;
  const SHOW = {
    all: () => true,
    indexable: (page) => page[INDEXABLE],
    excluded: (page) => !page[INDEXABLE],
    redirects: (page) => page[REDIRECTS],
    errors: (page) => !(page[STATUS] && page[STATUS] < 400),
    unlisted: (page) => !page[LISTED],
  };
  const pages = JSON.parse(document.getElementById("page-data").textContent);
  const body = document.querySelector("#pages tbody");
  const more = document.getElementById("more");
  let chosen = [];

  function content(value, column) {
    if (column === LISTED) return value ? "yes" : "no";
    if ((column !== URL_ && column !== ELSEWHERE) || !/^https?:\/\//i.test(value)) return String(value ?? "");
    return Object.assign(document.createElement("a"), { href: value, textContent: value, rel: "noreferrer" });
  }

  function showMore() {
    for (const page of chosen.slice(body.rows.length, body.rows.length + STEP)) {
      const row = body.insertRow();
      page.slice(0, REDIRECTS).forEach((value, column) => row.insertCell().append(content(value, column)));
    }
    more.hidden = body.rows.length >= chosen.length;
  }

  function choose() {
    const text = pageForm.elements.text.value.trim().toLowerCase();
    const isShown = SHOW[pageForm.elements.show.value];
    chosen = pages.filter((page) => isShown(page) && page[URL_].toLowerCase().includes(text));
    pageForm.elements.shown.value = `${chosen.length.toLocaleString("en")} of ${pages.length.toLocaleString("en")}`;
    body.replaceChildren();
    showMore();
  }

  function sortBy(button) {
    const column = Number(button.value);
    const sign = button.parentNode.ariaSort === "ascending" ? -1 : 1;
    for (const heading of document.querySelectorAll("#pages th")) heading.ariaSort = null;
    button.parentNode.ariaSort = sign > 0 ? "ascending" : "descending";
    // Empty values go last either way.
    pages.sort(({ [column]: a }, { [column]: b }) => (a === null) - (b === null) || sign * ((a > b) - (a < b)));
    choose();
  }

  for (const button of document.querySelectorAll("#pages th button")) button.onclick = () => sortBy(button);
  more.addEventListener("click", showMore);
  pageForm.addEventListener("input", choose);
  pageForm.addEventListener("submit", (event) => event.preventDefault());
  choose();
}
