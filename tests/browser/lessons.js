// The pages of teach.
/* eslint-env node */
'use strict';

const assert = require('assert');
const fs = require('fs');

const KEYS = {ArrowLeft: 37, ArrowRight: 39, Home: 36, End: 35, ' ': 32};

async function press(browser, key) {
  for (const type of ['keyDown', 'keyUp']) await browser.send('Input.dispatchKeyEvent', {type, key, windowsVirtualKeyCode: KEYS[key]});
}

const click = (browser, name) => browser.inPage((text) => [...document.querySelectorAll('button')].find((one) => one.textContent === text).click(), name);
const textsOf = (browser, selector) => browser.inPage((chosen) => [...document.querySelectorAll(chosen)].map((one) => one.textContent), selector);

/** One panel's rows, with brackets round what is finished. */
const gridOf = (browser, side) => browser.inPage((index) => [...document.querySelectorAll('.stage')[index].querySelectorAll('.row')].map((row) =>
  [...row.children].map((cell) => cell.classList.contains('finished') ? `[${cell.dataset.holds}]` : cell.dataset.holds || '.').join(' ')), side);

const slide = (browser, id, value) => browser.inPage((name, to) => {
  Object.assign(document.getElementById(name), {value: to}).dispatchEvent(new Event('input'));
}, id, value);

module.exports = {
  async 'the keys step through a ring to its final blocks'(browser, show) {
    await show('teach', 'allreduce', 'ring', 'segmented-ring', '--ranks', '4');
    assert.deepStrictEqual(await gridOf(browser, 0), ['0 0 0 0', '1 1 1 1', '2 2 2 2', '3 3 3 3']);
    await press(browser, 'ArrowRight');
    assert.deepStrictEqual(await gridOf(browser, 0), ['0 0 0 0+3', '0+1 1 1 1', '2 1+2 2 2', '3 3 2+3 3']);
    assert.deepStrictEqual((await textsOf(browser, '.arrow')).slice(0, 2), ['0 to 1: block 0, added', '1 to 2: block 1, added']);
    for (let step = 2; step <= 6; step++) await press(browser, 'ArrowRight');
    assert.deepStrictEqual(await gridOf(browser, 0), Array(4).fill('[all] [all] [all] [all]'));
    // Six steps of 1 us and 32 KiB at 50 GB/s.
    assert.strictEqual((await textsOf(browser, '.status'))[0], 'Step 6 of 6: finished at 9.932 µs');
    await press(browser, 'ArrowLeft');
    assert.strictEqual((await gridOf(browser, 0))[0], '[all] [all] 0+2+3 [all]');
    await press(browser, 'Home');
    assert.deepStrictEqual(await textsOf(browser, '.arrow'), []);
  },

  async 'the buttons run two algorithms on one clock'(browser, show) {
    await show('teach', 'allgather', 'bruck', 'ring', '--ranks', '6', '--size', '1kB', '--overhead', '100ns');
    assert.deepStrictEqual(await textsOf(browser, '.letter'), ['o', 'G', 'L', 'o', 'G', 'L']);
    while (!(await textsOf(browser, '.status'))[0].includes('finished')) await click(browser, 'Step');
    const whole = Array(6).fill('[0] [1] [2] [3] [4] [5]');
    assert.deepStrictEqual(await gridOf(browser, 0), whole);
    assert.strictEqual((await gridOf(browser, 1))[0], '[0] . . [3] [4] [5]');
    await click(browser, 'Play');
    await press(browser, ' ');
    await click(browser, 'Play');
    while ((await textsOf(browser, 'button')).includes('Pause')) await new Promise((resolve) => setTimeout(resolve, 100));
    assert.deepStrictEqual(await gridOf(browser, 1), whole);
  },

  async 'an all-to-all ends transposed, whichever algorithm is chosen'(browser, show) {
    await show('teach', 'alltoall', '--ranks', '3', '--platform', 'ideal', '--set', 'name="</script><b>"');
    for (const index of (await textsOf(browser, '.card:first-child option')).keys()) {
      await browser.inPage((chosen) => Object.assign(document.querySelector('select'), {selectedIndex: chosen}).dispatchEvent(new Event('change')), index);
      await press(browser, 'End');
      assert.deepStrictEqual(await gridOf(browser, 0), ['[0>0] [1>0] [2>0]', '[0>1] [1>1] [2>1]', '[0>2] [1>2] [2>2]']);
    }
  },

  async 'the sliders move the crossover'(browser, show) {
    await show('teach', 'allreduce', 'ring', 'recursive-doubling', '--ranks', '8');
    const crossover = async () => (await textsOf(browser, '.crossover'))[0];
    // 11 alpha = 1.25 n beta.
    assert.strictEqual(await crossover(), 'Crossover at 440,000 bytes: recursive-doubling is faster below, and ring above.');
    await slide(browser, 'latency', 1);
    assert.match(await crossover(), /880,000/);
    await slide(browser, 'bandwidth', -2);
    assert.match(await crossover(), /220,000/);
  },

  async 'a wrong algorithm is played without times'(browser, show) {
    fs.writeFileSync('<b>.lua', 'collective "bcast"\nif rank == 0 then send(1) elseif rank == 1 then recv(0) end');
    await show('teach', '<b>.lua', '--ranks', '3');
    await press(browser, 'End');
    assert.deepStrictEqual(await gridOf(browser, 0), ['[0] [1] [2]', '[0] [1] [2]', '. . .']);
    assert.match((await textsOf(browser, '.verdict'))[0], /^<b>.lua is wrong on 3 ranks: rank 2 ends without block 0/);
    assert.deepStrictEqual(await textsOf(browser, '.formula, .spacetime'), []);
  },
};
