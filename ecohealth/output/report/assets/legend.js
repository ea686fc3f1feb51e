// A layer of map_layers.py in one period: each unit's colour, and the legend.

class Colouring {
  constructor(run, layer, period) {
    const column = run[layer.source].get(layer.name);
    const { noData } = payload;
    const classes = layer.classes.filter((one) => one.label !== noData.label);
    const downward = [...classes].reverse();
    const classOf = (row) => {
      if (row < 0 || !column.has(row)) return noData;
      const value = column.style === "text" ? column.text(row) : column.values[row];
      const holds = (one) => ("value" in one ? one.value === value : value >= (one.least ?? value));
      return downward.find(holds) ?? noData;
    };
    const rows = run.rowsOf[period];
    const ofUnit = Array.from(rows, classOf);
    this.counts = new Map(classes.map((one) => [one, 0]));
    for (const one of ofUnit) this.counts.set(one, (this.counts.get(one) ?? 0) + 1);
    const dotted = Array.from(rows, (row) => layer.marksPartial && row >= 0 && isPartial(run[layer.source], row));
    this.partial = dotted.filter(Boolean).length;
    this.swatchOf = (unit) => (dotted[unit] ? { ...ofUnit[unit], dotted: true } : ofUnit[unit]);
    this.describe = (unit) => (rows[unit] >= 0 && column.text(rows[unit])) || noData.label;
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
  return payload.years.map((year, period) => {
    const painter = new Painter(element("canvas"), atlas, 360, 360 * atlas.shape);
    painter.fill(painter.wholeView(), new Colouring(run, layer, period).swatchOf);
    return element("figure", {}, painter.canvas, element("figcaption", {}, String(year)));
  });
}
