// Ties the year, the layer and the chosen unit to the map, the panel and the table.

// One choice of the map's menu in one period: each unit's colour, and the legend.
class Colouring {
  constructor(run, { column, swatches, classes, partial }, period) {
    const rows = run.rowsOf[period];
    const ofUnit = Array.from(rows, (row) => swatches[classes[row]] ?? run.noData);
    this.counts = new Map(swatches.map((one) => [one, 0]));
    for (const one of ofUnit) this.counts.set(one, (this.counts.get(one) ?? 0) + 1);
    this.partial = rows.filter((row) => partial?.[row]).length;
    this.swatchOf = (unit) => (partial?.[rows[unit]] ? { ...ofUnit[unit], dotted: true } : ofUnit[unit]);
    this.describe = (unit) => run.columns[column].text(rows[unit]) || ofUnit[unit].label;
  }

  legend() {
    const entry = (look, label, count) =>
      element("li", {}, element("i", look), label, element("small", {}, `(${counted(count)})`));
    const entries = [...this.counts].map(([one, count]) => entry({ style: { background: one.colour } }, one.label, count));
    return this.partial ? [...entries, entry({ className: "dotted" }, words.partial, this.partial)] : entries;
  }
}

// On paper nobody can switch the year, so all years stand side by side.
function everyYear(run, atlas, layer) {
  return run.periods.map((label, period) => {
    const painter = new Painter(element("canvas"), atlas, 360, 360 * atlas.shape);
    painter.fill(painter.wholeView(), new Colouring(run, layer, period).swatchOf);
    return element("figure", {}, painter.canvas, element("figcaption", {}, label));
  });
}

class Report {
  constructor(run, atlas) {
    Object.assign(this, { run, atlas, period: run.rowsOf.length - 1, unit: -1 });
    this.layer = run.maps[0];
    if (atlas) this.buildMap();
    this.buildTable();
    for (const host of document.querySelectorAll(".switch")) this.buildYearSwitch(host);
    this.showPeriod(this.period);
  }

  buildYearSwitch(host) {
    host.hidden = payload.periods.length < 2;
    host.append(
      ...this.run.periods.map((label, period) =>
        element("button", { value: period, onclick: () => this.showPeriod(period) }, label),
      ),
    );
  }

  buildMap() {
    this.map = new UnitMap(this.atlas, {
      nameOf: this.run.nameOf,
      describe: (unit) => this.colouring.describe(unit),
      onChoose: (unit) => this.showUnit(unit),
    });
    const menu = byId("layer");
    menu.append(...this.run.maps.map(({ column }) => element("option", {}, this.run.columns[column].heading)));
    menu.onchange = () => {
      this.layer = this.run.maps[menu.selectedIndex];
      this.showLayer();
    };
    addEventListener("beforeprint", () => {
      if (payload.periods.length < 2) return;
      byId("every-year").replaceChildren(...everyYear(this.run, this.atlas, this.layer));
    });
  }

  buildTable() {
    const option = (id) => {
      this[id] = element("input", { id, type: "checkbox", onchange: () => this.showRows() });
      return element("label", {}, this[id], words[id]);
    };
    const [allYears, allColumns] = [option("allYears"), option("allColumns")];
    const years = element("div", { className: "switch" });
    this.table = new Table(byId("results-table"), this.run.listed, {
      tools: [years, payload.periods.length > 1 && allYears, allColumns],
      onChoose: (row) => this.goTo(this.run.unitOfRow[row], this.run.periodOfRow[row]),
    });
    this.table.sortBy(this.run.results[payload.measure], payload.bestFirst);
  }

  showPeriod(period) {
    this.period = period;
    for (const button of document.querySelectorAll(".switch button")) {
      button.setAttribute("aria-pressed", Number(button.value) === period);
    }
    if (this.map) this.showLayer();
    this.showUnit(this.unit);
    this.showRows();
  }

  showLayer() {
    this.colouring = new Colouring(this.run, this.layer, this.period);
    this.map.paint(this.colouring.swatchOf);
    const title = [this.run.columns[this.layer.column].heading, payload.periods[this.period]];
    byId("map-title").textContent = title.filter(Boolean).join(" · ");
    byId("legend").replaceChildren(...this.colouring.legend());
    byId("legend-note").textContent = this.layer.note;
  }

  showUnit(unit) {
    this.unit = unit;
    const parts =
      unit < 0
        ? rankingPanel(this.run, this.period, (chosen) => this.goTo(chosen))
        : unitPanel(this.run, this.period, unit, () => this.goTo(-1));
    byId("panel").replaceChildren(...parts.filter(Boolean));
    this.map?.choose(unit);
  }

  // From a button, which may be far from the panel or about to vanish: the focus follows.
  goTo(unit, period = this.period) {
    if (period !== this.period) this.showPeriod(period);
    this.showUnit(unit);
    byId("panel").focus({ preventScroll: true });
    byId("panel").scrollIntoView({ block: "nearest" });
  }

  showRows() {
    const { table, run, period } = this;
    const all = this.allYears.checked;
    const keys = payload.keyColumns.filter((name) => all || name !== "year");
    table.shown = this.allColumns.checked ? table.columns : keys.map((name) => run.results[name]);
    table.keeps = (row) => all || run.periodOfRow[row] === period;
    table.select();
    const year = payload.periods[period];
    byId("results-year").textContent = year && !all ? ` · ${year}` : "";
  }
}

async function openTable(details) {
  const columns = await unpack(payload.tables[details.dataset.table]);
  const table = new Table(details, columns.map((column) => new Column(column)));
  table.controls.hidden = table.order.length <= PAGE_ROWS;
  table.select();
}

async function start() {
  if (!window.DecompressionStream) return;
  byId("needs-script").hidden = true;
  for (const details of document.querySelectorAll("details[data-table]")) {
    details.addEventListener("toggle", () => openTable(details), { once: true });
  }
  const [run, atlas] = await Promise.all([unpackRun(), payload.shapes && Atlas.unpack(payload.shapes)]);
  new Report(run, atlas);
  document.body.classList.add("ready");
}

start();
