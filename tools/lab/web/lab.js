// Sends the user's clicks and keys to the server, one at a time, and shows each answer.
import { edited, fetchCatalogue, fetchRun, restarted } from "./api.js";
import { byId, setText } from "./dom.js";
import { findBug, runAtRandom, showExplorer } from "./explorer.js";
import { showLesson } from "./lesson.js";
import { showLog } from "./log.js";
import { showPool } from "./pool.js";
import { setUpSettings, showOwnPool, showSwitches } from "./settings.js";
import { showThreads } from "./threads.js";

/** @import { Run, Step } from "./api.js" */

const main = /** @type {HTMLElement} */ (document.querySelector("main"));

/** @param {unknown} [error] none clears it */
function showProblem(error) {
    byId("problem").hidden = !error;
    setText("problem-text", error instanceof Error ? error.message : "");
}

const catalogue = await fetchCatalogue().catch((error) => {
    showProblem(error);
    throw error;
});

/** @type {Run} */
let run;
let pending = 0;
let queue = Promise.resolve();

function show() {
    main.hidden = false;
    showLesson(catalogue.lessons, run, show);
    showThreads(run, stepActor);
    showPool(run);
    showSwitches(run);
    showOwnPool(run);
    showExplorer(run.link);
    showLog(run);
    byId("undo").ariaDisabled = String(run.log.length === 0);
    setText("copy", "Copy link");
}

/**
 * Jobs run in turn, so a click that is made before the last is answered applies to that answer.
 * @param {() => Promise<void>} job
 */
function enqueue(job) {
    ++pending;
    main.ariaBusy = "true";
    queue = queue
        .then(job)
        .catch((error) => {
            showProblem(error);
            if (run) showSwitches(run);
        })
        .finally(() => (main.ariaBusy = String(--pending > 0)));
}

/** @param {string} request */
async function visit(request) {
    const address = location.hash;
    run = await fetchRun(request);
    // The user may have followed a link meanwhile.
    if (location.hash === address) history.replaceState(null, "", `#${run.link}`);
    showProblem();
    show();
}

/** A link that cannot be opened stays in the address bar, and the page shows the nearest thing that can. */
function openAddress() {
    const link = location.hash.slice(1);
    enqueue(async () => {
        try {
            await visit(link);
        } catch (error) {
            const lesson = edited("", { lesson: new URLSearchParams(link).get("lesson") });
            run = await fetchRun(restarted(link))
                .catch(() => fetchRun(lesson))
                .catch(() => fetchRun(""));
            show();
            throw error;
        }
    });
}

/** @param {() => Step | null | undefined} pick */
function take(pick) {
    enqueue(async () => {
        const move = pick();
        if (move) await visit(edited(run.link, { do: move.action, actor: move.thread }));
    });
}

/** @param {string} name */
function stepActor(name) {
    take(() => {
        const actor = run.actors.find((one) => one.name === name);
        if (!actor || actor.move) return actor?.move;
        throw new Error(`${name} cannot take a step: ${run.outcome ? "the run is over" : `it ${actor.status}`}.`);
    });
}

/** @param {Record<string, string>} [changes] */
const restart = (changes) => enqueue(() => visit(restarted(run.link, changes)));

/** @param {string} link */
const load = (link) =>
    enqueue(async () => {
        await visit(edited(link, { atomic: run.settings.atomic ? "on" : null }));
        byId("coach").scrollIntoView({ block: "nearest" });
    });

byId("next").onclick = () => take(() => run.hint?.move);
byId("undo").onclick = () => enqueue(async () => (run.log.length > 0 ? visit(edited(run.link, { do: "undo" })) : undefined));
byId("reset").onclick = () => restart();
byId("atomic").onchange = () => enqueue(() => visit(edited(run.link, { atomic: run.settings.atomic ? null : "on" })));
byId("find").onclick = () => findBug(catalogue.preemptions, load);
byId("random").onclick = () => runAtRandom(load);
byId("dismiss").onclick = () => showProblem();
byId("copy").onclick = () =>
    enqueue(async () => {
        await navigator.clipboard.writeText(new URL(`#${run.link}`, location.href).href);
        setText("copy", "Copied");
    });

document.onkeydown = (event) => {
    const typing = event.target instanceof Element && event.target.closest("#own-pool");
    if (typing || event.ctrlKey || event.metaKey || event.altKey || !/^[a-z1-9]$/i.test(event.key)) return;
    /** @type {HTMLElement | null} */ (document.querySelector(`[aria-keyshortcuts="${event.key}" i]`))?.click();
};

setUpSettings(catalogue.most, restart);
window.onhashchange = openAddress;
openAddress();
