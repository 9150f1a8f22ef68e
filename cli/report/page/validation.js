// The page of `fabricast validate`: the summary, and each curve beside its prediction.
/* global pageData, add, addTable, addChart, counted, timeAxis, formatSize, formatTime, formatShare, COLOURS */
'use strict';

/**
 * @typedef {{platform: string, curve: number, bytes: number, algorithm?: string, protocol?: string,
 *   measured_s: number, predicted_s: number, error: number, fitted: boolean, nodes: number, ranks: number,
 *   framework?: string, model?: string, exchange?: string, overlap?: boolean, layout?: string, batch?: number,
 *   time?: string, atoms?: number, micro_batch?: number,
 *   measured_samples_per_s?: number, predicted_samples_per_s?: number}} Point
 * @typedef {{log: string, collective: string, nodes: number, ranks: number, fitted: boolean,
 *   median_abs_error: number, verdict?: string, text?: string}} Curve
 * @typedef {{points: number, median_abs_error: number, mean_abs_error: number, max_abs_error: number}} Errors
 * @typedef {Errors & {by_size: (Errors & {from_bytes: number, below_bytes?: number})[],
 *   by_nodes: (Errors & {nodes: number})[]}} Summary
 */

/**
 * @param {Element} card
 * @param {Summary} summary
 */
function drawSummary(card, summary) {
  /** @type {(name: string, part: Errors) => string[]} */
  const row = (name, part) => [name, String(part.points),
    ...[part.median_abs_error, part.mean_abs_error, part.max_abs_error].map(formatShare)];
  add(card, 'h2', 'Absolute error by size and by scale');
  addTable(card, ['', 'points', 'median', 'mean', 'worst'], [
    row('all', summary),
    ...summary.by_size.map((part) => row(part.below_bytes ?
      `${formatSize(part.from_bytes)} to below ${formatSize(part.below_bytes)}` :
      `from ${formatSize(part.from_bytes)}`, part)),
    ...summary.by_nodes.map((part) => row(counted(part.nodes, 'node'), part)),
  ]);
}

/**
 * @param {Element} card
 * @param {Point[]} points
 */
function drawOverview(card, points) {
  /** @type {(fitted: boolean) => {x: number, y: number}[]} */
  const those = (fitted) => points.filter((point) => point.fitted === fitted)
      .map((point) => ({x: point.measured_s, y: point.predicted_s}));
  const diagonal = points.map((point) => ({x: point.measured_s, y: point.measured_s})).sort((a, b) => a.x - b.x);
  add(card, 'h2', 'Every point');
  addChart(card, timeAxis('measured'), timeAxis('predicted'), [
    {label: 'predicted', colour: COLOURS.blue, line: false, marks: true, data: those(false)},
    {label: 'fitted on', colour: COLOURS.grey, line: false, marks: true, data: those(true)},
    {label: 'no error', colour: COLOURS.orange, line: true, marks: false, data: diagonal},
  ]);
}

/**
 * @param {Element} card
 * @param {Curve} curve
 * @param {Point[]} points
 */
function drawCurve(card, curve, points) {
  const sorted = [...points].sort((a, b) => a.bytes - b.bytes);
  add(card, 'h2', `${curve.collective}, ${counted(curve.ranks, 'rank')} on ${counted(curve.nodes, 'node')}`);
  add(card, 'p', `${curve.log}: median error ${formatShare(curve.median_abs_error)}` +
      (curve.fitted ? '; fitted on, so not in the summary' : ''), 'note');
  const isApplication = Boolean(points[0].time || points[0].atoms);
  if (points.length > 1 && !isApplication) {
    addChart(card, {title: 'size', format: formatSize, base: 4}, timeAxis('time'), [
      {label: 'measured', colour: COLOURS.orange, line: false, marks: true,
        data: sorted.map((point) => ({x: point.bytes, y: point.measured_s}))},
      {label: 'predicted', colour: COLOURS.blue, line: true, marks: false,
        data: sorted.map((point) => ({x: point.bytes, y: point.predicted_s}))},
    ]);
  }
  if (curve.text) add(card, 'p', curve.text, curve.verdict === 'as expected' ? 'verdict sound' : 'verdict');
  const details = /** @type {HTMLDetailsElement} */ (add(card, 'details'));
  details.open = points.length === 1 || isApplication;
  add(details, 'summary', counted(points.length, 'point'));
  /** @type {(point: Point) => string[]} */
  const subject = (point) => isApplication ? [point.time || counted(point.atoms || 0, 'atom')] :
    [formatSize(point.bytes), [point.algorithm, point.protocol].join(' ')];
  const headings = isApplication ? ['of'] : ['size', 'algorithm'];
  addTable(details, [...headings, 'measured', 'predicted', 'error'], sorted.map((point) => [
    ...subject(point), formatTime(point.measured_s),
    formatTime(point.predicted_s), (point.error > 0 ? '+' : '') + formatShare(point.error)]));
}

/**
 * @param {Element} card
 * @param {Point[]} runs
 */
function drawRuns(card, runs) {
  /** @type {(rate?: number) => string} */
  const formatRate = (rate = 0) => rate.toLocaleString('en', {maximumSignificantDigits: 4});
  add(card, 'h2', `${runs[0].fitted ? 'Fitted on' : 'Predicted'}: training runs, in samples a second`);
  addTable(card, ['job', 'ranks', 'measured', 'predicted', 'time error'], runs.map((run) => [
    [run.framework, run.model, run.layout || run.exchange, run.overlap && 'overlapped',
      `batch ${run.batch}${run.micro_batch ? ` by ${run.micro_batch}` : ''}`].filter(Boolean).join(', '),
    String(run.ranks), formatRate(run.measured_samples_per_s), formatRate(run.predicted_samples_per_s),
    (run.error > 0 ? '+' : '') + formatShare(run.error)]));
}

function drawValidation() {
  const {points, curves, summary} = /** @type {{points: Point[], curves: Curve[], summary: Summary}} */ (pageData());
  const main = /** @type {HTMLElement} */ (document.getElementById('main'));
  document.title = `Measured and predicted: ${[...new Set(points.map((point) => point.platform))].join(', ')}`;
  add(main, 'h1', document.title);
  add(main, 'p', summary.points ?
    `The median absolute error is ${formatShare(summary.median_abs_error)}, over ${counted(summary.points, 'point')} ` +
    'that the platform was not fitted on. A negative error means that the machine was slower than predicted.' :
    'The platform was fitted on every point, so these say nothing about its predictions.');
  const cards = add(main, 'div', '', 'cards');
  const card = () => add(cards, 'section', '', 'card');
  if (summary.points) drawSummary(card(), summary);
  drawOverview(card(), points);
  [false, true].forEach((fitted) => {
    const runs = points.filter((point) => point.model && point.fitted === fitted);
    if (runs.length) drawRuns(add(cards, 'section', '', 'card wide'), runs);
    curves.forEach((curve, index) => {
      if (curve.fitted !== fitted || curve.collective === 'training') return;
      drawCurve(card(), curve, points.filter((point) => point.curve === index));
    });
  });
}

drawValidation();
