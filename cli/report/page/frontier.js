// The parts of a plan's page that a purchase is decided by: the candidates against cost, and their bills.
/* global add, addBlocks, addCard, addChart, colourOf, counted, figureOf, formatNumber, COLOURS, MEASURES */
/* exported drawFrontier, drawBills */
'use strict';

const MOST_OPEN_BILLS = 6;

/**
 * Each candidate has its number in the order of cost, which the key below the chart explains.
 * @param {Element} card
 * @param {Result[]} results
 * @param {Plan} plan
 */
function drawFrontier(card, results, plan) {
  const sorted = [...results].sort((a, b) => (a.cost || 0) - (b.cost || 0));
  const y = {...MEASURES[plan.measure], base: 0};
  /** @type {(label: string, colour: string, belongs: (result: Result) => unknown, look?: object) => Series} */
  const marks = (label, colour, belongs, look = {}) => ({label, colour: colourOf(label, colour), line: false, marks: true, size: 6, ...look,
    data: sorted.flatMap((result, i) =>
      belongs(result) ? [{x: result.cost || 0, ...figureOf(result, plan.measure), name: `${i + 1}. ${result.candidate}`, tag: `${i + 1}`}] : [])});
  /** @type {Series[]} */
  const series = [
    marks('chosen', '#009e73', (result) => result.chosen, {shape: 'rectRot', size: 11}),
    marks(plan.target ? 'meets the target' : 'others', COLOURS.blue, (result) => !result.chosen && !result.why_missed),
    marks(plan.target ? 'misses it' : 'does not fit', COLOURS.grey, (result) => result.why_missed, {shape: 'triangle', size: 7}),
    {label: 'frontier', colour: colourOf('frontier', '#000000'), line: true, marks: false, width: 1, shape: 'line',
      data: sorted.filter((result) => result.on_frontier).map((result) => ({x: result.cost || 0, y: result[plan.measure] || 0}))},
  ];
  const target = plan.target ?
    {label: `target: ${y.format(plan.target)}${y.format === formatNumber ? ` ${y.title}` : ''}`, colour: colourOf('target', COLOURS.orange), y: plan.target} : undefined;
  addChart(card, {title: `cost ${results[0].currency || ''}`.trim(), format: formatNumber, base: 0}, y, series, target);
  const key = add(card, 'ol', '', 'key');
  sorted.forEach((result) => add(key, 'li', `${result.candidate}${result.chosen ? ' (chosen)' : ''}`, result.chosen ? 'marked' : ''));
}

/**
 * @param {Element} cards
 * @param {Block[]} bills
 */
function drawBills(cards, bills) {
  bills.slice(0, MOST_OPEN_BILLS).forEach((bill) => addBlocks(addCard(cards, ''), [bill]));
  if (bills.length <= MOST_OPEN_BILLS) return;
  const details = add(addCard(cards, '', true), 'details');
  add(details, 'summary', counted(bills.length - MOST_OPEN_BILLS, 'further bill'));
  addBlocks(details, bills.slice(MOST_OPEN_BILLS));
}
