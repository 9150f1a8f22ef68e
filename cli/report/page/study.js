// The page of `run`, `explain` and `plan`: what its scripts share, and the order of its parts.
/* global pageData, add, addBlocks, addCard, addHeader, addNotes, counted, timeAxis */
/* global drawBills, drawBreakdown, drawCurves, drawDetails, drawFrontier */
/* exported figureOf, fullNameOf, MEASURES */
'use strict';

/**
 * @typedef {{platform: string, workload: string, collective?: string, model?: string, algorithm?: string, requested?: string,
 *   labels: Record<string, string>, mark?: string, ranks: number, bytes?: number, time_s: number, busbw_Bps?: number,
 *   range_low_s: number, range_high_s: number,
 *   samples_per_s?: number, tokens_per_s?: number, steps_per_s?: number, jobs?: {name: string, model: string, work?: string, time_s: number}[],
 *   cost?: number, currency?: string, candidate?: string, on_frontier?: boolean, chosen?: boolean, why_missed?: string,
 *   summary?: string, breakdown?: Record<string, number>, map?: NetworkMap, congestion_trees?: CongestionTree[],
 *   details?: Block[]}} Result
 * @typedef {'time_s' | 'busbw_Bps' | 'samples_per_s' | 'tokens_per_s' | 'steps_per_s'} Measure
 * @typedef {{measure: Measure, target: number | null}} Plan
 * @typedef {{description?: string, results: Result[], plan?: Plan, opening: number, report: Block[]}} Study
 */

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

/**
 * @param {Result} result
 * @param {Measure} measure
 * @returns {{y: number, low: number, high: number}} its figure with its range
 */
function figureOf(result, measure) {
  const y = result[measure] || 0;
  if (measure === 'time_s') return {y, low: result.range_low_s, high: result.range_high_s};
  return {y, low: y * result.time_s / result.range_high_s, high: y * result.time_s / result.range_low_s};
}

/** @type {(result: Result, keys: string[]) => string} */
const nameOf = (result, keys) => Object.entries(result.labels).filter(([key]) => keys.includes(key)).map(([, label]) => label).join(', ');

/** @type {(result: Result) => string} */
const fullNameOf = (result) => result.candidate || nameOf(result, Object.keys(result.labels)) || result.platform;

/**
 * @param {string[]} all
 * @returns {string} the first few that differ
 */
function listNames(all) {
  const MOST_NAMES = 4;
  const names = [...new Set(all)];
  return names.slice(0, MOST_NAMES).join(', ') + (names.length > MOST_NAMES ? ` and ${names.length - MOST_NAMES} more` : '');
}

/**
 * The title, what was run, the answer in words, and the notes.
 * @param {Element} main
 * @param {Study} study
 */
function drawOpening(main, {description, results, plan, report}) {
  const work = listNames(results.flatMap((one) => one.jobs ? one.jobs.map((job) => job.work || job.model) : [one.collective || one.model || one.workload]));
  const subject = `${work} on ${listNames(results.map((one) => one.platform))}`;
  const heading = report.filter((block) => block.role === 'heading').pop();
  addHeader(main, plan ? `Plan: ${description || subject}` : subject, [plan ? '' : description, heading && heading.text]);
  const leads = report.filter((block) => block.role === 'lead');
  const answer = plan ? add(main, 'div', '', 'decision') : main;
  // Where one point is explained, its own card follows at once and opens with its summary.
  leads.filter(({part}) => part < 0 || leads.length > 1).forEach(({part, text}) =>
    add(answer, 'p', part < 0 ? text : `${fullNameOf(results[part])}: ${text}`, 'lead'));
  addNotes(main, report);
}

/**
 * @param {Element} cards
 * @param {Study} study
 */
function drawCauses(cards, {results, opening}) {
  const explained = results.filter((result) => result.breakdown);
  const card = addCard(cards, 'Where the time goes', true);
  if (explained.length) drawBreakdown(card, explained, results[opening]);
  if (explained.length < results.length) {
    add(card, 'p', `The critical path and the network are not drawn for ${counted(results.length - explained.length, 'point')}: ` +
      'a benchmark\'s mean over ranks and a measured price have no causes to show.', 'note');
  }
}

function drawStudy() {
  const study = /** @type {Study} */ (pageData());
  const {results, plan, opening, report} = study;
  const main = /** @type {HTMLElement} */ (document.getElementById('main'));
  drawOpening(main, study);
  const cards = add(main, 'div', '', 'cards');
  const explained = results.filter((result) => result.breakdown);
  const tables = report.filter(({role, part}) => part < 0 && (role === 'table' || role === 'remark'));
  const addTables = () => tables.length && addBlocks(addCard(cards, '', true), tables);
  const addDetails = () => explained.length && drawDetails(addCard(cards, results.length > 1 ? 'One point in full' : '', true), explained, results[opening]);
  const isExplanation = results.some((result) => result.summary);
  if (plan) {
    if (results.some((result) => result.cost !== undefined)) drawFrontier(addCard(cards, 'Cost and performance', true), results, plan);
    addTables();
    drawBills(cards, report.filter(({table, part}) => table && part >= 0));
  }
  if (isExplanation) addDetails();
  drawCurves(cards, results);
  // A short table is read at a glance, and a long one would push the rest out of sight.
  const isShort = !plan && results.length <= 32;
  if (isShort) addTables();
  drawCauses(cards, study);
  if (!isExplanation) addDetails();
  if (!plan && !isShort) addTables();
}

drawStudy();
