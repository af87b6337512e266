// Prints how long clicks take and how much memory the server holds, for docs/lab.md: node tests/lab/measure.js
import { launchBrowser } from "../support/browser.js";
import { dice, movesIn, randomPool, startLab } from "./lab.js";

/** @type {(what: string, times: number[]) => void} */
function printTimes(what, times) {
    const sorted = times.toSorted((a, b) => a - b);
    const at = (/** @type {number} */ part) => sorted[Math.floor(part * (sorted.length - 1))].toFixed(1);
    console.log(`${what}: ${times.length} clicks, median ${at(0.5)} ms, 99th percentile ${at(0.99)} ms, longest ${at(1)} ms`);
}

const lab = await startLab();
const pick = dice(1);

const times = [];
for (let run = await lab.open(randomPool(pick)); times.length < 10_000; ) {
    if (run.outcome) run = await lab.open(randomPool(pick) + pick(["", "", "", "&atomic=on"]));
    const start = performance.now();
    run = await lab.take(run, pick(movesIn(run)));
    times.push(performance.now() - start);
    if (times.length % 1000 === 0) console.log(`after ${times.length}: ${(lab.residentBytes() / 2 ** 20).toFixed(1)} MiB`);
}
printTimes("request to answer", times);

const browser = await launchBrowser();
const page = await browser.newPage();
/** @type {number[]} */
const drawn = [];
while (drawn.length < 500) {
    await page.goto("about:blank");
    await page.goto(`${lab.origin}/#${randomPool(pick)}`);
    await page.locator("#next").waitFor();
    const clickToTheEnd = async () => {
        const main = /** @type {HTMLElement} */ (document.querySelector("main"));
        const next = /** @type {HTMLElement} */ (document.getElementById("next"));
        const spans = [];
        while (next.checkVisibility()) {
            await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
            const start = performance.now();
            next.click();
            await new Promise((resolve) => new MutationObserver(resolve).observe(main, { attributeFilter: ["aria-busy"] }));
            main.getBoundingClientRect();
            spans.push(performance.now() - start);
        }
        return spans;
    };
    drawn.push(...(await page.evaluate(clickToTheEnd)));
}
printTimes("click to laid-out page", drawn);
await browser.close();
await lab.stop();
