// The host-by-host map of one kind of run on pairs of hosts.
/* global add, addShape, counted, COLOURS */
/* exported drawHeatMap */
'use strict';

/** @typedef {{log: string, hosts: string[], relative_time?: number, reason?: string}} PairRun */

const FAILED_COLOUR = '#1c2128';

/**
 * From pale at the usual time to dark orange at three times as long.
 * @param {number} relative
 */
function heatColour(relative) {
  const heat = Math.min(Math.max(Math.log(relative) / Math.log(3), 0), 1) ** 0.6;
  const [from, to] = [[214, 232, 244], [213, 94, 0]];
  return `rgb(${from.map((value, index) => Math.round(value + heat * (to[index] - value))).join(',')})`;
}

/**
 * Hosts of one group stand together, so that a group is a pale square.
 * @param {PairRun[]} runs
 * @param {string[][]} groups
 */
function orderHosts(runs, groups) {
  const sorted = runs.flatMap((run) => run.hosts).sort((a, b) => a.localeCompare(b, 'en', {numeric: true}));
  return [...new Set([...groups.flat(), ...sorted])];
}

/** @param {Element} card */
function addHeatLegend(card) {
  const legend = add(card, 'div', '', 'legend');
  [['usual time', heatColour(1)], ['1.25 times', heatColour(1.25)], ['2 times', heatColour(2)], ['3 times or more', heatColour(3)],
    ['failed', FAILED_COLOUR], ['not run', '#fff']].forEach(([label, colour]) => {
    const item = add(legend, 'span');
    Object.assign(add(item, 'i').style, {background: colour, border: '1px solid #d5d9e0'});
    item.append(label);
  });
}

/**
 * @param {Element} card
 * @param {PairRun[]} runs where a pair has several, the worst is shown
 * @param {string[][]} groups
 * @param {string[]} suspects
 */
function drawHeatMap(card, runs, groups, suspects) {
  const hosts = orderHosts(runs, groups);
  const places = new Map(hosts.map((host, index) => [host, index]));
  const cell = Math.max(Math.min(28, 900 / hosts.length), 11);
  const margin = 12 + 6.5 * Math.min(Math.max(...hosts.map((host) => host.length)), 30);
  const side = margin + cell * hosts.length + 1;
  add(card, 'p', `${counted(runs.length, 'run')} on ${counted(hosts.length, 'host')}. A bad host is a dark row and column. ` +
    'Point at a square for its log.', 'note');
  const map = addShape(add(card, 'div', '', 'scrolls'), 'svg', {viewBox: `0 0 ${side} ${side}`, class: 'heat', role: 'img',
    'aria-label': 'The time of each pair of hosts'});
  Object.assign(map.style, {maxWidth: `${side}px`, minWidth: `${0.6 * side}px`});
  addShape(map, 'rect', {x: margin, y: margin, width: cell * hosts.length, height: cell * hosts.length, fill: 'none', stroke: '#d5d9e0'});
  hosts.forEach((host, index) => {
    const middle = margin + cell * (index + 0.5);
    const style = suspects.includes(host) ? {'font-weight': 700, fill: COLOURS.orange} : {'font-weight': 400, fill: FAILED_COLOUR};
    addShape(map, 'text', {x: margin - 4, y: middle, 'text-anchor': 'end', ...style}, host);
    addShape(map, 'text', {transform: `translate(${middle} ${margin - 4}) rotate(-90)`, ...style}, host);
  });
  /** @type {(run: PairRun) => number} */
  const badness = (run) => run.reason ? Number.MAX_VALUE : run.relative_time || 1;
  [...runs].sort((a, b) => badness(a) - badness(b)).forEach((run) => [run.hosts, [...run.hosts].reverse()].forEach((ends) => {
    const [x, y] = ends.map((host) => margin + cell * (places.get(host) || 0));
    const square = addShape(map, 'rect', {x, y, width: cell, height: cell, stroke: '#fff',
      fill: run.reason ? FAILED_COLOUR : heatColour(badness(run))});
    addShape(square, 'title', {}, `${ends.join(' and ')}: ${run.reason || `${badness(run).toFixed(2)} times the usual time`} (${run.log})`);
  }));
  addHeatLegend(card);
}
