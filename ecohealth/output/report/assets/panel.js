// The panel beside the map: one unit's grade, its reasons, its robustness, and its history.

const paragraph = (sentences) => element("p", {}, sentences.join(words.space));
const cell = (className, ...children) => element("td", { className }, ...children);
const chipOf = (run, row) => gradeChip(run.results.grade, row, run.partial?.[row]);

// Those of the sentences that hold for a row, with its values filled in.
function spoken(run, row, ...sentences) {
  const holds = ({ values, when }) =>
    when?.[row] !== 0 && Object.values(values).every((place) => run.columns[place].has(row));
  return sentences
    .filter(holds)
    .map(({ text, values }) => filled(text, (name) => run.columns[values[name]].text(row)));
}

function part(id, title, ...children) {
  if (!children.some((child) => child?.textContent)) return null;
  return element("div", { id }, element("h4", {}, title), ...children);
}

// With no unit chosen: the two ends of the ranking.
function rankingPanel(run, period, onChoose) {
  const line = (row) => {
    const unit = run.unitOfRow[row];
    const onclick = () => onChoose(unit);
    const name = element("button", { className: "link", onclick }, run.nameOf(unit));
    const measure = run.results[run.measure].text(row);
    return element("tr", {}, cell("", name), cell("", chipOf(run, row)), cell("number", measure));
  };
  const list = (end) => element("table", { className: "ranking" }, run.rankings[period][end].map(line));
  return [
    element("p", { className: "note hint" }, words.choose),
    ...["best", "worst"].map((end) => part(end, words[end], list(end))),
  ];
}

function unitPanel(run, period, unit, onClose) {
  const { facts, note, firmness } = run.panel;
  const row = run.rowsOf[period][unit];
  const close = element("button", { className: "close", title: words.close, onclick: onClose }, "×");
  close.setAttribute("aria-label", words.close);
  const id = run.idOf(unit) === run.nameOf(unit) ? null : run.idOf(unit);
  const head = element(
    "div",
    { className: "head" },
    close,
    element("h3", {}, run.nameOf(unit)),
    element("p", { className: "note" }, [id, run.periods[period]].filter(Boolean).join(" · ")),
    chipOf(run, row),
    element("p", { id: "facts" }, spoken(run, row, ...facts).map((fact) => element("span", {}, fact))),
    element("p", { className: "note" }, spoken(run, row, note)),
  );
  const firm = part("firm", words.firm, paragraph(spoken(run, row, ...firmness)));
  return [head, reasonsOf(run, row), firm, historyOf(run, period, unit)];
}

function reasonsOf(run, row) {
  const { advice, headings, reasons, footnote } = run.panel;
  const figure = ({ column: place, full, swatches, classes }) => {
    const column = run.columns[place];
    if (!full || !column.has(row)) return cell("number", column.text(row) || "–");
    const background = swatches?.[classes[row]].colour ?? "var(--lack)";
    const bar = element("i", { style: { width: `${(100 * column.values[row]) / full}%`, background } });
    return cell("number", element("span", { className: "meter" }, bar), element("span", {}, column.text(row)));
  };
  const advised = run.columns[advice.values.label].text(row);
  const lines = reasons.map(({ label, mark, unit, cells }) =>
    element(
      "tr",
      { className: label === advised ? "advised" : "" },
      cell("", label, mark && `\u00a0${mark}`, " ", element("small", {}, unit)),
      cells.map(figure),
    ),
  );
  const titles = headings.map((one, at) => element("th", { className: at ? "number" : "" }, one));
  return part(
    "why",
    words.why,
    paragraph(spoken(run, row, advice)),
    element("table", {}, element("tr", {}, titles), lines),
    element("p", { className: "note" }, footnote),
  );
}

function historyOf(run, period, unit) {
  if (run.periods.length < 2) return null;
  const lines = run.periods.map((label, at) => {
    const row = run.rowsOf[at][unit];
    return element(
      "tr",
      { className: at === period ? "current" : "" },
      cell("", label),
      cell("", chipOf(run, row)),
      cell("number", run.results[run.measure].text(row)),
      cell("change", spoken(run, row, ...run.panel.change)),
    );
  });
  return part("history", words.history, element("table", {}, lines));
}
