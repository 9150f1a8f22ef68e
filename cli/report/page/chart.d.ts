// The part of Chart.js that the pages use.
declare class Chart {
  constructor(canvas: HTMLElement, configuration: object);
  static defaults: {font: {size: number}, color: string};
  destroy(): void;
  ctx: CanvasRenderingContext2D;
  width: number;
  chartArea: {left: number, top: number, right: number, bottom: number};
  scales: {y: {getPixelForValue(value: number): number}};
  data: {datasets: {borderColor: string, data: {name?: string, tag?: string, low?: number, high?: number}[]}[]};
  isDatasetVisible(index: number): boolean;
  getDatasetMeta(index: number): {data: {x: number, y: number}[]};
}
