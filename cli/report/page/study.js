// The page of `run`, `explain` and `plan`: the frontier, curves, scaling, the critical path and the network.
/* global pageData, add, addTable, addChart, addShares, counted, timeAxis, drawTopology */
/* global formatSize, formatTime, formatShare, COLOURS, PALETTE */
'use strict';

/**
 * @typedef {{platform: string, workload: string, collective?: string, model?: string, algorithm?: string, fallback?: string,
 *   choices: Record<string, string>, ranks: number, bytes?: number, time_s: number, time_min_s?: number,
 *   time_max_s?: number, busbw_Bps?: number, samples_per_s?: number, tokens_per_s?: number, steps_per_s?: number,
 *   speedup?: number, congestion?: number, cost?: number, currency?: string, example_prices?: boolean,
 *   candidate?: string, on_frontier?: boolean, chosen?: boolean, meets_target?: boolean, summary?: string,
 *   breakdown?: Record<string, number>, map?: NetworkMap, what_if?: {change: string, time_s: number, gain: number}[],
 *   tiers?: {tier: string, mean_load: number, most_load: number}[], busiest_links?: {link: string, load: number}[]}} Result
 * @typedef {'time_s' | 'busbw_Bps' | 'samples_per_s' | 'tokens_per_s' | 'steps_per_s'} Measure
 * @typedef {{measure: Measure, target: number | null, summary: string[]}} Plan
 * @typedef {(title: string, isWide?: boolean) => HTMLElement} CardMaker
 */

const MOST_CHARTS = 12;
const MOST_BARS = 32;
const MOST_ROWS = 2000;
const HEAVY_CONGESTION = 1.5;
const SIZE_KEYS = ['size', 'total_size'];

const CAUSE_NAMES = {compute: 'computation', overhead: 'software overhead', latency: 'latency', serialisation: 'serialisation',
  congestion: 'congestion', waiting: 'waiting for late ranks', input: 'reading input', gpu_access: 'reaching the GPUs'};

/** @type {(value: number) => string} */
const formatNumber = (value) => value.toLocaleString('en', value < 1000 ? {maximumSignificantDigits: 4} : {maximumFractionDigits: 0});

/** @type {Record<Measure, Axis>} */
const MEASURES = {
  time_s: timeAxis('time'),
  busbw_Bps: {title: 'bus bandwidth', format: (rate) => `${formatNumber(rate / 1e9)} GB/s`, base: 10},
  samples_per_s: {title: 'samples a second', format: formatNumber, base: 10},
  tokens_per_s: {title: 'tokens a second', format: formatNumber, base: 10},
  steps_per_s: {title: 'steps a second', format: formatNumber, base: 10},
};

/** @type {(key: string) => string} */
const lastWord = (key) => key.slice(key.lastIndexOf('.') + 1);

/**
 * What tells a result from the others, by the keys that `counts` accepts.
 * @param {Result} result
 * @param {(key: string) => boolean} [counts]
 * @returns {string}
 */
function nameOf(result, counts = () => true) {
  return Object.entries(result.choices).filter(([key]) => counts(lastWord(key))).map(([key, value]) => {
    if (SIZE_KEYS.includes(lastWord(key))) return formatSize(result.bytes || 0);
    if (key === 'ranks') return counted(result.ranks, 'rank');
    return ['variant', 'platform', 'algorithm', 'collective', 'model'].includes(key) ? value : `${lastWord(key)} ${value}`;
  }).join(', ');
}

/**
 * @param {Result[]} results
 * @param {(key: string) => boolean} counts
 * @returns {[string, Result[]][]}
 */
function groupBy(results, counts) {
  const groups = new Map();
  results.forEach((result) => {
    const name = nameOf(result, counts);
    if (!groups.has(name)) groups.set(name, []);
    groups.get(name).push(result);
  });
  return [...groups];
}

/**
 * Charts a measure against one key, with a line for each choice of the others. Where that makes too many lines, the
 * keys of `facets` get a chart each.
 * @param {CardMaker} card
 * @param {Result[]} results
 * @param {{keys: string[], facets: string[], axis: Axis, of: (result: Result) => number}} x
 * @param {Measure} measure
 */
function drawLines(card, results, x, measure) {
  const lines = groupBy(results, (key) => !x.keys.includes(key));
  if (!lines.some(([, line]) => new Set(line.map(x.of)).size > 1) || !results.some((result) => result[measure])) return;
  const facets = lines.length > PALETTE.length ? x.facets : [];
  const all = groupBy(results, (key) => facets.includes(key));
  const stride = Math.ceil(all.length / MOST_CHARTS * 2);
  all.filter((_, i) => (all.length - 1 - i) % stride === 0).forEach(([facet, own]) => {
    const title = `${MEASURES[measure].title} against ${x.axis.title}${facet ? `: ${facet}` : ''}`;
    addChart(card(title[0].toUpperCase() + title.slice(1)), x.axis, MEASURES[measure],
        groupBy(own, (key) => !x.keys.includes(key) && !facets.includes(key)).map(([name, line], i) => ({
          label: name || line[0].platform, colour: PALETTE[i % PALETTE.length], line: true, marks: true,
          dash: i < PALETTE.length ? [] : [6, 3],
          data: line.map((result) => ({x: x.of(result), y: result[measure] || 0})).sort((a, b) => a.x - b.x),
        })));
  });
}

/**
 * @param {CardMaker} card
 * @param {Result[]} results
 */
function drawCurves(card, results) {
  const size = {keys: SIZE_KEYS, facets: ['collective', 'ranks', 'platform', 'variant'],
    axis: {title: 'size', format: formatSize, base: 4}, of: (/** @type {Result} */ result) => result.bytes || 0};
  const scale = {keys: ['ranks'], facets: ['collective', 'model', ...SIZE_KEYS],
    axis: {title: 'ranks', format: formatNumber, base: 2}, of: (/** @type {Result} */ result) => result.ranks};
  drawLines(card, results, size, 'time_s');
  drawLines(card, results, size, 'busbw_Bps');
  drawLines(card, results, scale, results.some((result) => result.samples_per_s) ? 'samples_per_s' : 'time_s');
}

/**
 * @param {Element} card
 * @param {Result[]} results
 * @param {Plan} plan
 */
function drawFrontier(card, results, plan) {
  const sorted = [...results].sort((a, b) => (a.cost || 0) - (b.cost || 0));
  /** @type {(those: Result[]) => {x: number, y: number, name?: string}[]} */
  const points = (those) => those.map((result) => ({x: result.cost || 0, y: result[plan.measure] || 0,
    name: results.length <= PALETTE.length || result.chosen ? result.candidate : ''}));
  addChart(card, {title: `cost ${results[0].currency || ''}`, format: formatNumber, base: 0}, {...MEASURES[plan.measure], base: 0}, [
    {label: 'frontier', colour: COLOURS.blue, line: true, marks: true, size: 6, data: points(sorted.filter((result) => result.on_frontier))},
    {label: 'others', colour: COLOURS.grey, line: false, marks: true, size: 6, data: points(sorted.filter((result) => !result.on_frontier))},
    {label: 'target', colour: COLOURS.orange, line: true, marks: false, dash: [6, 4],
      data: [sorted[0], sorted[sorted.length - 1]].map((result) => ({x: result.cost || 0, y: plan.target || 0}))},
  ]);
}

/**
 * @param {Element} card
 * @param {Result[]} results that have a breakdown
 */
function drawBreakdown(card, results) {
  const stride = Math.ceil(results.length / MOST_BARS);
  const shown = results.filter((_, i) => i % stride === 0);
  if (stride > 1) add(card, 'p', `One point in ${stride} is shown.`, 'note');
  addShares(card, shown.map((result) => `${nameOf(result) || result.platform}: ${formatTime(result.time_s)}`),
      Object.entries(CAUSE_NAMES).map(([key, label], i) => ({label, colour: PALETTE[i],
        shares: shown.map((result) => ((result.breakdown || {})[key] || 0) / (result.time_s || 1))}))
          .filter((part) => part.shares.some((share) => share > 0)));
}

/**
 * @param {Element} parent
 * @param {Result} result
 * @param {boolean} withSummary
 */
function drawPoint(parent, result, withSummary) {
  parent.textContent = '';
  if (withSummary && result.summary) add(parent, 'p', result.summary, 'lead');
  if (result.map) drawTopology(parent, result.map);
  const tables = add(parent, 'div', '', 'cards');
  const {tiers = [], busiest_links: links = [], what_if: changes = []} = result;
  if (tiers.length) {
    addTable(tables, ['tier', 'mean load', 'busiest'], tiers.map((one) => [one.tier, formatShare(one.mean_load), formatShare(one.most_load)]));
    addTable(tables, ['busiest links', 'load'], links.map((one) => [one.link, formatShare(one.load)]));
  }
  if (changes.length) {
    addTable(tables, ['what if', 'time', 'saves'], changes.map((one) => [one.change, formatTime(one.time_s), formatShare(one.gain)]));
  }
}

/**
 * @param {Element} card
 * @param {Result[]} results that have a breakdown
 */
function drawPoints(card, results) {
  const select = /** @type {HTMLSelectElement} */ (add(card, 'select'));
  const detail = add(card, 'div');
  const chosen = results.findIndex((result) => result.chosen);
  select.setAttribute('aria-label', 'point');
  select.hidden = results.length === 1;
  results.forEach((result) => add(select, 'option', nameOf(result)));
  select.selectedIndex = chosen < 0 ? results.length - 1 : chosen;
  select.onchange = () => drawPoint(detail, results[select.selectedIndex], results.length > 1);
  select.dispatchEvent(new Event('change'));
}

/**
 * @param {Element} card
 * @param {Result[]} results
 */
function drawResults(card, results) {
  /** @type {[string, (result: Result) => string | undefined | number][]} */
  const all = [
    ['point', (result) => nameOf(result) || result.platform],
    ['algorithm', (result) => result.fallback ? `${result.algorithm} (fallback)` : result.choices.algorithm ? '' : result.algorithm],
    ['cost', (result) => result.cost && formatNumber(result.cost)],
    ['time', (result) => formatTime(result.time_s)],
    ['over the seeds', (result) => result.time_min_s && `${formatTime(result.time_min_s)} to ${formatTime(result.time_max_s || 0)}`],
    ['samples/s', (result) => result.samples_per_s && formatNumber(result.samples_per_s)],
    ['speed-up', (result) => result.speedup && `${result.speedup.toFixed(2)}×`],
    ['target', (result) => result.meets_target === undefined ? '' : result.meets_target ? 'met' : 'missed'],
  ];
  const columns = all.filter(([, cell]) => results.some(cell));
  const details = /** @type {HTMLDetailsElement} */ (add(card, 'details'));
  details.open = results.length <= MOST_BARS;
  add(details, 'summary', results.length > MOST_ROWS ? `The first ${MOST_ROWS} of ${results.length} points` : counted(results.length, 'point'));
  addTable(details, columns.map(([heading]) => heading),
      results.slice(0, MOST_ROWS).map((result) => columns.map(([, cell]) => String(cell(result) || ''))));
}

function drawStudy() {
  const {results, plan} = /** @type {{results: Result[], plan?: Plan}} */ (pageData());
  const main = /** @type {HTMLElement} */ (document.getElementById('main'));
  /** @type {(of: (result: Result) => string) => string} */
  const distinct = (of) => [...new Set(results.map(of))].slice(0, 4).join(', ');
  document.title = `${distinct((one) => one.collective || one.model || one.workload)} on ${distinct((one) => one.platform)}`;
  add(main, 'h1', document.title);
  (plan ? plan.summary : results.length === 1 ? [results[0].summary || ''] : []).forEach((text) => add(main, 'p', text, 'lead'));
  if (results.some((result) => result.example_prices)) add(main, 'p', 'The prices are examples, and no quotation.', 'verdict');
  if (!plan && results.some((result) => (result.congestion || 0) >= HEAVY_CONGESTION)) {
    add(main, 'p', 'Some links are heavily shared. The model has no queues or flow control, so a real fabric may do worse.', 'verdict');
  }
  const cards = add(main, 'div', '', 'cards');
  /** @type {CardMaker} */
  const card = (title, isWide = false) => {
    const section = add(cards, 'section', '', isWide ? 'card wide' : 'card');
    add(section, 'h2', title);
    return section;
  };
  if (plan) drawFrontier(card('Cost and performance'), results, plan);
  // A fallback is another algorithm than the one that its line is named after.
  drawCurves(card, results.filter((result) => !(result.fallback && result.choices.algorithm)));
  const explained = results.filter((result) => result.breakdown);
  if (explained.length) {
    drawBreakdown(card('Where the time goes', cards.children.length % 2 === 0), explained);
    drawPoints(card('The network by load', true), explained);
  }
  drawResults(card('Results', true), results);
}

drawStudy();
