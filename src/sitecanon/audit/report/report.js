const form = document.getElementById("filter");

function filter() {
  const text = form.elements.text.value.trim().toLowerCase();
  const kind = form.elements.kind.value;
  let total = 0;
  for (const group of document.querySelectorAll("#findings article")) {
    const chosen = ["", "new", group.id, group.dataset.severity].includes(kind);
    let shown = 0;
    for (const row of group.querySelectorAll("tbody tr")) {
      const fits = `${group.id} ${row.textContent}`.toLowerCase().includes(text);
      row.hidden = !chosen || !fits || (kind === "new" && !row.matches(".new"));
      shown += !row.hidden;
    }
    group.hidden = !chosen || ((text !== "" || kind === "new") && shown === 0);
    total += shown;
  }
  form.elements.shown.value = `${total} shown`;
}

if (form) {
  form.addEventListener("input", filter);
  form.addEventListener("submit", (event) => event.preventDefault());
  // A link to a kind must lead somewhere, even if the filter was hiding it.
  document.querySelector("nav").addEventListener("click", () => {
    form.reset();
    filter();
  });
  filter();
}
