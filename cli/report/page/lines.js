// The charts of a study against size and against ranks. A colour stands for one contender, such as an algorithm or a
// platform, in all of them.
/* global add, addCard, addChart, colourOf, counted, figureOf, nameOf, formatSize, formatNumber, MEASURES */
/* exported drawCurves */
'use strict';

/** @typedef {{keys: string[], axis: Axis, of: (result: Result) => number}} Abscissa */

const MOST_LINES = 8;
const MOST_CONTENDERS = 12;
const MOST_OPEN_CHARTS = 4;
const SIZE_KEYS = ['size', 'total_size', 'workload.size', 'workload.total_size'];
const SCALE_KEYS = ['ranks'];
const STROKES = [{shape: 'circle', dash: []}, {shape: 'rect', dash: [8, 4]}, {shape: 'triangle', dash: [2, 3]},
  {shape: 'rectRot', dash: [8, 3, 2, 3]}];

/**
 * @param {Result[]} results
 * @param {string[]} keys
 * @returns {[string, Result[]][]} the results that agree in these keys, under their name
 */
function groupBy(results, keys) {
  const groups = new Map();
  results.forEach((result) => {
    const name = nameOf(result, keys);
    if (!groups.has(name)) groups.set(name, []);
    groups.get(name).push(result);
  });
  return [...groups];
}

/**
 * Decides which keys a chart tells apart by colour, which by the stroke, and which get a chart for each value.
 * @param {Result[]} results
 * @param {Abscissa} x
 * @returns {{colours: string[], strokes: string[], charts: string[]}}
 */
function arrangeKeys(results, x) {
  const keys = [...new Set(results.flatMap((result) => Object.keys(result.labels)))].filter((key) => !x.keys.includes(key));
  const others = keys.filter((key) => [...SIZE_KEYS, ...SCALE_KEYS].includes(key));
  const colours = keys.filter((key) => !others.includes(key));
  const lineCount = groupBy(results, keys).length;
  if (lineCount <= MOST_LINES && !colours.length) return {colours: others, strokes: [], charts: []};
  if (lineCount <= MOST_LINES && groupBy(results, others).length <= STROKES.length) return {colours, strokes: others, charts: []};
  // Algorithms are what is compared most closely, so they are the last to be put into separate charts.
  colours.sort((a, b) => Number(a.endsWith('algorithm')) - Number(b.endsWith('algorithm')));
  const charts = [...others];
  while (colours.length > 1 && groupBy(results, colours).length > MOST_CONTENDERS) charts.push(...colours.splice(0, 1));
  return {colours, strokes: [], charts};
}

/**
 * @param {Result[]} winners of one line's contest, at each place on the axis
 * @param {Abscissa} x
 * @returns {string} as in "ring at 8 B; tree from 16 B to 1 KiB"
 */
function tellWinners(winners, x) {
  /** @type {{name: string, from: string, to: string}[]} */
  const spans = [];
  groupBy([...winners].sort((a, b) => x.of(a) - x.of(b)), x.keys).forEach(([place, tied]) => {
    const name = [...new Set(tied.map((result) => [result.algorithm, result.labels.protocol].join(' ').trim()))].join(' and ');
    const last = spans[spans.length - 1];
    if (last && last.name === name) last.to = place;
    else spans.push({name, from: place, to: place});
  });
  return spans.map(({name, from, to}) => from === to ? `${name} at ${from}` : `${name} from ${from} to ${to}`).join('; ');
}

/**
 * @param {Element} parent
 * @param {Result[]} results of one chart
 * @param {Abscissa} x
 * @param {Measure} measure
 * @param {{colours: string[], strokes: string[]}} keys
 * @returns {Chart | undefined}
 */
function drawChart(parent, results, x, measure, {colours, strokes}) {
  /** @type {(those: Result[]) => {x: number, y: number}[]} */
  const pointsOf = (those) => those.map((result) => ({x: x.of(result), ...figureOf(result, measure)})).sort((a, b) => a.x - b.x);
  // A fallback is another algorithm than the one that its line is named after.
  const fallbacks = results.filter((result) => result.requested && colours.some((key) => key.endsWith('algorithm')));
  const drawn = results.filter((result) => !fallbacks.includes(result));
  const strokeNames = groupBy(results, strokes).map(([name]) => name);
  /** @type {Series[]} */
  const series = groupBy(drawn, [...colours, ...strokes]).map(([name, line]) => ({
    label: name || line[0].platform, colour: colourOf(nameOf(line[0], colours) || line[0].platform), line: true, marks: true,
    ...STROKES[strokeNames.indexOf(nameOf(line[0], strokes))], data: pointsOf(line)}));
  const fastest = {label: 'fastest', colour: '#1c2128', line: false, marks: true, size: 8, isHollow: true,
    data: pointsOf(drawn.filter((result) => result.mark)).map(({x, y}) => ({x, y}))};
  const chart = addChart(parent, x.axis, MEASURES[measure], [...series, fastest]);
  // A long legend would squeeze the curves.
  const frame = /** @type {HTMLElement | null} */ (parent.querySelector('.chart'));
  if (frame) frame.style.height = `${320 + 12 * series.length}px`;
  const contests = [...colours, ...strokes].filter((key) => !/(algorithm|protocol)$/.test(key));
  groupBy(results.filter((result) => result.mark && measure === 'time_s'), contests).forEach(([name, winners]) =>
    add(parent, 'p', `Fastest${name ? ` (${name})` : ''}: ${tellWinners(winners, x)}.`, 'remark'));
  const zeros = pointsOf(drawn).filter((point) => !(point.x > 0 && point.y > 0)).length;
  if (zeros) add(parent, 'p', `Not drawn: ${counted(zeros, 'point')} at zero, for which a logarithmic axis has no place.`, 'note');
  if (fallbacks.length) {
    const names = [...new Set(fallbacks.map((result) => `${result.requested} to ${result.algorithm}`))].join(', ');
    add(parent, 'p', `Not drawn: ${counted(fallbacks.length, 'point')} where the library fell back from ${names}.`, 'note');
  }
  return chart;
}

/**
 * A few charts get a card each. More share a card, with a selector among them.
 * @param {Element} cards
 * @param {Result[]} results
 * @param {Abscissa} x
 * @param {Measure} measure
 */
function drawLines(cards, results, x, measure) {
  const isVaried = results.some((result) => x.keys.some((key) => key in result.labels));
  if (!isVaried || !results.some((result) => result[measure])) return;
  const keys = arrangeKeys(results, x);
  const charts = groupBy(results, keys.charts);
  const title = `${MEASURES[measure].title} against ${x.axis.title}`.replace(/^./, (first) => first.toUpperCase());
  if (charts.length <= MOST_OPEN_CHARTS) {
    charts.forEach(([name, own]) => drawChart(addCard(cards, name ? `${title}: ${name}` : title), own, x, measure, keys));
    return;
  }
  const card = addCard(cards, title);
  const select = /** @type {HTMLSelectElement} */ (add(add(card, 'label', `One of ${charts.length} charts: `, 'note'), 'select'));
  const frame = add(card, 'div');
  /** @type {Chart | undefined} */
  let chart;
  charts.forEach(([name]) => add(select, 'option', name));
  select.selectedIndex = charts.length - 1;
  select.onchange = () => {
    if (chart) chart.destroy();
    frame.textContent = '';
    chart = drawChart(frame, charts[select.selectedIndex][1], x, measure, keys);
  };
  select.dispatchEvent(new Event('change'));
}

/**
 * @param {Element} cards
 * @param {Result[]} points
 */
function drawCurves(cards, points) {
  /** @type {Result[]} */
  const results = points.flatMap((point) =>
    point.jobs ? point.jobs.map((job) => ({...point, ...job, labels: {...point.labels, job: job.name}})) : [point]);
  /** @type {Abscissa} */
  const size = {keys: SIZE_KEYS, axis: {title: 'size', format: formatSize, base: 4}, of: (result) => result.bytes || 0};
  /** @type {Abscissa} */
  const scale = {keys: SCALE_KEYS, axis: {title: 'ranks', format: formatNumber, base: 2}, of: (result) => result.ranks};
  /** @type {Measure[]} */
  const rates = ['tokens_per_s', 'samples_per_s'];
  drawLines(cards, results, size, 'time_s');
  drawLines(cards, results, size, 'busbw_Bps');
  drawLines(cards, results, scale, rates.find((rate) => results.every((result) => result[rate])) || 'time_s');
}
