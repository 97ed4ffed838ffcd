// Values over the whole drive. A click goes to that frame.
"use strict";

const LINE_COLOURS = [theme.predicted, "#b79cff", "#6fdc9c", "#ff8fa8"];
const MARGIN = { left: 38, right: 6, top: 6, bottom: 18 };
const SNAP_PX = 3; // where frames are closer than this, a click takes the one whose value is nearest, so that it finds a peak

// columns reduces some frames of a series to at most count runs, each with its least, mean and greatest value.
function columns(values, first, last, count) {
  const length = Math.ceil((last - first + 1) / count);
  const found = [];
  for (let start = first; start <= last; start += length) {
    const end = Math.min(start + length, last + 1);
    const run = values.subarray(start, end).filter(Number.isFinite);
    const mean = run.reduce((sum, value) => sum + value, 0) / run.length;
    found.push({ index: (start + end - 1) / 2, low: Math.min(...run), mean, high: Math.max(...run) });
  }
  return found;
}

const significant = (value) => (Number.isFinite(value) ? value.toFixed(Math.abs(value) >= 100 ? 0 : Math.abs(value) >= 10 ? 1 : 2) : "–");

class Plot {
  // A line names a series by its key, or brings its own values and colour.
  constructor({ title, unit, fromZero, lines, first = 0, last = drive.frames - 1 }) {
    let colours = -1;
    Object.assign(this, { fromZero, first, last });
    this.lines = lines.map((line) => ({
      values: series[line.key],
      colour: LINE_COLOURS[(line.baseline ? colours : ++colours) % LINE_COLOURS.length],
      readout: element("b"),
      ...line,
    })).filter((line) => line.values?.some(Number.isFinite));
    const legend = this.lines.map((line) =>
      element("li", {}, element("i", { className: line.baseline ? "dashed" : "", style: `color: ${line.colour}` }), line.label, line.readout),
    );
    this.canvas = element("canvas", {
      role: "img",
      ariaLabel: title,
      onclick: (event) => seek(this.indexAt(event)),
      onpointermove: (event) => this.mark(this.indexAt(event)),
      onpointerleave: () => this.mark(this.current),
    });
    const heading = element("h2", {}, title, " ", element("small", {}, unit));
    const bar = element("div", { className: "bar" }, heading, element("ul", { className: "legend" }, ...legend));
    this.element = element("div", { className: "plot" }, bar, this.canvas);
  }

  get span() { return this.canvas.clientWidth - MARGIN.left - MARGIN.right; }
  xOf(index) { return MARGIN.left + (this.span * (index - this.first)) / Math.max(1, this.last - this.first); }
  indexOf(x) { return this.first + clamp((x - MARGIN.left) / this.span, 0, 1) * (this.last - this.first); }

  indexAt({ offsetX, offsetY, pointerType }) {
    const reach = pointerType === "touch" ? 2 * SNAP_PX : SNAP_PX;
    const apart = (index) => Math.min(...this.lines.filter((line) => !line.baseline).map(
      ({ values }) => (Number.isFinite(values[index]) ? distance([this.xOf(index), this.yOf(values[index])], [offsetX, offsetY]) : Infinity),
    ));
    const near = indices(Math.ceil(this.indexOf(offsetX - reach)), Math.floor(this.indexOf(offsetX + reach)));
    return least(near, apart) ?? Math.round(this.indexOf(offsetX));
  }

  // paint draws the axes and lines, and keeps them for mark to draw over.
  paint() {
    const context = sharpContext(this.canvas);
    const reduced = this.lines.map((line) => columns(line.values, this.first, this.last, this.span / 2));
    const all = reduced.flat();
    const lowest = this.fromZero ? 0 : Math.min(...all.map((column) => column.low));
    const highest = Math.max(...all.map((column) => column.high));
    const step = roundStep(Math.max(highest - lowest, 0.01) / 3);
    const low = step * Math.floor(lowest / step);
    const steps = Math.max(1, Math.ceil((highest - low) / step));
    const floor = this.canvas.clientHeight - MARGIN.bottom;
    const yOf = (value) => floor - ((floor - MARGIN.top) * (value - low)) / (steps * step);
    this.yOf = yOf;

    context.fillStyle = `${theme.bad}30`;
    for (const { first, last } of stretches.filter((s) => s.invalid && s.last >= this.first && s.first <= this.last)) {
      const [left, right] = [Math.max(first - 0.5, this.first), Math.min(last + 0.5, this.last)].map((index) => this.xOf(index));
      context.fillRect(left, MARGIN.top, Math.max(1, right - left), floor - MARGIN.top);
    }
    Object.assign(context, { fillStyle: theme.quiet, textAlign: "right" });
    for (let i = 0; i <= steps; i++) {
      const value = low + i * step;
      stroke(context, [[MARGIN.left, yOf(value)], [MARGIN.left + this.span, yOf(value)]], theme.rule);
      context.fillText(Number(value.toPrecision(6)), MARGIN.left - 6, yOf(value) + 4);
    }
    for (const share of [0, 0.25, 0.5, 0.75, 1]) {
      const index = this.first + Math.round(share * (this.last - this.first));
      context.textAlign = share === 0 ? "left" : share === 1 ? "right" : "center";
      context.fillText(clock(series.time[index]), this.xOf(index), floor + 15);
    }
    this.lines.forEach((line, i) => {
      context.fillStyle = `${line.colour}70`;
      const pieces = [[]];
      for (const { index, low, mean, high } of reduced[i]) {
        if (Number.isNaN(mean)) {
          pieces.push([]);
          continue;
        }
        pieces.at(-1).push([this.xOf(index), yOf(mean)]);
        if (!line.baseline) context.fillRect(this.xOf(index) - 1, yOf(high), 2, yOf(low) - yOf(high));
      }
      for (const piece of pieces) {
        if (piece.length === 1) dot(context, piece[0], 1.2, line.colour);
        else if (line.baseline) stroke(context, piece, `${line.colour}b0`, 1.2, [2, 3]);
        else stroke(context, piece, line.colour, 1.6);
      }
    });
    this.painted = { width: this.canvas.clientWidth, pixels: context.getImageData(0, 0, this.canvas.width, this.canvas.height) };
  }

  mark(index) {
    if (this.painted?.width !== this.canvas.clientWidth) this.paint();
    const context = this.canvas.getContext("2d");
    context.putImageData(this.painted.pixels, 0, 0);
    const x = this.xOf(index);
    if (index >= this.first && index <= this.last) stroke(context, [[x, 0], [x, this.canvas.clientHeight - MARGIN.bottom]], theme.text);
    for (const line of this.lines) line.readout.textContent = significant(line.values[index]);
  }

  show(index) {
    this.current = index;
    this.mark(index);
  }
}

const plots = drive.plots.map((plot) => new Plot(plot)).filter((plot) => plot.lines.length > 0);
byId("plots").append(...plots.map((plot) => plot.element));
