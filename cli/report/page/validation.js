// The page of `fabricast validate`: the summary, and each curve beside its prediction.
/* global pageData, add, addBlocks, addCard, addChart, addHeader, addNotes, counted, drawHeatMap, timeAxis, formatSize, formatShare, COLOURS */
'use strict';

/**
 * @typedef {{platform: string, curve: number, log_bytes: number, measured_s: number, predicted_s: number, fitted: boolean,
 *   range_low_s: number, range_high_s: number, model?: string, time?: string, atoms?: number}} Point
 * @typedef {{collective: string, nodes: number, ranks: number, fitted: boolean, median_abs_error: number, verdict?: string}} Curve
 * @typedef {{log: string, kind?: number, hosts?: string[], relative_time?: number, reason?: string}} Peer
 * @typedef {{collective: string, ranks?: number, groups: string[][]}} Kind
 * @typedef {{points: Point[], curves: (Curve & Peer)[], failures: Peer[], kinds: Kind[], suspects: {host: string}[],
 *   summary: {points: number, median_abs_error: number}, report: Block[], is_overview: boolean}} Validation
 */

/**
 * @param {Element} card
 * @param {Point[]} points
 */
function drawOverview(card, points) {
  /** @type {(fitted: boolean) => {x: number, y: number}[]} */
  const those = (fitted) => points.filter((point) => point.fitted === fitted)
      .map((point) => ({x: point.measured_s, y: point.predicted_s}));
  const diagonal = points.map((point) => ({x: point.measured_s, y: point.measured_s})).sort((a, b) => a.x - b.x);
  addChart(card, timeAxis('measured'), timeAxis('predicted'), [
    {label: 'predicted', colour: COLOURS.blue, line: false, marks: true, data: those(false)},
    {label: 'fitted on', colour: COLOURS.grey, line: false, marks: true, data: those(true)},
    {label: 'no error', colour: '#1c2128', line: true, marks: false, width: 1, shape: 'line', data: diagonal},
  ]);
}

/**
 * @param {Element} card
 * @param {Curve} curve
 * @param {Point[]} points
 * @param {Block[]} blocks its heading, its table and any verdict
 */
function drawCurve(card, curve, points, [heading, table, verdict]) {
  const sorted = [...points].sort((a, b) => a.log_bytes - b.log_bytes);
  const hasChart = points.length > 1 && !points[0].time && !points[0].atoms;
  add(card, 'h2', `${curve.collective}, ${counted(curve.ranks, 'rank')} on ${counted(curve.nodes, 'node')}`);
  add(card, 'p', `${heading.text}; median error ${formatShare(curve.median_abs_error)}`, 'note');
  if (hasChart) {
    addChart(card, {title: 'size', format: formatSize, base: 4}, timeAxis('time'), [
      {label: 'measured', colour: COLOURS.orange, line: false, marks: true,
        data: sorted.map((point) => ({x: point.log_bytes, y: point.measured_s}))},
      {label: curve.fitted ? 'fitted on' : 'predicted', colour: curve.fitted ? COLOURS.grey : COLOURS.blue, line: true, marks: false,
        data: sorted.map((point) => ({x: point.log_bytes, y: point.predicted_s, low: point.range_low_s, high: point.range_high_s}))},
    ]);
    if (sorted[0].log_bytes === 0) add(card, 'p', 'The size of 0 B is only in the table, since the axis is logarithmic.', 'note');
  }
  if (verdict) add(card, 'p', verdict.text, curve.verdict === 'as expected' ? 'verdict sound' : 'verdict');
  const details = /** @type {HTMLDetailsElement} */ (add(card, 'details'));
  details.open = !hasChart;
  add(details, 'summary', counted(points.length, 'point'));
  addBlocks(details, [table]);
}

/**
 * @param {Element} cards
 * @param {Validation} data
 */
function drawHeatMaps(cards, {curves, failures, kinds, suspects}) {
  kinds.forEach((kind, index) => {
    const pairs = [...curves.filter((curve) => curve.relative_time), ...failures]
        .filter((run) => run.kind === index && run.hosts && run.hosts.length === 2);
    if (new Set(pairs.flatMap((run) => run.hosts)).size < 3) return;
    drawHeatMap(addCard(cards, `Pairs of hosts: ${kind.collective}${kind.ranks ? `, ${counted(kind.ranks, 'rank')}` : ''}`, true),
        /** @type {PairRun[]} */ (pairs), kind.groups, suspects.map(({host}) => host));
  });
}

function drawValidation() {
  const data = /** @type {Validation} */ (pageData());
  const {points, curves, summary, report, is_overview: isOverview} = data;
  const main = /** @type {HTMLElement} */ (document.getElementById('main'));
  addHeader(main, `Measured and predicted: ${[...new Set(points.map((point) => point.platform))].join(', ')}`, []);
  if (!isOverview && points.length) add(main, 'p', summary.points ?
    `The median absolute error is ${formatShare(summary.median_abs_error)}, over ${counted(summary.points, 'point')} ` +
    'that the platform was not fitted on. A negative error means that the machine was slower than predicted.' :
    'The platform was fitted on every point, so these say nothing about its predictions.');
  addNotes(main, report);
  const cards = add(main, 'div', '', 'cards');
  addBlocks(addCard(cards, '', isOverview), report.filter(({part, role}) => part < 0 && role !== 'note'));
  drawHeatMaps(cards, data);
  if (!isOverview && points.length) drawOverview(addCard(cards, 'Every point'), points);
  [false, true].forEach((fitted) => curves.forEach((curve, index) => {
    // The training runs of one file share a table, which belongs to the first of them.
    const blocks = report.filter(({part}) => part === index);
    if (curve.fitted !== fitted || !blocks.length) return;
    const own = points.filter((point) => point.curve === index);
    if (own[0].model) addBlocks(addCard(cards, 'Training runs', true), blocks);
    else drawCurve(addCard(cards, ''), curve, own, blocks);
  }));
}

drawValidation();
