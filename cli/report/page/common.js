// What every page shares: its data, elements that hold text as text, units and log-log charts.
/* global Chart */
/* exported pageData, add, addTable, addChart, formatSize, formatTime, formatShare, COLOURS */
'use strict';

// Okabe and Ito's, which colour-blind readers can tell apart.
const COLOURS = {blue: '#0072b2', orange: '#d55e00', grey: '#8c959f'};

/** @returns {unknown} */
function pageData() {
  return JSON.parse(/** @type {string} */ (/** @type {Element} */ (document.getElementById('data')).textContent));
}

/**
 * @param {Element} parent
 * @param {string} tag
 * @param {string} [text]
 * @param {string} [className]
 * @returns {HTMLElement}
 */
function add(parent, tag, text = '', className = '') {
  const element = document.createElement(tag);
  element.textContent = text;
  element.className = className;
  return parent.appendChild(element);
}

/**
 * @param {Element} parent
 * @param {string[]} headings
 * @param {string[][]} rows
 */
function addTable(parent, headings, rows) {
  const table = add(parent, 'table');
  [headings, ...rows].forEach((cells, index) => {
    const row = add(table, 'tr');
    cells.forEach((cell) => add(row, index ? 'td' : 'th', cell));
  });
}

/**
 * @param {number} value in the first of the units
 * @param {number} base
 * @param {string[]} units
 * @returns {string}
 */
function formatIn(value, base, units) {
  const power = Math.floor(Math.log(Math.max(value, 1)) / Math.log(base) + 1e-9);
  const step = Math.min(power, units.length - 1);
  return `${Number((value / base ** step).toPrecision(4))} ${units[step]}`;
}

/** @type {(bytes: number) => string} */
const formatSize = (bytes) => formatIn(bytes, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB']);

/** @type {(seconds: number) => string} */
const formatTime = (seconds) => formatIn(seconds * 1e9, 1000, ['ns', 'µs', 'ms', 's']);

/** @type {(share: number) => string} */
const formatShare = (share) => `${(100 * share).toFixed(1)}%`;

/** @typedef {{title: string, format: (value: number) => string, base: number}} Axis */
/** @typedef {{label: string, colour: string, line: boolean, marks: boolean, data: {x: number, y: number}[]}} Series */

/**
 * A logarithmic axis, with a tick at no more than about eight powers of its base.
 * @param {Axis} axis
 * @param {number[]} values
 * @returns {object}
 */
function scaleOf(axis, values) {
  const powers = values.map((value) => Math.log(value) / Math.log(axis.base));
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

/**
 * @param {Element} parent
 * @param {Axis} x
 * @param {Axis} y
 * @param {Series[]} allSeries of which points at zero, and series left empty, are not drawn
 */
function addChart(parent, x, y, allSeries) {
  const series = allSeries
      .map((one) => ({...one, data: one.data.filter((point) => point.x > 0 && point.y > 0)}))
      .filter((one) => one.data.length);
  const points = series.flatMap((one) => one.data);
  if (!points.length) return;
  const canvas = add(add(parent, 'div', '', 'chart'), 'canvas');
  canvas.setAttribute('role', 'img');
  canvas.setAttribute('aria-label', `${y.title} against ${x.title}`);
  /** @type {(item: {dataset: {label: string}, raw: {x: number, y: number}}) => string} */
  const label = (item) => `${item.dataset.label}: ${x.format(item.raw.x)}, ${y.format(item.raw.y)}`;
  new Chart(canvas, {
    type: 'scatter',
    data: {
      datasets: series.map((one) => ({
        label: one.label,
        data: one.data,
        showLine: one.line,
        pointRadius: one.marks ? 3 : 0,
        borderWidth: one.line ? 2 : 0,
        borderColor: one.colour,
        backgroundColor: one.colour,
      })),
    },
    options: {
      animation: false,
      maintainAspectRatio: false,
      scales: {x: scaleOf(x, points.map((point) => point.x)), y: scaleOf(y, points.map((point) => point.y))},
      plugins: {legend: {labels: {boxWidth: 12}}, tooltip: {callbacks: {label}}},
    },
  });
}
