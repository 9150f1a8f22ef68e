// Charts of points and lines, and of stacked shares.
/* global Chart, add, formatTime, formatShare */
/* exported addChart, addShares, timeAxis */
'use strict';

/** @typedef {{title: string, format: (value: number) => string, base: number, range?: number[]}} Axis a base of 0 makes it linear */
/** @typedef {{label: string, colour: string, line: boolean, marks: boolean, dash?: number[], size?: number, width?: number,
 *   data: {x: number, y: number, name?: string}[]}} Series */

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
    return {type: 'linear', grace: '10%', title: {display: true, text: axis.title}, ticks: {callback: axis.format, maxTicksLimit: 6}};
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

/**
 * Writes the name of each point that has one, on the side with more room.
 * @param {Chart} chart
 */
function drawNames(chart) {
  chart.ctx.fillStyle = '#1c2128';
  chart.data.datasets.forEach((set, index) => chart.getDatasetMeta(index).data.forEach((mark, place) => {
    const isLeft = mark.x < chart.width / 2;
    chart.ctx.textAlign = isLeft ? 'left' : 'right';
    chart.ctx.fillText(set.data[place].name || '', mark.x + (isLeft ? 10 : -10), mark.y + (isLeft ? -6 : 14));
  }));
}

/**
 * @param {Element} parent
 * @param {Axis} x
 * @param {Axis} y
 * @param {Series[]} allSeries of which points at zero, and series left empty, are not drawn
 * @returns {Chart | undefined}
 */
function addChart(parent, x, y, allSeries) {
  const series = allSeries
      .map((one) => ({...one, data: one.data.filter((point) => point.x > 0 && point.y > 0)}))
      .filter((one) => one.data.length);
  const points = series.flatMap((one) => one.data);
  if (!points.length) return undefined;
  const canvas = add(add(parent, 'div', '', 'chart'), 'canvas');
  canvas.setAttribute('role', 'img');
  canvas.setAttribute('aria-label', `${y.title} against ${x.title}`);
  /** @type {(item: {dataset: {label: string}, raw: {x: number, y: number, name?: string}}) => string} */
  const label = (item) => `${item.raw.name || item.dataset.label}: ${x.format(item.raw.x)}, ${y.format(item.raw.y)}`;
  return new Chart(canvas, {
    type: 'scatter',
    plugins: [{id: 'names', afterDatasetsDraw: drawNames}],
    data: {
      datasets: series.map((one) => ({
        label: one.label,
        data: one.data,
        showLine: one.line,
        pointRadius: one.marks ? one.size || 3 : 0,
        borderDash: one.dash || [],
        borderWidth: one.line ? one.width || 2 : 0,
        borderColor: one.colour,
        backgroundColor: one.colour,
      })),
    },
    options: {
      animation: false,
      maintainAspectRatio: false,
      scales: {x: scaleOf(x, points.map((point) => point.x)), y: scaleOf(y, points.map((point) => point.y))},
      plugins: {legend: {labels: {boxWidth: 8, boxHeight: 8, usePointStyle: true}}, tooltip: {callbacks: {label}}},
    },
  });
}

/**
 * A bar for each name, divided among the parts.
 * @param {Element} parent
 * @param {string[]} names
 * @param {{label: string, colour: string, shares: number[]}[]} parts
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
  const drawAbove = (chart) => names.forEach((name, place) => {
    Object.assign(chart.ctx, {fillStyle: '#1c2128', textAlign: 'left'});
    chart.ctx.fillText(name, chart.chartArea.left + 2, chart.getDatasetMeta(0).data[place].y - 14);
  });
  new Chart(canvas, {
    type: 'bar',
    plugins: [{id: 'names', afterDatasetsDraw: drawAbove}],
    data: {
      labels: names,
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
