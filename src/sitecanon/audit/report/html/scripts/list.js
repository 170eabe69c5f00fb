// A table to search, filter and sort. Its whole state is in the address, so a link or Back always shows the same rows.

const ROWS_AT_ONCE = 100;
const ROWS_ON_PAPER = 5000;

// A column has a `label`, a `cell` that renders a row, and to be sortable a `key` and a `value`. A filter has a `name`,
// a `label`, `options` as pairs of a value and its label, and a `test` of a row and a value. `search` takes a matcher,
// and gives a test of a row.
class List {
  constructor({ noun, rows, columns, filters = [], search, searchLabel }) {
    Object.assign(this, { noun, rows, columns, filters, search });
    this.form = this.makeForm(searchLabel);
    this.conditions = element("p", { class: "filtered" });
    this.count = element("output", { class: "note" });
    this.headings = columns.map((column) => this.makeHeading(column));
    this.body = element("tbody", {});
    this.table = element(
      "table",
      { class: "list card" },
      element("thead", {}, element("tr", {}, this.headings)),
      this.body,
    );
    this.more = element("button", { type: "button", class: "more" }, "Show more");
    this.more.addEventListener("click", () => this.showMore());
    this.elements = [this.form, this.conditions, this.count, this.table, this.more];
  }

  makeForm(searchLabel) {
    const search = element("label", {}, searchLabel, element("input", { type: "search", name: "q" }));
    const selects = this.filters.map(({ name, label, options }) => {
      const choices = [["", "All"], ...options].map(([value, text]) => element("option", { value }, text));
      return element("label", {}, label, element("select", { name }, choices));
    });
    const form = element("form", { class: "filters", role: "search", autocomplete: "off" }, search, selects);
    form.addEventListener("submit", (event) => event.preventDefault());
    form.addEventListener("input", ({ target }) => {
      // All the keys of one search are one step for Back.
      const isSameStep = target.name === "q" && Boolean(this.parameters.q);
      changeParameters({ [target.name]: target.value, rows: "" }, isSameStep);
    });
    return form;
  }

  makeHeading({ label, key, isNumber }) {
    const attributes = { scope: "col", class: isNumber ? "number" : "" };
    if (!key) return element("th", attributes, label);
    const button = element("button", { type: "button" }, label);
    const [first, second] = isNumber ? [`-${key}`, key] : [key, `-${key}`];
    button.addEventListener("click", () => changeParameters({ sort: this.parameters.sort === first ? second : first }));
    return element("th", attributes, button);
  }

  update(parameters) {
    this.parameters = parameters;
    this.showControls();
    this.chosen = this.sorted(this.filtered());
    this.body.replaceChildren();
    this.setPrinting(false);
  }

  showControls() {
    const conditions = [];
    for (const control of this.form.elements) {
      const value = this.parameters[control.name] ?? "";
      if (control.value !== value) control.value = value;
      if (control.selectedIndex < 0) control.add(new Option(value, value, false, true));
      if (value)
        conditions.push(`${control.parentNode.firstChild.data}: ${control.selectedOptions?.[0].text ?? value}`);
    }
    this.conditions.textContent = conditions.join("; ");
    this.columns.forEach(({ key }, position) => {
      const directions = { [key]: "ascending", [`-${key}`]: "descending" };
      this.headings[position].ariaSort = (key && directions[this.parameters.sort]) || null;
    });
  }

  filtered() {
    let rows = this.rows;
    for (const { name, test } of this.filters) {
      const value = this.parameters[name];
      if (value) rows = rows.filter((row) => test(row, value));
    }
    const query = this.parameters.q?.trim();
    return query ? rows.filter(this.search(matcher(query))) : rows;
  }

  // Empty values go last either way.
  sorted(rows) {
    const sort = this.parameters.sort ?? "";
    const column = this.columns.find(({ key }) => key === sort.replace(/^-/, ""));
    if (!column) return rows;
    const sign = sort.startsWith("-") ? -1 : 1;
    const compare = (a, b) => (a === null) - (b === null) || sign * ((a > b) - (a < b));
    return [...rows].sort((a, b) => compare(column.value(a), column.value(b)));
  }

  showRows(count) {
    while (this.body.rows.length > count) this.body.lastChild.remove();
    for (const row of this.chosen.slice(this.body.rows.length, count)) {
      const cells = this.columns.map(({ label, cell, isNumber }) =>
        element("td", { "data-label": label, class: isNumber ? "number" : "" }, cell(row)),
      );
      this.body.append(element("tr", {}, cells));
    }
    const shown = this.body.rows.length;
    const part = shown < this.chosen.length ? `. The first ${number(shown)} are shown` : "";
    this.count.value = `${number(this.chosen.length)} of ${counted(this.rows.length, this.noun)}${part}`;
    this.table.hidden = !shown;
    this.more.hidden = !part;
  }

  showMore() {
    const shown = this.body.rows.length;
    changeParameters({ rows: shown + Math.max(ROWS_AT_ONCE, shown) }, true);
    this.body.rows[shown].querySelector("a")?.focus();
  }

  setPrinting(isPrinting) {
    const onScreen = Math.max(ROWS_AT_ONCE, Number(this.parameters.rows) || 0);
    this.showRows(isPrinting ? Math.max(ROWS_ON_PAPER, onScreen) : onScreen);
  }
}
