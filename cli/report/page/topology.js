// Draws a network's switches and cables, coloured by their load.
/* global add, addShape, formatShare */
/* exported drawTopology */
'use strict';

/**
 * @typedef {{name: string, level: number, nic_load: number}} Switch
 * @typedef {{switches: Switch[], cables: [number, number, number][]}} NetworkMap
 */

const MAP_WIDTH = 1000;

/**
 * From pale yellow to dark purple, so that it also reads by brightness alone.
 * @param {number} share of the highest load
 * @returns {string}
 */
function loadColour(share) {
  const stops = [[250, 225, 130], [240, 130, 50], [180, 50, 95], [45, 10, 90]];
  const place = Math.min(share, 1) * (stops.length - 1);
  const low = Math.min(Math.floor(place), stops.length - 2);
  const channels = stops[low].map((from, i) => Math.round(from + (stops[low + 1][i] - from) * (place - low)));
  return share > 0 ? `rgb(${channels.join(',')})` : '#dfe3e8';
}

/**
 * A tree has a row for each level, and any other network is a circle.
 * @param {Switch[]} switches
 * @param {number[]} shown
 * @returns {{height: number, room: number, places: Map<number, {x: number, y: number}>}}
 */
function layOutSwitches(switches, shown) {
  const levels = [...new Set(shown.map((index) => switches[index].level))].sort((a, b) => b - a);
  const places = new Map();
  if (levels.length === 1 && shown.length > 2) {
    shown.forEach((index, i) => {
      const angle = 2 * Math.PI * i / shown.length;
      places.set(index, {x: MAP_WIDTH / 2 + 400 * Math.sin(angle), y: 270 - 230 * Math.cos(angle)});
    });
    return {height: 560, room: 1600 / shown.length, places};
  }
  const rows = levels.map((level) => shown.filter((index) => switches[index].level === level));
  rows.forEach((row, depth) => row.forEach((index, i) =>
    places.set(index, {x: MAP_WIDTH * (i + 0.5) / row.length, y: 35 + 190 * depth})));
  return {height: 190 * rows.length - 110, room: MAP_WIDTH / Math.max(...rows.map((row) => row.length)), places};
}

/**
 * @param {SVGElement} svg
 * @param {number} top
 * @param {number} highest
 */
function drawLoadScale(svg, top, highest) {
  for (let i = 0; i <= 20; i++) addShape(svg, 'rect', {x: 395 + 10 * i, y: top, width: 10, height: 12, fill: loadColour(i / 20)});
  addShape(svg, 'text', {x: 388, y: top + 10, 'text-anchor': 'end'}, 'idle');
  addShape(svg, 'text', {x: 612, y: top + 10}, `${formatShare(highest)} load`);
}

/**
 * @param {Element} parent
 * @param {NetworkMap} map
 */
function drawTopology(parent, {switches, cables}) {
  const joined = new Set(cables.flatMap(([from, to]) => [from, to]));
  const shown = switches.map((_, index) => index).filter((index) => joined.has(index) || switches[index].level === 0);
  const {height, room, places} = layOutSwitches(switches, shown);
  const highest = Math.max(...cables.map((cable) => cable[2]), ...switches.map((one) => one.nic_load)) || 1;
  /** @type {(index: number) => {x: number, y: number}} */
  const at = (index) => places.get(index) || {x: 0, y: 0};
  add(parent, 'p', 'A line has the load of the busiest cable between two switches, and a box that of the busiest NIC on ' +
    'its switch. Point at one for its name.', 'note');
  const svg = addShape(parent, 'svg',
      {'viewBox': `0 0 ${MAP_WIDTH} ${height + 25}`, 'class': 'map', 'role': 'img', 'aria-label': 'the network by load'});
  [...cables].sort((a, b) => a[2] - b[2]).forEach(([from, to, load]) => {
    const line = addShape(svg, 'line', {'x1': at(from).x, 'y1': at(from).y, 'x2': at(to).x, 'y2': at(to).y,
      'stroke': loadColour(load / highest), 'stroke-width': (0.5 + 2 * (load / highest) ** 2) * (cables.length < 100 ? 2 : 1)});
    addShape(line, 'title', {}, `${switches[from].name} to ${switches[to].name}: ${formatShare(load)}`);
  });
  const size = Math.min(22, 0.8 * room);
  shown.forEach((index, place) => {
    const {name, level, nic_load: load} = switches[index];
    const box = addShape(svg, 'rect', {x: at(index).x - size / 2, y: at(index).y - size / 2, width: size, height: size,
      fill: level === 0 ? loadColour(load / highest) : '#fff', stroke: '#57606a'});
    addShape(box, 'title', {}, level === 0 ? `${name}: ${formatShare(load)}` : name);
    if (place % Math.ceil(50 / room) === 0) {
      addShape(svg, 'text', {'x': at(index).x, 'y': at(index).y + (level === 0 ? size / 2 + 13 : -size / 2 - 5), 'text-anchor': 'middle'}, name);
    }
  });
  drawLoadScale(svg, height + 5, highest);
}
