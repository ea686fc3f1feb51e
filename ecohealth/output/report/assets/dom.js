// Builds elements. Text only ever goes in as text, never as HTML.

const payload = JSON.parse(document.getElementById("payload").textContent);
const words = payload.words;
const byId = (id) => document.getElementById(id);

function element(tag, properties = {}, ...children) {
  const { style, ...rest } = properties;
  const node = Object.assign(document.createElement(tag), rest);
  Object.assign(node.style, style);
  node.append(...children.flat().filter(Boolean));
  return node;
}

function say(key, values) {
  return words[key].replace(/\{(\w+)\}/g, (_, name) => values[name]);
}

const counted = (count) => count.toLocaleString("en");

const isPartial = (columns, row) => columns.get("partial")?.text(row) === payload.yes;

function gradeChip(grade, partial = false) {
  const swatch = payload.grades[grade];
  if (!swatch) return element("span", { className: "chip" }, words.noGrade);
  const style = { background: swatch.colour, color: swatch.ink };
  const label = partial ? say("partialGrade", swatch) : swatch.label;
  return element("span", { className: "chip", style }, label);
}
