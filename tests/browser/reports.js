// The pages of run, explain, plan and validate.
/* eslint-env node */
'use strict';

const assert = require('assert');
const fs = require('fs');

const HOSTILE = '</script><b>';
const PLAIN = ['--platform', 'ideal', '--set', `name="${HOSTILE}"`, '--collective'];

async function assertText(browser, ...parts) {
  const text = await browser.inPage(() => document.getElementById('main').textContent);
  parts.forEach((part) => assert.ok(text.includes(part), `the page lacks '${part}': ${text}`));
}

/** The labels of the charts that have drawn something in colour below their legends. */
const drawnCharts = (browser) => browser.inPage(() => [...document.querySelectorAll('canvas')].filter((canvas) => {
  const {data} = canvas.getContext('2d').getImageData(0, canvas.height / 5, canvas.width, canvas.height);
  return data.some((red, i) => i % 4 === 0 && data[i + 3] === 255 && Math.abs(red - data[i + 2]) > 50);
}).map((canvas) => canvas.getAttribute('aria-label')));

module.exports = {
  async 'a run has curves, scaling, a breakdown and the network'(browser, show) {
    await show('run', ...PLAIN, 'allreduce', '--algorithm', 'ring,recursive-doubling', '--ranks', '4,8', '--size', '1kB,1MB');
    assert.deepStrictEqual(await drawnCharts(browser),
        ['time against size', 'bus bandwidth against size', 'time against ranks', 'shares of the critical path']);
    // 14 steps of 1 us and 125,000 bytes at 50 GB/s.
    await assertText(browser, `allreduce on ${HOSTILE}`, '8 ranks, ring, 976.6 KiB49 µs', 'switch0');
  },

  async 'the slow cable is the darkest line of an explanation'(browser, show) {
    await show('explain', ...PLAIN, 'alltoall', '--ranks', '16', '--size', '1MB', '--set', 'nodes.count=16',
        '--set', 'network.topology={kind: fat-tree, leaf_size: 4}', '--set', 'faults=[{link: [leaf1, spine2], speed: 10%}]');
    await assertText(browser, 'The slow link leaf1 -> spine2', 'repairing the faulty links');
    const lines = await browser.inPage(() => [...document.querySelectorAll('svg line')].map((line) => [line.textContent, line.getAttribute('stroke')]));
    assert.strictEqual(lines.length, 16);
    assert.deepStrictEqual(lines.filter(([, colour]) => colour === 'rgb(45,10,90)').map(([name]) => name.split(':')[0]), ['leaf1 to spine2']);
  },

  async 'a plan has its frontier, and a choice of points'(browser, show) {
    await show('plan', ...PLAIN, 'alltoall', '--ranks', '16', '--size', '1MB', '--set', 'nodes.count=16', '--set', 'prices=example-ndr',
        '--set', 'network.topology={kind: fat-tree, leaf_size: 4}', '--vary', 'network.topology.oversubscription=1,4');
    assert.deepStrictEqual(await drawnCharts(browser), ['time against cost USD', 'shares of the critical path']);
    await assertText(browser, 'The cheapest is oversubscription=4', 'The prices are examples');
    const cables = (index) => browser.inPage((chosen) => {
      const select = document.querySelector('select');
      select.selectedIndex = chosen;
      select.dispatchEvent(new Event('change'));
      return document.querySelectorAll('svg line').length;
    }, index);
    assert.deepStrictEqual([await cables(0), await cables(1)], [16, 4]);
  },

  async 'a validation sets each log beside its prediction'(browser, show) {
    // One way takes 1 us and 20 us a megabyte on the ideal link.
    fs.mkdirSync('a<');
    fs.writeFileSync(`a${HOSTILE}.csv`, 'collective,nodes,ranks,bytes,time_us\npingpong,2,2,1000,2.04\npingpong,2,2,1000000,42\n');
    await show('validate', '--platform', 'ideal', `a${HOSTILE}.csv`);
    assert.deepStrictEqual(await drawnCharts(browser), ['predicted against measured', 'time against size']);
    await assertText(browser, 'median absolute error is 50.0%', '42 µs21 µs-50.0%', 'Slower than predicted', `a${HOSTILE}.csv`);
  },
};
