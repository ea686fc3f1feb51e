// The panel beside the map: one unit's grade, why, how firm, and its history.

const BEST_FIRST = payload.kind === "health" ? -1 : 1;

const paragraph = (...sentences) => element("p", {}, sentences.filter(Boolean).join(words.space));
const cell = (className, ...children) => element("td", { className }, ...children);
const chipOf = (results, row) => gradeChip(results.get("grade").values[row], isPartial(results, row));
const signed = (column, row) => (column.values[row] > 0 ? "+" : "") + column.text(row);

function part(id, title, ...children) {
  if (!children.some((child) => child?.textContent)) return null;
  return element("div", { id }, element("h4", {}, title), ...children);
}

// With no unit chosen: the two ends of the ranking.
function rankingPanel(run, period, onChoose) {
  const measure = run.results.get(payload.measure);
  const rows = run.rowsOf[period].filter((row) => row >= 0 && measure.has(row));
  rows.sort((a, b) => BEST_FIRST * (measure.values[a] - measure.values[b]));
  const count = Math.min(5, Math.ceil(rows.length / 2));
  const line = (row) => {
    const unit = run.unitOfRow[row];
    const onclick = () => onChoose(unit);
    const name = element("button", { className: "link", onclick }, run.nameOf(unit));
    const grade = chipOf(run.results, row);
    return element("tr", {}, cell("", name), cell("", grade), cell("number", measure.text(row)));
  };
  const list = (some) => element("table", { className: "ranking" }, Array.from(some, line));
  return [
    element("p", { className: "note hint" }, words.choose),
    part("best", words.best, list(rows.slice(0, count))),
    part("worst", words.worst, list(rows.slice(Math.max(count, rows.length - count)).reverse())),
  ];
}

function unitPanel(run, period, unit, onClose) {
  const row = run.rowsOf[period][unit];
  const close = element("button", { className: "close", title: words.close, onclick: onClose }, "×");
  close.setAttribute("aria-label", words.close);
  const id = run.idOf(unit) === run.nameOf(unit) ? null : run.idOf(unit);
  const subtitle = [id, payload.years[period]].filter(Boolean).join(" · ");
  const head = element("div", { className: "head" }, close, element("h3", {}, run.nameOf(unit)));
  head.append(element("p", { className: "note" }, subtitle));
  if (row < 0) return [head, gradeChip(), historyOf(run, period, unit)];
  head.append(...verdictOf(run, period, row));
  return [head, reasonsOf(run, row), firmnessOf(run, row), historyOf(run, period, unit)];
}

function verdictOf({ results, details, rowsOf }, period, row) {
  const pair = (name) => {
    const column = results.get(name);
    return column?.has(row) && say("pair", { label: column.heading, value: column.text(row) });
  };
  const rank = details.get("rank");
  const ranked = () => counted(rowsOf[period].filter((one) => one >= 0 && rank.has(one)).length);
  const facts = [
    pair(payload.measure),
    rank?.has(row) && say("rank", { rank: counted(rank.values[row]), count: ranked() }),
    payload.kind === "stability" && pair("group"),
    pair("cluster"),
  ];
  return [
    chipOf(results, row),
    element("p", { id: "facts" }, facts.filter(Boolean).map((fact) => element("span", {}, fact))),
    element("p", { className: "note" }, pair("note")),
  ];
}

function meter(share, colour, text) {
  const filled = element("i", { style: { width: `${100 * share}%`, background: colour } });
  return [element("span", { className: "meter" }, filled), element("span", {}, text)];
}

function reasonsOf({ results, details }, row) {
  const health = payload.kind === "health";
  const headings = health ? [words.position, words.obstacle] : [words.shortfall];
  const standing = (name) => {
    const column = details.get(`${health ? "position" : "shortfall"}:${name}`);
    if (!column?.has(row)) return headings.map(() => cell("number", "–"));
    const value = column.values[row];
    if (!health) return cell("number", meter(value, "var(--lack)", column.text(row)));
    const { colour } = payload.grades[Math.max(1, Math.ceil(value))];
    const obstacle = details.get(`obstacle:${name}`).text(row);
    return [cell("number", meter(value / 5, colour, column.text(row))), cell("number", obstacle)];
  };
  const advice = results.get(payload.advice)?.text(row);
  const lines = payload.indicators.map(({ name, label, unit, skipped }) =>
    element(
      "tr",
      { className: label === advice ? "weakest" : "" },
      cell("", label, skipped && "\u00a0†", " ", element("small", {}, unit)),
      cell("number", results.get(name)?.text(row) || "–"),
      standing(name),
    ),
  );
  const titles = [words.value, ...headings].map((one) => element("th", { className: "number" }, one));
  return part(
    "why",
    words.why,
    paragraph(advice && say("advice", { label: advice })),
    element("table", {}, element("tr", {}, element("th", {}, words.indicator), titles), lines),
    payload.indicators.some((one) => one.skipped) && element("p", { className: "note" }, words.skipped),
  );
}

function firmnessOf({ results, details }, row) {
  const text = (name) => details.get(name)?.text(row);
  const sentences = [text("grade_kept") && say("kept", { kept: text("grade_kept") })];
  if (text("rank_low")) {
    const [low, high] = ["rank_low", "rank_high"].map((name) => details.get(name).values[row]);
    const range = say("rankRange", { low: counted(low), high: counted(high) });
    sentences.push(low === high ? words.rankFixed : range);
  }
  if (results.get("borderline")?.text(row) === payload.yes) sentences.push(words.borderline);
  if (payload.kind === "stability" && results.get("score").has(row)) {
    const score = results.get("score").values[row];
    const margin = Math.min(...[1.5, 2.5, 3.5, 4.5].map((border) => Math.abs(score - border)));
    sentences.push(margin < 0.005 ? words.onBorder : say("margin", { margin: margin.toFixed(2) }));
  }
  const [low, high] = [text("score:lowest"), text("score:highest")];
  if (low !== high) sentences.push(say("networks", { low, high }));
  return part("firm", words.firm, paragraph(...sentences));
}

function historyOf({ results, details, rowsOf }, period, unit) {
  if (payload.years.length < 2) return null;
  const changeOf = (row) => {
    const [column, share] = [details.get("index_change"), details.get("part")];
    if (!column?.has(row)) return "";
    const change = signed(column, row);
    if (!column.values[row]) return words.unchanged;
    if (!share?.values[row]) return change;
    const label = details.get("indicator").text(row);
    return say("mostly", { change, label, part: signed(share, row) });
  };
  const lines = payload.years.map((year, at) => {
    const row = rowsOf[at][unit];
    return element(
      "tr",
      { className: at === period ? "current" : "" },
      cell("", String(year)),
      cell("", chipOf(results, row)),
      cell("number", row >= 0 && results.get("index").text(row)),
      cell("change", row >= 0 && changeOf(row)),
    );
  });
  return part("history", words.history, element("table", {}, lines));
}
