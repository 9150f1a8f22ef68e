// The page of a lesson: two algorithms side by side on one clock, and all of them by their formulas.
/* global Chart, pageData, add, addTable, addClock, addStage, addSpacetime, addCurves, formatSize, formatTime, INKS, WORK_INKS */
'use strict';

/** @typedef {{algorithm: string, named: boolean, idea?: string, fault?: string, steps: number, bytes_per_rank: number,
 *   formula: string, formula_s: number, time_s: number, reason?: string, gamma_s_per_byte: number,
 *   curve: Counts, film?: Film}} Entrant */
/** @typedef {{collective: string, goal: string, platform?: string, ranks: number, bytes?: number, alpha_s: number,
 *   beta_s_per_byte: number, algorithms: Entrant[]}} Lesson one without a platform is of a wrong algorithm, and has no times */
/** @typedef {{ends: number[], draw: (time: number) => void}} Panel */

/** @type {(formula: string) => string} */
const inGreek = (formula) => formula.replace(/alpha/g, 'α').replace(/beta/g, 'β').replace(/gamma/g, 'γ');

/**
 * When each step has arrived whole.
 * @param {Entrant} entrant
 * @returns {number[]}
 */
function endsOfSteps(entrant) {
  /** @type {number[]} */
  const ends = [];
  (entrant.film ? entrant.film.messages : []).forEach((one) => { ends[one.step - 1] = one.arrival_s; });
  return Array.from(ends, (_, i) => Math.max(...ends.slice(0, i + 1).filter(Number.isFinite)));
}

/** @type {(entrant: Entrant) => number} */
const endOf = (entrant) => Math.max(0, ...endsOfSteps(entrant), ...(entrant.film && entrant.film.work || []).map((one) => one.end_s));

/**
 * @param {Element} parent
 * @param {[string, string][]} entries a style of its mark, and its meaning
 */
function addLegend(parent, entries) {
  const legend = add(parent, 'p', '', 'legend');
  entries.forEach(([style, meaning]) => {
    const entry = add(legend, 'span');
    add(entry, 'i').setAttribute('style', style);
    entry.append(meaning);
  });
}

/**
 * @param {Element} parent
 * @param {Lesson} lesson
 * @param {Entrant} entrant
 * @param {number} end of the clock
 * @returns {Panel}
 */
function fillPanel(parent, lesson, entrant, end) {
  const {film} = entrant;
  const ends = endsOfSteps(entrant);
  const status = add(parent, 'p', film ? '' : 'Too large to draw: use up to 32 ranks and 5,000 messages.', 'status');
  const stage = film && film.messages.length ? addStage(parent, film, lesson.ranks) : null;
  const cursor = film && stage && lesson.platform ? addSpacetime(parent, film, lesson.ranks, end) : null;
  if (lesson.platform) {
    add(parent, 'p', `${inGreek(entrant.formula)} = ${formatTime(entrant.formula_s)}`, 'formula');
    add(parent, 'p', `Simulated: ${formatTime(entrant.time_s)}${entrant.reason ? `. The two differ because ${entrant.reason}.` : ''}`, 'formula');
  }
  add(parent, 'p', entrant.idea || '', 'lead');
  const last = endOf(entrant);
  return {
    ends: [...ends, last],
    draw: (time) => {
      const step = time > 0 ? ends.findIndex((stop) => stop >= time) + 1 : 0;
      if (!stage) return;
      const outcome = time < last ? '' : entrant.fault ? 'wrong' : `finished at ${formatTime(last)}`;
      status.textContent = time ? [`Step ${step || ends.length} of ${ends.length}`, outcome].filter(Boolean).join(': ') : 'At the start';
      stage(time, step);
      if (cursor) cursor(time);
    },
  };
}

/**
 * The named algorithms come first; a lone one meets the fastest of those that do not tie with it.
 * @param {Entrant[]} entrants
 * @returns {Entrant[]}
 */
function firstPair(entrants) {
  const [first, ...rest] = [...entrants].sort((a, b) => Number(b.named) - Number(a.named) || (a.named ? 0 : a.time_s - b.time_s));
  return [first, ...rest.filter((one) => one.named || one.time_s !== first.time_s), ...rest].slice(0, 2);
}

/**
 * @param {Element} main
 * @param {Lesson} lesson
 * @param {(chosen: string[]) => void} tell
 * @returns {() => void} which shows the chosen algorithms
 */
function addRace(main, lesson, tell) {
  /** @type {Panel[]} */
  let panels = [];
  const race = add(main, 'section');
  const clock = addClock(race, lesson.platform ? formatTime : (time) => `step ${Math.ceil(time)}`,
      (time) => panels.forEach((panel) => panel.draw(time)));
  const cards = add(race, 'div', '', 'cards race');
  const show = () => {
    const chosen = sides.map((side) => lesson.algorithms[side.select.selectedIndex]);
    const end = Math.max(...chosen.map(endOf));
    sides.forEach((side) => { side.body.textContent = ''; });
    panels = chosen.map((entrant, i) => fillPanel(sides[i].body, lesson, entrant, end));
    clock.setStops([...new Set(panels.flatMap((panel) => panel.ends))].sort((a, b) => a - b));
    tell(chosen.map((entrant) => entrant.algorithm));
  };
  const sides = firstPair(lesson.algorithms).map((entrant) => {
    const card = add(cards, 'div', '', 'card');
    const select = /** @type {HTMLSelectElement} */ (add(card, 'select'));
    lesson.algorithms.forEach((one) => add(select, 'option', one.algorithm));
    select.setAttribute('aria-label', 'algorithm');
    select.selectedIndex = lesson.algorithms.indexOf(entrant);
    select.onchange = () => {
      show();
      select.blur();
    };
    return {select, body: add(card, 'div')};
  });
  return show;
}

/**
 * @param {Element} main
 * @param {Lesson} lesson
 */
function addLegends(main, lesson) {
  const films = lesson.algorithms.flatMap((one) => one.film ? [one.film] : []);
  const work = new Set(films.flatMap((film) => (film.work || []).map((one) => one.kind)));
  const hasSums = films.some((film) => film.columns === 'sums');
  /** @type {(wanted: boolean, style: string, meaning: string) => [string, string][]} */
  const entry = (wanted, style, meaning) => wanted ? [[style, meaning]] : [];
  addLegend(main, [
    [`background: ${INKS.finished}`, 'finished'],
    [`background: ${INKS.partial}`, hasSums ? 'a partial sum' : 'on its way'],
    [`border: 3px solid ${INKS.text}`, 'received in this step'],
    [`height: 0; border-top: 3px solid ${INKS.finished}`, 'a copy'],
    ...entry(hasSums, `height: 0; border-top: 3px dashed ${INKS.adds}`, 'added on arrival'),
  ]);
  if (!lesson.platform) return;
  addLegend(main, [
    [`background: ${WORK_INKS.overhead}`, work.delete('overhead') ? 'o: the CPU handles a message' : 'o: the CPU handles a message (0 here; give --overhead)'],
    [`height: 8px; background: ${INKS.finished}`, 'G: the bytes leave'],
    ['height: 0; border-top: 2px solid #57606a', 'L: the last byte travels'],
    ...entry(work.size > 0, `background: ${WORK_INKS.other}`, 'other work, such as adding up'),
  ]);
}

function drawLesson() {
  const lesson = /** @type {Lesson} */ (pageData());
  const main = /** @type {HTMLElement} */ (document.getElementById('main'));
  const size = lesson.bytes === undefined ? '' : ` of ${formatSize(lesson.bytes)}`;
  Object.assign(Chart.defaults, {color: INKS.text}).font.size = window.innerWidth < 600 ? 12 : 16;
  main.className = 'lesson';
  document.title = add(main, 'h1', `${lesson.collective}${size} on ${lesson.ranks} ranks`).textContent || '';
  add(main, 'p', `${lesson.goal} Space plays and pauses; the arrow keys step.`, 'lead');
  const {fault, algorithm} = lesson.algorithms[0];
  if (fault) add(main, 'p', `${algorithm} is wrong ${fault}`, 'verdict');
  if (fault && !lesson.algorithms[0].film) return;
  /** @type {(chosen: string[]) => void} */
  let stress = () => {};
  const show = addRace(main, lesson, (chosen) => stress(chosen));
  addLegends(main, lesson);
  if (lesson.platform) {
    const card = add(main, 'section', '', 'card');
    add(card, 'h2', `All the algorithms, on ${lesson.platform}`);
    if (lesson.algorithms[0].curve) stress = addCurves(card, lesson);
    addTable(card, [`algorithm${size ? `, at ${formatSize(lesson.bytes || 0)}` : ''}`, 'steps', 'bytes a rank', 'formula', 'simulated'],
        [...lesson.algorithms].sort((a, b) => a.time_s - b.time_s).map((one) =>
          [one.algorithm, String(one.steps), formatSize(one.bytes_per_rank), formatTime(one.formula_s), formatTime(one.time_s)]));
  }
  show();
}

drawLesson();
