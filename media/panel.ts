// The page's entry point: keeps what the extension has sent, and shows the run or the estimate.
import type { ChartView, EstimateView, FromPage, MapView, RunView, ToPage } from "../src/panel/messages";
import { h, render } from "./dom";
import { EstimateChart } from "./estimate-chart";
import * as estimatePage from "./estimate-page";
import { RunChart } from "./run-chart";
import * as runPage from "./run-page";

declare function acquireVsCodeApi(): { postMessage(message: FromPage): void };

const extension = acquireVsCodeApi();
const post = (message: FromPage): void => extension.postMessage(message);

let estimate: EstimateView | null = null;
let canLaunch = false;
let run: RunView | null = null;
let chart: ChartView | null = null;
let map: MapView | null = null;
let prefersEstimate = false;

const runChart = new RunChart((range) => post({ type: "zoom", range }));
const estimateChart = new EstimateChart((place) => post({ type: "reveal", place }));
const [tabs, above, below, mapBox] = [h("nav", { "aria-label": "View" }), h("div"), h("div"), h("div")];
document.body.append(tabs, h("main", {}, above, runChart.element, estimateChart.element, below, mapBox));

function show(): void {
  const shownRun = prefersEstimate ? null : run;
  const tab = (label: string, isCurrent: boolean): HTMLElement =>
    h("button.tab", { "data-tab": label, "aria-pressed": String(isCurrent) }, label);
  render(tabs, run && [tab("Measured", !prefersEstimate), tab("Estimated", prefersEstimate)]);
  render(above, shownRun ? runPage.aboveChart(shownRun) : estimatePage.aboveChart(estimate, canLaunch));
  render(below, shownRun ? runPage.belowChart(shownRun) : estimatePage.belowChart(estimate));
  runChart.element.hidden = !shownRun || !chart;
  estimateChart.element.hidden = shownRun !== null || (estimate?.timeline.length ?? 0) < 2;
  mapBox.hidden = !shownRun;
  if (chart && !runChart.element.hidden) runChart.show(chart);
  if (estimate && !estimateChart.element.hidden) estimateChart.show(estimate);
}

/** The map has thousands of elements, so it is drawn only when it changes. */
function showMap(): void {
  render(mapBox, runPage.allocatorMap(map, canAskForMap(run)));
}

function canAskForMap(view: RunView | null): boolean {
  return view?.isLive === true && view.track?.hasSegments === true;
}

window.addEventListener("message", ({ data }: MessageEvent<ToPage>) => {
  if (data.type === "map") {
    map = data.map;
    return showMap();
  }
  if (data.type === "estimate") {
    ({ estimate, canLaunch } = data);
  } else {
    const previous = run;
    ({ run, chart } = data);
    if (run?.title !== previous?.title || (run?.isLive && !previous?.isLive)) prefersEstimate = false;
    if (canAskForMap(run) !== canAskForMap(previous)) showMap();
  }
  show();
});

document.addEventListener("click", ({ target }) => {
  const { message, tab } = (target as Element).closest<HTMLElement>("[data-message], [data-tab]")?.dataset ?? {};
  if (message) post(JSON.parse(message) as FromPage);
  if (tab) {
    prefersEstimate = tab === "Estimated";
    show();
  }
});

document.addEventListener("change", ({ target }) => {
  if (target instanceof HTMLSelectElement) post({ type: "select", key: target.value });
});

runChart.element.hidden = estimateChart.element.hidden = true;
post({ type: "ready" });
