// Unpacks what payload.py packed, and builds elements. Text goes in as text, never as HTML.

const payload = JSON.parse(document.getElementById("payload").textContent);
const words = payload.words;
const byId = (id) => document.getElementById(id);
const counted = (count) => count.toLocaleString("en");
const filled = (text, valueOf) => text.replace(/\{(\w+)\}/g, (_, name) => valueOf(name));
const say = (key, values) => filled(words[key], (name) => values[name]);

function element(tag, properties = {}, ...children) {
  const { style, ...rest } = properties;
  const node = Object.assign(document.createElement(tag), rest);
  Object.assign(node.style, style);
  node.append(...children.flat().filter(Boolean));
  return node;
}

function gradeChip(column, row, partial = false) {
  const swatch = column.swatches[column.values[row]];
  if (!swatch) return element("span", { className: "chip" }, words.noGrade);
  const style = { background: swatch.colour, color: swatch.ink };
  return element("span", { className: "chip", style }, partial ? say("partialGrade", swatch) : swatch.label);
}

// A missing value is NaN.
async function unpackNumbers({ count, zero, decimals, bytes }) {
  const text = atob(bytes);
  const deflated = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) deflated[i] = text.charCodeAt(i);
  const stream = new Response(deflated).body.pipeThrough(new DecompressionStream("deflate"));
  const planes = new Uint8Array(await new Response(stream).arrayBuffer());
  const values = new Float64Array(count);
  const scale = 10 ** decimals;
  for (let row = 0; row < count; row++) {
    let step = 0;
    for (let at = planes.length - count + row; at >= 0; at -= count) step = step * 256 + planes[at];
    values[row] = step ? (step + zero) / scale : NaN;
  }
  return values;
}

class Column {
  constructor(packed) {
    Object.assign(this, packed);
  }

  has(row) {
    return !Number.isNaN(this.values[row]);
  }

  text(row) {
    return this.has(row) ? this.wording(this.values[row]) : "";
  }

  wording(value) {
    if (this.style === "text") return this.words[value];
    if (this.style === "grade") return this.swatches[value].label;
    if (this.style === "count") return counted(value);
    if (this.style === "percent") return `${(100 * value).toFixed(this.decimals)}%`;
    const sign = this.style === "signed" && value > 0 ? "+" : "";
    return sign + value.toFixed(this.decimals).replace("-", "−");
  }

  // What to sort each row by: its number, or the place of its word in the alphabet.
  sortKeys() {
    if (this.style !== "text") return this.values;
    const { compare } = new Intl.Collator(document.documentElement.lang, { numeric: true });
    const codes = [...this.words.keys()].sort((a, b) => compare(this.words[a], this.words[b]));
    const places = [];
    codes.forEach((code, place) => (places[code] = place));
    return this.values.map((code) => places[code]);
  }
}

// A copy of any part of the payload, with all its numbers unpacked.
async function unpack(part) {
  if (part === null || typeof part !== "object") return part;
  if (typeof part.bytes === "string") return unpackNumbers(part);
  if (Array.isArray(part)) return typeof part[0] === "object" ? Promise.all(part.map(unpack)) : part;
  const values = await Promise.all(Object.values(part).map(unpack));
  return Object.fromEntries(Object.keys(part).map((key, at) => [key, values[at]]));
}

// The results: a row for each unit and period.
async function unpackRun() {
  const { tables, shapes, ...packed } = payload;
  const run = await unpack(packed);
  const columns = run.columns.map((column) => new Column(column));
  const listed = columns.slice(0, run.resultCount);
  const results = Object.fromEntries(listed.map((column) => [column.name, column]));
  const rowsOf = run.periods.map(() => new Int32Array(run.unitCount));
  run.unitOfRow.forEach((unit, row) => (rowsOf[run.periodOfRow[row]][unit] = row));
  const idOf = (unit) => results.id.text(rowsOf[0][unit]);
  const nameOf = (unit) => results.name?.text(rowsOf[0][unit]) || idOf(unit);
  return { ...run, columns, listed, results, rowsOf, idOf, nameOf };
}
