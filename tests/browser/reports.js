// The pages of run, explain, plan and validate.
/* eslint-env node */
'use strict';

const assert = require('assert');
const {spawnSync} = require('child_process');
const fs = require('fs');
const path = require('path');

const PROGRAM = path.resolve(process.argv[2]);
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

/** Each chart's title, with the label, colour and count of points of each of its series. */
const chartSeries = (browser) => browser.inPage(() => [...document.querySelectorAll('canvas')].map((canvas) => ({
  title: canvas.closest('.card').querySelector('h2').textContent,
  series: window.Chart.getChart(canvas).data.datasets.map((set) =>
    ({label: set.label, colour: set.borderColor || set.backgroundColor, count: set.data.length})),
})));

const textsOf = (browser, selector) =>
  browser.inPage((wanted) => [...document.querySelectorAll(wanted)].map((element) => element.textContent), selector);

const choose = (browser, selector, index) => browser.inPage((wanted, chosen) => {
  const select = document.querySelector(wanted);
  select.selectedIndex = chosen;
  select.dispatchEvent(new Event('change'));
}, selector, index);

const openingPoint = (browser) => browser.inPage(() => document.querySelector('[aria-label=point]').selectedOptions[0].text);

/** Every line that the command prints, its warnings and the rows of its tables included, must be on its page. */
async function assertPageHasTerminal(browser, show, ...words) {
  const squeeze = (text) => text.replace(/\s+/g, '').toLowerCase();
  const {stdout, stderr} = spawnSync(PROGRAM, words, {encoding: 'utf8'});
  await show(...words);
  const page = squeeze(await browser.inPage(() => document.getElementById('main').textContent));
  const lines = `${stdout}\n${stderr}`.split('\n').filter((line) => line && !line.includes('--format'));
  assert.ok(lines.length > 3, stderr);
  lines.forEach((line) => assert.ok(page.includes(squeeze(line)), `the page of '${words.join(' ')}' lacks '${line}'`));
}

const TAPERS = ['--ranks', '16', '--size', '1MB', '--set', 'nodes.count=16', '--set', 'network.topology={kind: fat-tree, leaf_size: 4}'];
const TOO_LARGE = ['--platform', 'a100-hdr', '--ranks', '16', '--model', 'llama3-70b', '--set', 'global_batch=16'];

module.exports = {
  async 'a page has every warning, note, heading and row of the terminal'(browser, show) {
    const nccl = ['--platform', 'a100-hdr', '--ranks', '32', '--collective', 'allreduce', '--size', '32MiB'];
    for (const words of [
      ['run', ...TOO_LARGE],
      ['run', 'shared-fabric'],
      ['run', 'overlapping-groups'],
      ['run', ...nccl, '--vary', 'network.link=hdr,ndr', '--baseline', 'hdr'],
      ['run', '--platform', 'edr-64', '--collective', 'allreduce', '--algorithm', 'all', '--size', '8', '--ranks', '16', '--root', '1'],
      ['explain', ...nccl, '--latency-budget', '1%'],
      ['explain', 'degraded-cable', '--ranks', '32'],
      ['explain', 'head-of-line'],
      ['plan', ...TOO_LARGE, '--set', 'prices=example-ndr', '--vary', 'tensor_parallel=4,8', '--target-throughput', '1'],
      ['validate', 'abci-allreduce', '--set', 'iterations=3', '--method', 'completion'],
    ]) await assertPageHasTerminal(browser, show, ...words);
  },

  async 'a congestion tree is drawn from its senders to its root, with the victim\'s way marked'(browser, show) {
    await show('explain', 'head-of-line');
    await assertText(browser, 'The worst congestion tree, if the fabric is lossless');
    const across = Object.fromEntries(await browser.inPage(() =>
      [...document.querySelectorAll('svg.tree text')].map((label) => [label.textContent, Number(label.getAttribute('x'))])));
    const way = ['node5 NIC 0', 'leaf1', 'spine0', 'leaf0', 'node0 NIC 0'].map((name) => across[name]);
    assert.ok(way.every((x, i) => i === 0 || x > way[i - 1]), JSON.stringify(across));
    const inks = Object.fromEntries(await browser.inPage(() => [...document.querySelectorAll('svg.tree path > title')]
        .map((title) => [title.textContent.split(':')[0], title.parentElement.getAttribute('stroke')])));
    assert.notStrictEqual(inks['node5 NIC 0 -> leaf1'], inks['node4 NIC 0 -> leaf1']);
    assert.strictEqual(inks['node1 NIC 0 -> leaf0'], inks['node4 NIC 0 -> leaf1']);
  },

  async 'a lesson has its warnings too'(browser, show) {
    await show('teach', 'allreduce', 'ring', '--set', 'iterations=3');
    await assertText(browser, 'Warning: --set iterations: \'iterations\' has no effect');
  },

  async 'partial results say so at the top and in the title'(browser) {
    fs.writeFileSync('broken.yaml', 'variants: [{name: sound}, {name: cut, faults: [{switch: switch0, failed: true}]}]\n');
    spawnSync(PROGRAM, ['run', 'broken.yaml', '--platform', 'ideal', '--collective', 'pingpong', '--size', '8', '--report', 'cut.html']);
    await browser.open(path.resolve('cut.partial.html'));
    assert.match(await browser.inPage(() => document.title), /^Partial: /);
    assert.match((await textsOf(browser, 'header + div [role=alert]'))[0], /failed with 1 of 2 points finished/);
  },

  async 'a fallback is named as the algorithm that ran, and is no part of the other one\'s line'(browser, show) {
    // Open MPI's ring needs an element for each rank, which 8 B do not have for 16.
    await show('run', '--platform', 'edr-64', '--collective', 'allreduce', '--algorithm', 'ring,linear', '--ranks', '16', '--size', '8B,1MiB');
    assert.strictEqual((await textsOf(browser, '[aria-label=point] option'))[0], 'recursive-doubling (fallback from ring), 8 B');
    assert.strictEqual((await chartSeries(browser))[0].series.find((one) => one.label === 'ring').count, 1);
    await assertText(browser, 'Not drawn: 1 point where the library fell back from ring to recursive-doubling.');
  },

  async 'every rank count has its chart, and a colour has one meaning throughout'(browser, show) {
    await show('run', ...PLAIN, 'allreduce', '--algorithm', 'ring,recursive-doubling', '--ranks', '2,3,4,5,6,7,8,9', '--size', '8B,1kB,64MB');
    const meanings = new Map();
    for (let index = 0; index < 8; index++) {
      await choose(browser, 'label select', index);
      (await chartSeries(browser)).flatMap((chart) => chart.series).forEach(({label, colour}) => {
        // The stroke tells apart what follows the comma.
        const meaning = label.split(',')[0];
        assert.strictEqual(meanings.get(colour) || meaning, meaning);
        meanings.set(colour, meaning);
      });
    }
    assert.strictEqual(new Set(meanings.values()).size, meanings.size);
    assert.deepStrictEqual((await textsOf(browser, 'label select option')).slice(0, 8), [2, 3, 4, 5, 6, 7, 8, 9].map((ranks) => `${ranks} ranks`));
    const scaling = (await chartSeries(browser)).find((chart) => chart.title === 'Time against ranks');
    assert.strictEqual(scaling.series.filter((one) => one.label !== 'fastest').length, 2 * 3);
  },

  async 'the fastest algorithm is marked in the chart, in words and in the table'(browser, show) {
    // Recursive doubling takes 3 latencies to the ring's 14, and moves 3 vectors to its 1.75.
    await show('run', ...PLAIN, 'allreduce', '--algorithm', 'ring,recursive-doubling', '--ranks', '8', '--size', '8B,16B,64MiB');
    await assertText(browser, 'Fastest: recursive-doubling from 8 B to 16 B; ring at 64 MiB.');
    assert.strictEqual((await chartSeries(browser))[0].series.find((one) => one.label === 'fastest').count, 3);
    assert.deepStrictEqual(await textsOf(browser, 'tr.marked td:nth-child(2)'), ['recursive-doubling', 'recursive-doubling', 'ring']);
  },

  async 'each of several jobs has its own step and rate'(browser, show) {
    fs.writeFileSync('jobs.yaml', 'platform: ideal\nworkload:\n  kind: training\n  jobs:\n' +
      '  - {name: a, ranks: 1, model: lenet, batch: 10, step_time: 10ms}\n  - {name: b, ranks: 1, model: lenet, batch: 90, step_time: 30ms}\n');
    await show('run', 'jobs.yaml');
    const rows = await textsOf(browser, 'tr');
    assert.match(rows.find((row) => row.startsWith('a10')), /10\.00 ms.*1,000/);
    assert.match(rows.find((row) => row.startsWith('b90')), /30\.00 ms.*3,000/);
    assert.ok(!rows.some((row) => row.includes('4,000')));
  },

  async 'an explanation of many points opens on the slowest, with its map'(browser, show) {
    await show('explain', ...PLAIN, 'pingpong', '--set', 'nodes.count=2', '--size', ['9MB', ...Array.from({length: 64}, (_, i) => i + 1)].join());
    assert.strictEqual(await openingPoint(browser), '9 MB');
    assert.strictEqual((await textsOf(browser, 'svg.map')).length, 1);
    await choose(browser, '[aria-label=point]', 1);
    await assertText(browser, 'The network is not drawn for this point');
  },

  async 'faults are marked where they lie'(browser, show) {
    await show('explain', ...PLAIN, 'alltoall', ...TAPERS,
        '--set', 'faults=[{switch: spine3, failed: true}, {link: [leaf1, spine2], failed: true}, {rank: 9, delay: 1ms}]');
    assert.deepStrictEqual(await textsOf(browser, '.fault title'),
        ['the switch spine3 has failed', 'the link between leaf1 and spine2 has failed', 'rank 9 on node9 starts 1.000 ms late']);
    const {boxes, marks} = await browser.inPage(() => {
      const centre = (shape) => ['x', 'y'].map((axis) => {
        const box = shape.getBoundingClientRect();
        return box[axis] + box[axis === 'x' ? 'width' : 'height'] / 2;
      });
      return {
        boxes: Object.fromEntries([...document.querySelectorAll('svg > rect > title')].map((title) =>
          [title.textContent.split(':')[0], centre(title.parentNode)])),
        marks: [...document.querySelectorAll('.fault')].map((fault) => centre(fault.children[1]))};
    });
    const between = boxes.leaf1.map((value, axis) => (value + boxes.spine2[axis]) / 2);
    [boxes.spine3, between, boxes.leaf2].forEach(([x, y], i) => assert.ok(Math.hypot(x - marks[i][0], y - marks[i][1]) < 1));
    assert.strictEqual(boxes.spine3[1], boxes.spine0[1]);
  },

  async 'a plan has its title, its choice, why the others miss, and the bills'(browser, show) {
    fs.writeFileSync('buy.yaml', 'description: Which taper?\nprices: {nic: 100, switch: 500, currency: EUR}\ntarget: {time: 500us}\n' +
      'variants: [{name: half, network.topology.oversubscription: 2}, {name: quarter, network.topology.oversubscription: 4}]\n' +
      'platform: {extends: ideal, nodes: {count: 16}, network: {topology: {kind: fat-tree, leaf_size: 4}}}\n');
    await show('plan', 'buy.yaml', '--collective', 'alltoall', '--algorithm', 'linear', '--size', '1MB');
    assert.deepStrictEqual(await textsOf(browser, 'h1'), ['Plan: Which taper?']);
    assert.deepStrictEqual(await textsOf(browser, 'tr.marked td:first-child'), ['half']);
    assert.strictEqual(await openingPoint(browser), 'half (chosen)');
    assert.deepStrictEqual((await chartSeries(browser))[0].series.map((one) => one.label), ['chosen', 'misses it', 'frontier', 'target: 500 µs']);
    // A leaf sends 48 blocks of 20 us up its one cable.
    await assertText(browser, '461.0 us over the target', 'The bill for half (chosen)', 'The bill for quarter', 'unit price, EUR', 'NICs161001,600');
  },

  async 'a run has curves, scaling, a breakdown and the network'(browser, show) {
    await show('run', ...PLAIN, 'allreduce', '--algorithm', 'ring,recursive-doubling', '--ranks', '4,8', '--size', '1kB,1MB');
    assert.deepStrictEqual(await drawnCharts(browser),
        ['time against size', 'bus bandwidth against size', 'time against ranks', 'shares of the critical path']);
    // 14 steps of 1 us and 125,000 bytes at 50 GB/s.
    await assertText(browser, `allreduce on ${HOSTILE}`, '881 MBring49.00 us', 'switch0');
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
    const cables = async (index) => {
      await choose(browser, '[aria-label=point]', index);
      return (await textsOf(browser, 'svg line')).length;
    };
    assert.deepStrictEqual([await cables(0), await cables(1)], [16, 4]);
  },

  async 'a folder of pairs gives a map of the hosts, with the suspect dark'(browser, show) {
    await show('validate', path.join(__dirname, '../../docs/examples/pairs'));
    const squares = await textsOf(browser, '.heat rect title');
    assert.strictEqual(squares.length, 30);
    assert.deepStrictEqual(squares.filter((text) => /: (1\.9|2\.0)\d times/.test(text)), squares.filter((text) => text.includes('gpu04')));
    await assertText(browser, 'Suspect gpu04');
  },

  async 'a validation sets each log beside its prediction'(browser, show) {
    // One way takes 1 us and 20 us a megabyte on the ideal link.
    fs.mkdirSync('a<');
    fs.writeFileSync(`a${HOSTILE}.csv`, 'collective,nodes,ranks,bytes,time_us\npingpong,2,2,1000,2.04\npingpong,2,2,1000000,42\n');
    await show('validate', '--platform', 'ideal', `a${HOSTILE}.csv`);
    assert.deepStrictEqual(await drawnCharts(browser), ['predicted against measured', 'time against size']);
    await assertText(browser, 'median absolute error is 50.0%', '42.00 us21.00 us-50.0%', 'Slower than predicted', `a${HOSTILE}.csv`);
  },
};
