// Draws a congestion tree: its root on the right, and to the left the links that it has paused.
/* global add, addShape, counted, formatTime */
/* exported drawCongestionTree */
'use strict';

/**
 * @typedef {{link: string, waits_for: number, paused_s: number, has_victims: boolean}} Branch
 *   `waits_for` is the index of an earlier branch, or -1 for the root.
 * @typedef {{root: string, paused_links: number, victim_messages: number, branches: Branch[]}} CongestionTree
 */

const TREE_INKS = {root: '#b4003c', paused: '#e69f00', victim: '#0072b2'};
const TREE_ROW = 22;

/**
 * Each end of the tree has a row of its own, and a fork stands midway between its first and last branch.
 * @param {Branch[]} branches
 * @returns {{rows: number, places: Map<number, {depth: number, row: number, isEnd: boolean}>}} by index, and -1 for the root
 */
function layOutTree(branches) {
  const places = new Map();
  let rows = 0;
  /** @type {(index: number, depth: number) => number} */
  const place = (index, depth) => {
    const own = branches.flatMap((branch, i) => branch.waits_for === index ? [place(i, depth + 1)] : []);
    const row = own.length ? (own[0] + own[own.length - 1]) / 2 : rows++;
    places.set(index, {depth, row, isEnd: !own.length});
    return row;
  };
  place(-1, 1);
  return {rows, places};
}

/**
 * @param {Element} parent
 * @param {CongestionTree} tree
 * @param {boolean} isSecondAnswer
 */
function drawCongestionTree(parent, {root, paused_links: pausedLinks, branches}, isSecondAnswer) {
  const {rows, places} = layOutTree(branches);
  const step = 720 / Math.max(...[...places.values()].map((one) => one.depth));
  const longest = Math.max(...branches.map((branch) => branch.paused_s));
  /** @type {(index: number) => {x: number, y: number, isEnd: boolean}} */
  const at = (index) => {
    const {depth, row, isEnd} = places.get(index) || {depth: 0, row: 0, isEnd: true};
    return {x: 860 - step * depth, y: 26 + TREE_ROW * row, isEnd};
  };
  add(parent, 'h2', `The worst congestion tree${isSecondAnswer ? ', if the fabric is lossless' : ''}`);
  add(parent, 'p', `Traffic flows to the right. The port ${root} cannot carry all that heads for it, and has paused ` +
    `${counted(pausedLinks, 'link')}${branches.length < pausedLinks ? `, of which ${branches.length} are drawn` : ''}. ` +
    'A wider line was paused for longer. A victim is a message that is held up, but never crosses that port.', 'note');
  const svg = addShape(add(parent, 'div', '', 'scrolls'), 'svg',
      {'viewBox': `0 0 1000 ${TREE_ROW * rows + 56}`, 'class': 'tree', 'role': 'img', 'aria-label': 'the congestion tree'});
  branches.forEach(({link, waits_for: next, paused_s: paused, has_victims: hasVictims}, index) => {
    const [from, to] = [at(index), at(next)];
    const middle = (from.x + to.x) / 2;
    const line = addShape(svg, 'path', {'d': `M${from.x} ${from.y}C${middle} ${from.y} ${middle} ${to.y} ${to.x} ${to.y}`,
      'fill': 'none', 'stroke': hasVictims ? TREE_INKS.victim : TREE_INKS.paused, 'stroke-width': 1 + 3 * paused / longest});
    addShape(line, 'title', {}, `${link}: paused for ${formatTime(paused)}`);
  });
  addShape(svg, 'path', {'d': `M${at(-1).x} ${at(-1).y}H860`, 'stroke': TREE_INKS.root, 'stroke-width': 7});
  addShape(svg, 'text', {x: 868, y: at(-1).y + 4}, root.split(' -> ').pop());
  [root, ...branches.map((branch) => branch.link)].forEach((link, index) => {
    const {x, y, isEnd} = at(index - 1);
    addShape(svg, 'circle', {cx: x, cy: y, r: 5, fill: '#fff', stroke: '#57606a'});
    addShape(svg, 'text', isEnd ? {'x': x - 9, 'y': y + 4, 'text-anchor': 'end'} : {x, 'y': y - 10, 'text-anchor': 'middle'},
        link.split(' -> ')[0]);
  });
  [['the root', TREE_INKS.root], ['paused', TREE_INKS.paused], ['paused, with victims', TREE_INKS.victim]].forEach(([text, fill], i) => {
    addShape(svg, 'rect', {x: 300 + 130 * i, y: TREE_ROW * rows + 38, width: 28, height: 5, fill});
    addShape(svg, 'text', {x: 334 + 130 * i, y: TREE_ROW * rows + 45}, text);
  });
}
