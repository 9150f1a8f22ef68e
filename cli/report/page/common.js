// What every page shares: its data, elements that hold text as text, colours and units.
/* exported pageData, add, addTable, addShape, counted, PALETTE, formatSize, formatTime, formatShare, COLOURS */
'use strict';

// Okabe and Ito's, which colour-blind readers can tell apart.
const COLOURS = {blue: '#0072b2', orange: '#d55e00', grey: '#8c959f'};
const PALETTE = ['#0072b2', '#e69f00', '#009e73', '#56b4e9', '#d55e00', '#cc79a7', '#000000', '#f0e442'];

/** @returns {unknown} */
function pageData() {
  return JSON.parse(/** @type {string} */ (/** @type {Element} */ (document.getElementById('data')).textContent));
}

/**
 * @param {Element} parent
 * @param {string} tag
 * @param {string} [text]
 * @param {string} [className]
 * @returns {HTMLElement}
 */
function add(parent, tag, text = '', className = '') {
  const element = document.createElement(tag);
  element.textContent = text;
  element.className = className;
  return parent.appendChild(element);
}

/**
 * An element of SVG.
 * @param {Element} parent
 * @param {string} tag
 * @param {Record<string, string | number>} [attributes]
 * @param {string} [text]
 * @returns {SVGElement}
 */
function addShape(parent, tag, attributes = {}, text = '') {
  const shape = document.createElementNS('http://www.w3.org/2000/svg', tag);
  Object.entries(attributes).forEach(([name, value]) => shape.setAttribute(name, String(value)));
  shape.textContent = text;
  return parent.appendChild(shape);
}

/**
 * @param {Element} parent
 * @param {string[]} headings
 * @param {string[][]} rows
 */
function addTable(parent, headings, rows) {
  const table = add(add(parent, 'div', '', 'scrolls'), 'table');
  [headings, ...rows].forEach((cells, index) => {
    const row = add(table, 'tr');
    cells.forEach((cell) => add(row, index ? 'td' : 'th', cell));
  });
}

/**
 * @param {number} value in the first of the units
 * @param {number} base
 * @param {string[]} units
 * @returns {string}
 */
function formatIn(value, base, units) {
  const power = Math.floor(Math.log(Math.max(value, 1)) / Math.log(base) + 1e-9);
  const step = Math.min(power, units.length - 1);
  return `${Number((value / base ** step).toPrecision(4))} ${units[step]}`;
}

/** @type {(bytes: number) => string} */
const formatSize = (bytes) => formatIn(bytes, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB']);

/** @type {(seconds: number) => string} */
const formatTime = (seconds) => formatIn(seconds * 1e9, 1000, ['ns', 'µs', 'ms', 's']);

/** @type {(share: number) => string} */
const formatShare = (share) => `${(100 * share).toFixed(1)}%`;

/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${count} ${noun}${count === 1 ? '' : 's'}`;
