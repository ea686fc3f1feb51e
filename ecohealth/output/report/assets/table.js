// A table that sorts, filters and turns pages. Only the page in view is ever built.

const PAGE_ROWS = 20;
const MOST_PRINTED_ROWS = 400;

class Table {
  // `onChoose` makes each row's first cell a button. `tools` stand beside the filter.
  constructor(host, columns, { onChoose = null, tools = [] } = {}) {
    Object.assign(this, { columns, shown: columns, onChoose, sort: null, first: 0 });
    this.order = Int32Array.from(columns[0].values.keys());
    this.keeps = () => true;
    this.filter = element("input", { type: "search", placeholder: words.filter });
    this.filter.setAttribute("aria-label", words.filter);
    this.filter.oninput = () => this.select();
    const turn = (label, by) => element("button", { onclick: () => this.turn(by) }, label);
    this.buttons = [turn(words.previous, -PAGE_ROWS), turn(words.next, PAGE_ROWS)];
    this.table = element("table");
    this.status = element("span");
    this.controls = element("div", { className: "controls" }, tools, this.filter);
    host.append(
      this.controls,
      element("div", { className: "scroll" }, this.table),
      element("div", { className: "pager" }, this.status, this.buttons),
    );
    addEventListener("beforeprint", () => {
      if (this.rows.length <= MOST_PRINTED_ROWS) this.draw(0, MOST_PRINTED_ROWS);
    });
    addEventListener("afterprint", () => this.draw());
  }

  // A row matches if each word of the filter is in one of its texts, grades or years.
  matchers() {
    const terms = this.filter.value.toLowerCase().split(/\s+/).filter(Boolean);
    const searched = this.columns.filter((c) => /text|grade/.test(c.style) || /^year/.test(c.name));
    return terms.map((term) => (row) =>
      searched.some((column) => column.text(row).toLowerCase().includes(term)),
    );
  }

  select() {
    const tests = [this.keeps, ...this.matchers()];
    this.rows = this.order.filter((row) => tests.every((test) => test(row)));
    this.first = 0;
    this.draw();
  }

  // Missing values go last either way.
  sortBy(column, sign) {
    const keys = column.sortKeys().map((key) => (Number.isNaN(key) ? Infinity : sign * key));
    this.order.sort((a, b) => keys[a] - keys[b] || a - b);
    this.sort = { column, sign };
  }

  turn(by) {
    this.first += by;
    this.draw();
  }

  draw(first = this.first, size = PAGE_ROWS) {
    const rows = Array.from(this.rows.subarray(first, first + size));
    const [last, count] = [first + rows.length, this.rows.length];
    this.table.replaceChildren(
      element("thead", {}, element("tr", {}, this.shown.map((column) => this.heading(column)))),
      element("tbody", {}, rows.map((row) => this.line(row))),
    );
    const range = { first: counted(first + 1), last: counted(last), count: counted(count) };
    this.status.textContent = count ? say("rows", range) : words.noRows;
    this.buttons[0].disabled = first === 0;
    this.buttons[1].disabled = last >= count;
    for (const button of this.buttons) button.hidden = count <= PAGE_ROWS;
  }

  heading(column) {
    const onclick = () => {
      this.sortBy(column, this.sort?.column === column ? -this.sort.sign : 1);
      this.select();
      this.table.querySelector("[aria-sort] button").focus();
    };
    const button = element("button", { onclick }, column.heading);
    const heading = element("th", { className: column.style, scope: "col" }, button);
    if (this.sort?.column === column) {
      heading.setAttribute("aria-sort", this.sort.sign > 0 ? "ascending" : "descending");
    }
    return heading;
  }

  line(row) {
    const cells = this.shown.map((column, place) => {
      const text = column.text(row);
      if (column.style === "grade") return cell("grade", gradeChip(column, row));
      if (place || !this.onChoose) return cell(column.style, text);
      return cell(column.style, element("button", { className: "link" }, text));
    });
    const onclick = this.onChoose && (() => this.onChoose(row));
    return element("tr", { className: onclick ? "choosable" : "", onclick }, cells);
  }
}
