// Why the points of a study take their time: the critical paths side by side, and one point at a time in full.
/* global add, addBlocks, addShares, counted, drawCongestionTree, drawTopology, highestLoad, fullNameOf, formatTime */
/* exported drawBreakdown, drawDetails */
'use strict';

const MOST_BARS = 24;

// Pale colours, which no line of a chart has.
const CAUSES = [
  ['compute', 'computation', '#a3c9f0'], ['overhead', 'software overhead', '#f5e6a0'], ['latency', 'latency', '#a5e0c0'],
  ['serialisation', 'serialisation', '#bfa8f5'], ['congestion', 'congestion', '#f7ab8e'], ['waiting', 'waiting for late ranks', '#ffd6e4'],
  ['input', 'reading input', '#cfd68a'], ['gpu_access', 'reaching the GPUs', '#d0d0d0']];

/**
 * @param {Result} result
 * @returns {string} with the job that the critical path belongs to, where there are several
 */
function nameOfPath(result) {
  const slowest = result.jobs && result.jobs.reduce((a, b) => b.time_s > a.time_s ? b : a);
  return `${fullNameOf(result)}${slowest ? `, job ${slowest.name}` : ''}`;
}

/**
 * @param {Element} card
 * @param {Result[]} results that have a breakdown
 * @param {Result} opening whose bar is shown first, where there are too many to show at once
 */
function drawBreakdown(card, results, opening) {
  const select = /** @type {HTMLSelectElement} */ (add(card, 'select'));
  const frame = add(card, 'div');
  /** @type {Chart | undefined} */
  let chart;
  for (let first = 0; first < results.length; first += MOST_BARS) {
    add(select, 'option', `Points ${first + 1} to ${Math.min(first + MOST_BARS, results.length)} of ${results.length}`);
  }
  select.setAttribute('aria-label', 'bars');
  select.hidden = results.length <= MOST_BARS;
  select.selectedIndex = Math.floor(Math.max(results.indexOf(opening), 0) / MOST_BARS);
  select.onchange = () => {
    const shown = results.slice(select.selectedIndex * MOST_BARS, (select.selectedIndex + 1) * MOST_BARS);
    if (chart) chart.destroy();
    frame.textContent = '';
    chart = addShares(frame,
        shown.map((result) => ({name: nameOfPath(result),
          figure: `${formatTime(result.time_s)}${result.chosen ? ', chosen' : result.mark ? ', fastest' : ''}`})),
        CAUSES.map(([key, label, colour]) => ({label, colour,
          shares: shown.map((result) => ((result.breakdown || {})[key] || 0) / (result.time_s || 1))}))
            .filter((part) => part.shares.some((share) => share > 0)));
  };
  select.dispatchEvent(new Event('change'));
}

/**
 * @param {Element} parent
 * @param {Result} result
 * @param {{highest: number, whyNoMap: string}} maps
 */
function drawPoint(parent, result, {highest, whyNoMap}) {
  const blocks = result.details || [];
  const firstTable = blocks.findIndex((block) => block.table);
  parent.textContent = '';
  addBlocks(parent, blocks.slice(0, firstTable));
  if (result.map) drawTopology(parent, result.map, highest);
  else add(parent, 'p', whyNoMap, 'note');
  if (result.congestion_trees) drawCongestionTree(parent, result.congestion_trees[0], 'lossless_time_s' in result);
  const tables = add(parent, 'div', '', 'cards');
  addBlocks(tables, blocks.filter((block) => block.table));
  addBlocks(parent, blocks.slice(firstTable).filter((block) => !block.table));
}

/**
 * @param {Element} card
 * @param {Result[]} explained the results that have a breakdown
 * @param {Result} opening
 */
function drawDetails(card, explained, opening) {
  const results = explained.filter((result) => result.details);
  if (results.length < explained.length) {
    add(card, 'p', `There is no room here for ${counted(explained.length - results.length, 'further point')}.`, 'note');
  }
  const select = /** @type {HTMLSelectElement} */ (add(card, 'select'));
  const detail = add(card, 'div');
  const maps = {highest: highestLoad(results.flatMap((result) => result.map ? [result.map] : [])),
    whyNoMap: 'The network is not drawn for this point. That is done for up to 600 switches and 10,000 cables and, in a study ' +
      'of over 64 points, only for the point that the page opens on.'};
  select.setAttribute('aria-label', 'point');
  select.hidden = results.length === 1;
  results.forEach((result) => add(select, 'option', `${fullNameOf(result)}${result.chosen ? ' (chosen)' : ''}`));
  select.selectedIndex = Math.max(results.indexOf(opening), 0);
  select.onchange = () => drawPoint(detail, results[select.selectedIndex], maps);
  select.dispatchEvent(new Event('change'));
}
