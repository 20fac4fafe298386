import { el } from "./element.js";
import { disclosure } from "./fields.js";

// Laptops that have two GPUs draw with a built-in one from these makers.
const BUILT_IN_MAKERS = ["intel", "amd"];
let answer = null;

/** On Windows, Chrome and Edge give a page the GPU that they draw with, whatever it asks for. */
async function mayHaveFasterGpu() {
  if (navigator.userAgentData?.platform !== "Windows") return false;
  const adapter = await navigator.gpu?.requestAdapter({ powerPreference: "high-performance" });
  return BUILT_IN_MAKERS.includes(adapter?.info.vendor);
}

/** How to give the browser a faster GPU. `offer` shows it, on a computer where that may help. */
export function fasterGpuAdvice() {
  const element = disclosure(
    "Do you have a second GPU?",
    el(
      "p.hint",
      {},
      "Windows usually gives a browser the slower one. In Settings > System > Display > Graphics, " +
        "set your browser to High performance. Then close the browser and open it again.",
    ),
  );
  element.hidden = true;
  async function offer() {
    answer ??= mayHaveFasterGpu();
    element.hidden = !(await answer);
  }
  return { element, offer };
}
