// As much of dygraphs as the page uses. A script of its own makes it a global.
declare class Dygraph {
  static PLUGINS: unknown[];
  static Plugins: { Axes: unknown; Grid: unknown };
  static dateTicker: Function;
  static numericTicks: Function;
  constructor(element: HTMLElement, rows: unknown[][], options: object);
  toDomXCoord(x: number): number;
  resize(): void;
  destroy(): void;
}
