// The part of Chart.js that the pages use.
declare class Chart {
  constructor(canvas: HTMLElement, configuration: object);
}
