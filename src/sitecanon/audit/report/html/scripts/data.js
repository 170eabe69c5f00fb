// The tables that data.py packs. Each is unpacked once, when a view first needs it.

const about = JSON.parse(document.getElementById("about").textContent);
const stateLabels = new Map(about.states);
const unpacked = new Map();

function load(...names) {
  for (const name of names) {
    if (!unpacked.has(name)) unpacked.set(name, unpack(name));
  }
  return Promise.all(names.map((name) => unpacked.get(name)));
}

// Takes the indexes of pages.
async function linksTo(targets) {
  const names = new Set([...targets].map((target) => `links${Math.floor(target / about.targetsInATable)}`));
  const tables = await load(...[...names].filter((name) => document.getElementById(`table-${name}`)));
  return tables.flat().filter((link) => targets.has(link.target));
}

async function unpack(name) {
  const binary = atob(document.getElementById(`table-${name}`).textContent);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < binary.length; index++) bytes[index] = binary.charCodeAt(index);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const rows = await new Response(stream).json();
  const Row = rowClass(rows.shift());
  return rows.map((values, index) => new Row(values, index));
}

// A row has its `index`, by which other tables name it, and a property for each column.
function rowClass(columns) {
  class Row {
    constructor(values, index) {
      this.values = values;
      this.index = index;
    }
  }
  columns.forEach((column, position) => {
    Object.defineProperty(Row.prototype, column, {
      get() {
        return this.values[position];
      },
    });
  });
  return Row;
}
