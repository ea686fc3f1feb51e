// Draws an atlas on a canvas. A view is {x, y, scale}: its centre, and pixels per grid step.

const MANY_UNITS = 60;
const MOST_OUTLINED = 3000;
const DOT_PX = 9;
const INK = "#1c2526";

class Painter {
  constructor(canvas, atlas, width, height) {
    const sharpness = Math.max(2, devicePixelRatio); // At least 2, for the printer.
    canvas.width = width * sharpness;
    canvas.height = height * sharpness;
    Object.assign(this, { canvas, atlas, width, height, pen: canvas.getContext("2d") });
    this.pen.scale(sharpness, sharpness);
    this.pen.lineJoin = "round";
    this.few = atlas.boxes.length <= MOST_OUTLINED;
    this.family = getComputedStyle(document.body).fontFamily;
  }

  // Plots and grids reach into the corners, where the buttons and the scale bar are.
  wholeView() {
    const { width, height, boxes, largestFirst } = this.atlas;
    const small = boxes[largestFirst[0]].size <= Math.max(width, height) / 20;
    const margin = small ? Math.min(this.width / 8, 50) : this.width / 24;
    const across = (this.width - 2 * margin) / Math.max(width, 1);
    const down = (this.height - 2 * margin) / Math.max(height, 1);
    return { x: width / 2, y: height / 2, scale: Math.min(across, down) };
  }

  onPage(view, x, y) {
    return [
      (x - view.x) * view.scale + this.width / 2,
      (y - view.y) * view.scale + this.height / 2,
    ];
  }

  // Among few units, one too small to see or click becomes a dot. A point always does.
  dotSize(view) {
    return this.few ? DOT_PX / view.scale : 0;
  }

  clear() {
    this.pen.clearRect(0, 0, this.width, this.height);
  }

  trace(view, unit) {
    const { pen, atlas } = this;
    const box = atlas.boxes[unit];
    pen.beginPath();
    if (box.size <= this.dotSize(view)) {
      pen.arc(...this.onPage(view, box.x, box.y), this.few ? 0.6 * DOT_PX : 2, 0, 2 * Math.PI);
      return;
    }
    const [left, top] = this.onPage(view, 0, 0);
    atlas.eachRing(unit, (start, end) => {
      pen.moveTo(left + atlas.x[start] * view.scale, top + atlas.y[start] * view.scale);
      for (let at = start + 1; at < end; at++) {
        pen.lineTo(left + atlas.x[at] * view.scale, top + atlas.y[at] * view.scale);
      }
    });
  }

  fill(view, swatchOf) {
    const { pen, atlas } = this;
    const [across, down] = [this.width / 2 / view.scale, this.height / 2 / view.scale];
    this.clear();
    Object.assign(pen, { strokeStyle: "#46504f", lineWidth: atlas.boxes.length > MANY_UNITS ? 0.35 : 0.6 });
    for (const unit of atlas.largestFirst) {
      const box = atlas.boxes[unit];
      if (Math.abs(box.x - view.x) > across + box.size) continue;
      if (Math.abs(box.y - view.y) > down + box.size) continue;
      this.trace(view, unit);
      const { colour, ink, dotted } = swatchOf(unit);
      for (const fillStyle of dotted ? [colour, this.dots(ink)] : [colour]) {
        Object.assign(pen, { fillStyle }).fill("evenodd");
      }
      if (this.few) pen.stroke();
    }
    // Smoothing leaves a pale seam between cells. Laid on itself, the picture closes it.
    if (!this.few) for (const _ of [1, 2]) pen.drawImage(this.canvas, 0, 0, this.width, this.height);
  }

  // The pattern that marks a partial grade.
  dots(ink) {
    this.patterns ??= {};
    if (!this.patterns[ink]) {
      const tile = element("canvas", { width: 10, height: 10 });
      Object.assign(tile.getContext("2d"), { fillStyle: ink }).fillRect(3, 3, 3, 3);
      this.patterns[ink] = this.pen.createPattern(tile, "repeat");
      this.patterns[ink].setTransform(new DOMMatrix().scale(0.5));
    }
    return this.patterns[ink];
  }

  highlight(view, unit) {
    const { pen } = this;
    const box = this.atlas.boxes[unit];
    this.trace(view, unit);
    if (box.size * view.scale < 2 * DOT_PX) {
      pen.beginPath();
      pen.arc(...this.onPage(view, box.x, box.y), 1.3 * DOT_PX, 0, 2 * Math.PI);
    }
    for (const [strokeStyle, lineWidth] of [["#fff", 5], [INK, 2.2]]) {
      Object.assign(pen, { strokeStyle, lineWidth }).stroke();
    }
  }

  write(text, x, y, { colour = "#fff", ink = INK } = {}) {
    Object.assign(this.pen, { strokeStyle: colour, lineWidth: 3, fillStyle: ink });
    Object.assign(this.pen, { textAlign: "center", textBaseline: "middle" });
    this.pen.strokeText(text, x, y);
    this.pen.fillText(text, x, y);
  }

  // A name is left out where it would dwarf its unit or touch another name.
  label(view, nameOf, swatchOf) {
    const { pen, atlas } = this;
    if (!atlas.anchors.length) return;
    const size = this.width < 480 ? 10 : 11.5;
    pen.font = `500 ${size}px ${this.family}`;
    const leastFit = atlas.boxes.length > MANY_UNITS ? 1.1 : 0.7;
    const placed = [];
    for (const unit of atlas.largestFirst) {
      const [x, y] = this.onPage(view, atlas.anchors[2 * unit], atlas.anchors[2 * unit + 1]);
      const width = pen.measureText(nameOf(unit)).width;
      const room = atlas.boxes[unit].size * view.scale;
      const touches = (o) => Math.abs(o.x - x) < (o.width + width) / 2 + 4 && Math.abs(o.y - y) < size + 3;
      const overflows = x < width / 2 || x > this.width - width / 2;
      if (room < 3 * size || room < leastFit * width || overflows || placed.some(touches)) continue;
      placed.push({ x, y, width });
      this.write(nameOf(unit), x, y, swatchOf(unit));
    }
  }

  scaleAndNorth(view) {
    const { pen, atlas } = this;
    if (!atlas.stepMetres || !(atlas.width + atlas.height)) return;
    const metresPerPx = atlas.stepMetres / view.scale;
    const most = (this.width / 5) * metresPerPx;
    const power = 10 ** Math.floor(Math.log10(most));
    const metres = [5, 2, 1].map((lead) => lead * power).find((length) => length <= most);
    const [left, right, base] = [14, 14 + metres / metresPerPx, this.height - 12];
    pen.font = `11px ${this.family}`;
    const length = metres >= 1000 ? `${counted(metres / 1000)} km` : `${counted(metres)} m`;
    this.write(length, (left + right) / 2, base - 10);
    Object.assign(pen, { strokeStyle: INK, lineWidth: 1.2 });
    pen.stroke(new Path2D(`M${left} ${base - 5}V${base}H${right}v-5`));
    pen.save();
    pen.translate(this.width - 22, 30);
    pen.rotate((atlas.north * Math.PI) / 180);
    pen.fill(new Path2D("M0 -7L6 12L0 7L-6 12Z"));
    this.write("N", 0, -15);
    pen.restore();
  }
}
