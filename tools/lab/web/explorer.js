// "Find the bug" and "Run 50,000 at random".
import { fetchBug, fetchRandomBatch, restarted } from "./api.js";
import { byId, make } from "./dom.js";

const randomRuns = 50_000;

/** The scene that the findings are about. */
let scene = "";
/** Counts searches and changes of scene, so that an overtaken search stops. */
let turn = 0;
let searching = false;

/** @param {number} number */
const grouped = (number) => number.toLocaleString("en");

/** @param {...(Node | string)} parts */
const report = (...parts) => byId("findings").replaceChildren(...parts);

/** @param {boolean} busy */
function setSearching(busy) {
    searching = busy;
    byId("find").ariaDisabled = byId("random").ariaDisabled = String(busy);
}

/**
 * Forgets the findings, and any search, if the link is for another scene.
 * @param {string} link
 */
export function showExplorer(link) {
    const next = restarted(link, { atomic: null });
    if (next === scene) return;
    scene = next;
    ++turn;
    setSearching(false);
    report();
}

/** @param {(isWanted: () => boolean) => Promise<void>} search */
async function alone(search) {
    if (searching) return;
    const own = ++turn;
    setSearching(true);
    try {
        await search(() => turn === own);
    } catch (error) {
        if (turn === own) report(make("p", {}, /** @type {Error} */ (error).message));
    }
    if (turn === own) setSearching(false);
}

/**
 * @param {number} preemptions
 * @param {(link: string) => void} load
 */
export const findBug = (preemptions, load) =>
    alone(async (isWanted) => {
        report(make("p", {}, "Searching…"), make("progress", {}));
        const found = await fetchBug(scene);
        if (!isWanted()) return;
        const tried = `${grouped(found.schedules)} ${found.schedules === 1 ? "schedule" : "schedules"}`;
        if (found.link) {
            report(make("p", {}, make("b", {}, "Found one."), " Its run is loaded: follow the marked steps."));
            return load(found.link);
        }
        const extent = found.complete
            ? ` That is every one that stops a running thread at most ${preemptions} times.`
            : " There are too many to try them all.";
        const advice = scene.includes("=off") ? "" : " Try it with a safeguard off.";
        report(make("p", {}, make("b", {}, `No bug in ${tried}.`), extent, advice));
    });

/** @param {(link: string) => void} load */
export const runAtRandom = (load) =>
    alone(async (isWanted) => {
        const total = { schedules: 0, failures: 0, stranded: 0, link: "" };
        const tally = () => {
            const others = total.failures - total.stranded;
            const stranded = `${grouped(total.stranded)} of ${grouped(total.schedules)} runs stranded a task.`;
            return make("p", {}, make("b", {}, stranded), others > 0 ? ` ${grouped(others)} failed in another way.` : "");
        };
        for (let seed = 1; total.schedules < randomRuns; ++seed) {
            report(tally(), make("progress", { max: randomRuns, value: total.schedules }));
            const batch = await fetchRandomBatch(scene, seed);
            if (!isWanted()) return;
            total.schedules += batch.schedules;
            total.failures += batch.failures;
            total.stranded += batch.stranded;
            total.link ||= batch.link ?? "";
        }
        report(tally());
        if (!total.link) return;
        byId("findings").append(make("button", { type: "button", onclick: () => load(total.link) }, "Step through one"));
    });
