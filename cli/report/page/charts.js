// Charts of points and lines, and of stacked shares.
/* global Chart, add, formatTime, formatShare */
/* exported addChart, addShares, colourOf, timeAxis */
'use strict';

/** @typedef {{title: string, format: (value: number) => string, base: number, range?: number[]}} Axis a base of 0 makes it linear */
/** @typedef {{label: string, colour: string, line: boolean, marks: boolean, dash?: number[], size?: number, width?: number,
 *   shape?: string, isHollow?: boolean, data: {x: number, y: number, name?: string, tag?: string, low?: number, high?: number}[]}} Series
 *   A point's tag is written beside it, and its name too where there is room. Its range is a pale bar from `low` to `high`. */
/** @typedef {{label: string, colour: string, y: number}} Level a dashed line across a chart */

// The strong colours of Okabe and Ito, and then of Paul Tol. Pale ones are left to the causes on a critical path.
const SERIES_COLOURS = ['#0072b2', '#e69f00', '#009e73', '#d55e00', '#332288', '#cc79a7', '#999933', '#882255', '#117733', '#663300',
  '#aa4499', '#00a6c8'];

/** @type {Map<string, string>} */
const coloursInUse = new Map();

/**
 * Gives each meaning one colour, which nothing else on the page gets.
 * @param {string} meaning
 * @param {string} [preferred]
 * @returns {string}
 */
function colourOf(meaning, preferred) {
  if (!coloursInUse.has(meaning)) {
    const taken = new Set(coloursInUse.values());
    const choices = [preferred, ...SERIES_COLOURS];
    const turned = `hsl(${(137.508 * taken.size % 360).toFixed(1)}, 60%, ${30 + 12 * (taken.size % 3)}%)`;
    coloursInUse.set(meaning, choices.find((colour) => colour && !taken.has(colour)) || turned);
  }
  return /** @type {string} */ (coloursInUse.get(meaning));
}

/** @type {(title: string) => Axis} */
const timeAxis = (title) => ({title, format: formatTime, base: 10});

/**
 * A logarithmic axis has a tick at no more than about eight powers of its base.
 * @param {Axis} axis
 * @param {number[]} values
 * @returns {object}
 */
function scaleOf(axis, values) {
  if (!axis.base) {
    // Values that are all alike still get an axis of some width.
    return {type: 'linear', grace: '10%', suggestedMin: 0.99 * values.reduce((a, b) => Math.min(a, b)),
      suggestedMax: 1.01 * values.reduce((a, b) => Math.max(a, b)),
      title: {display: true, text: axis.title}, ticks: {callback: axis.format, maxTicksLimit: 6}};
  }
  const powers = (axis.range || values).map((value) => Math.log(value) / Math.log(axis.base));
  const low = Math.floor(powers.reduce((a, b) => Math.min(a, b)) + 1e-9);
  const high = Math.max(Math.ceil(powers.reduce((a, b) => Math.max(a, b)) - 1e-9), low + 1);
  const stride = Math.ceil((high - low) / 8);
  const ticks = Array.from({length: Math.floor((high - low) / stride) + 1},
      (_, i) => ({value: axis.base ** (low + i * stride)}));
  return {
    type: 'logarithmic',
    min: axis.base ** low,
    max: axis.base ** high,
    title: {display: true, text: axis.title},
    afterBuildTicks: (/** @type {{ticks: object[]}} */ scale) => { scale.ticks = ticks; },
    ticks: {callback: axis.format},
  };
}

/** @typedef {{left: number, top: number, right: number, bottom: number}} Box */

/** @type {(a: Box, b: Box) => boolean} */
const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

/**
 * Writes each point's name where it covers nothing else, or failing that its tag.
 * @param {Chart} chart
 */
function drawNames(chart) {
  const HEIGHT = 14, MARK = 8;
  const {ctx, chartArea: area} = chart;
  const points = chart.data.datasets.flatMap((set, index) =>
    chart.getDatasetMeta(index).data.map(({x, y}, place) => ({...set.data[place], x, y}))).filter((point) => point.name);
  const taken = points.map(({x, y}) => ({left: x - MARK, top: y - MARK, right: x + MARK, bottom: y + MARK}));
  Object.assign(ctx, {fillStyle: '#1c2128', strokeStyle: '#57606a', lineWidth: 0.5, textAlign: 'left', textBaseline: 'top'});
  points.forEach(({x, y, name = '', tag = name}) => {
    const places = [name, tag].flatMap((text) => {
      const width = ctx.measureText(text).width;
      return [-1.3, 0.3, -0.5, -2.3, 1.3].flatMap((lines) => [x + 2 * MARK, x - 2 * MARK - width].map((left) =>
        ({text, left, top: y + lines * HEIGHT, right: left + width, bottom: y + (lines + 1) * HEIGHT})));
    });
    const place = places.find((box) => box.left >= area.left && box.right <= area.right && box.bottom <= area.bottom &&
      box.top >= area.top - HEIGHT && !taken.some((other) => overlap(box, other)));
    if (!place) return;
    taken.push(place);
    ctx.stroke(new Path2D(`M ${x} ${y} L ${place.left > x ? place.left - 2 : place.right + 2} ${place.top + HEIGHT / 2}`));
    // A line that passes behind the name would strike it through.
    ctx.clearRect(place.left - 1, place.top - 1, place.right - place.left + 2, HEIGHT - 1);
    ctx.fillText(place.text, place.left, place.top);
  });
}

/** @param {Chart} chart */
function drawRanges(chart) {
  const {ctx, chartArea: area, scales} = chart;
  ctx.save();
  Object.assign(ctx, {globalAlpha: 0.25, lineWidth: 6});
  /** @type {(value: number) => number} */
  const heightOf = (value) => Math.min(Math.max(scales.y.getPixelForValue(value), area.top), area.bottom);
  chart.data.datasets.forEach((set, index) => set.data.forEach(({low, high}, place) => {
    if (!low || !high || !chart.isDatasetVisible(index)) return;
    ctx.strokeStyle = set.borderColor;
    ctx.stroke(new Path2D(`M ${chart.getDatasetMeta(index).data[place].x} ${heightOf(low)} V ${heightOf(high)}`));
  }));
  ctx.restore();
}

/**
 * @param {Level} level
 * @returns {object} a plugin of Chart.js
 */
function drawsLevel(level) {
  /** @type {(chart: Chart) => void} */
  const draw = ({ctx, chartArea: area, scales}) => {
    const y = scales.y.getPixelForValue(level.y);
    ctx.save();
    Object.assign(ctx, {strokeStyle: level.colour, lineWidth: 2}).setLineDash([6, 4]);
    ctx.stroke(new Path2D(`M ${area.left} ${y} H ${area.right}`));
    ctx.restore();
  };
  return {id: 'level', beforeDatasetsDraw: draw};
}

/**
 * @param {Series} one
 * @returns {object}
 */
const datasetOf = (one) => ({
  label: one.label,
  data: one.data,
  showLine: one.line,
  pointRadius: one.marks ? one.size || 3 : 0,
  pointStyle: one.shape || 'circle',
  borderDash: one.dash || [],
  borderWidth: one.line ? one.width || 2 : Number(one.isHollow || 0),
  borderColor: one.colour,
  backgroundColor: one.isHollow ? 'transparent' : one.colour,
});

/**
 * @param {Element} parent
 * @param {Axis} x
 * @param {Axis} y
 * @param {Series[]} allSeries of which points at zero on a logarithmic axis, and series left empty, are not drawn
 * @param {Level} [level]
 * @returns {Chart | undefined}
 */
function addChart(parent, x, y, allSeries, level) {
  const series = allSeries
      .map((one) => ({...one, data: one.data.filter((point) => (!x.base || point.x > 0) && (!y.base || point.y > 0))}))
      .filter((one) => one.data.length);
  const points = series.flatMap((one) => one.data);
  if (!points.length) return undefined;
  // An unseen point gives the level its place on the axis and in the legend.
  if (level) series.push({...level, line: true, marks: false, shape: 'line', data: [{x: points[0].x, y: level.y}]});
  const canvas = add(add(parent, 'div', '', 'chart'), 'canvas');
  canvas.setAttribute('role', 'img');
  canvas.setAttribute('aria-label', `${y.title} against ${x.title}`);
  if (points.some(({low = 0, high = 0}) => low < high)) add(parent, 'p', 'A pale bar is the range of four real runs in five.', 'remark');
  /** @type {(item: {dataset: {label: string}, raw: Series['data'][number]}) => string} */
  const label = ({dataset, raw}) => `${raw.name || dataset.label}: ${x.format(raw.x)}, ${y.format(raw.y)}` +
    (raw.low && raw.high && raw.low < raw.high ? ` (${y.format(raw.low)} to ${y.format(raw.high)})` : '');
  return new Chart(canvas, {
    type: 'scatter',
    plugins: [{id: 'names', afterDatasetsDraw: drawNames}, {id: 'ranges', beforeDatasetsDraw: drawRanges}, ...(level ? [drawsLevel(level)] : [])],
    data: {datasets: series.map(datasetOf)},
    options: {
      animation: false,
      maintainAspectRatio: false,
      scales: {x: scaleOf(x, points.map((point) => point.x)), y: scaleOf(y, points.flatMap((point) => [point.y, point.low || point.y, point.high || point.y]))},
      plugins: {legend: {labels: {boxWidth: 8, boxHeight: 8, usePointStyle: true}}, tooltip: {callbacks: {label}}},
    },
  });
}

/**
 * A bar for each name, divided among the parts. A name is cut short where it would push its figure out.
 * @param {Element} parent
 * @param {{name: string, figure: string}[]} names
 * @param {{label: string, colour: string, shares: number[]}[]} parts
 * @returns {Chart}
 */
function addShares(parent, names, parts) {
  const frame = add(parent, 'div', '', 'chart');
  frame.style.height = `${110 + 44 * names.length}px`;
  const canvas = add(frame, 'canvas');
  canvas.setAttribute('role', 'img');
  canvas.setAttribute('aria-label', 'shares of the critical path');
  /** @type {(item: {dataset: {label: string}, raw: number}) => string} */
  const label = (item) => `${item.dataset.label}: ${formatShare(item.raw)}`;
  /** @type {(chart: Chart) => void} */
  const drawAbove = (chart) => names.forEach(({name, figure}, place) => {
    const {ctx, chartArea: area} = chart;
    /** @type {(length: number) => string} */
    const textOf = (length) => `${name.slice(0, length)}${length < name.length ? '…' : ''}: ${figure}`;
    let length = Math.min(name.length, 300);
    while (length > 0 && ctx.measureText(textOf(length)).width > area.right - area.left) length--;
    Object.assign(ctx, {fillStyle: '#1c2128', textAlign: 'left'});
    ctx.fillText(textOf(length), area.left + 2, chart.getDatasetMeta(0).data[place].y - 14);
  });
  if (!parts.length) parts = [{label: 'no time', colour: 'transparent', shares: names.map(() => 0)}];
  return new Chart(canvas, {
    type: 'bar',
    plugins: [{id: 'names', afterDatasetsDraw: drawAbove}],
    data: {
      labels: names.map(({name}) => name),
      datasets: parts.map((part) => ({label: part.label, data: part.shares, backgroundColor: part.colour, barThickness: 16})),
    },
    options: {
      indexAxis: 'y',
      animation: false,
      maintainAspectRatio: false,
      scales: {
        x: {stacked: true, max: 1, ticks: {callback: (/** @type {number} */ share) => `${Math.round(100 * share)}%`}},
        y: {stacked: true, display: false},
      },
      plugins: {legend: {labels: {boxWidth: 12}}, tooltip: {callbacks: {label}}},
    },
  });
}
