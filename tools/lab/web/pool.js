// The control word, the queue, the workers and the tasks.
import { byId, make, setText } from "./dom.js";

/** @import { Run } from "./api.js" */

const stateBits = 3;

/** @type {(kind: string, name: string, text?: string) => HTMLElement} */
const chip = (kind, name, text = "") => make("li", { className: kind }, make("b", {}, name), name ? ` ${text}` : text);

/**
 * @param {string} id
 * @param {string} bits
 */
function showBits(id, bits) {
    const field = byId(id);
    field.classList.toggle("changed", field.textContent !== "" && field.textContent !== bits);
    field.replaceChildren(...[...bits].map((bit) => (bit === "1" ? make("b", {}, bit) : bit)));
}

/** @param {Run} run */
function queueChips({ pool, settings, tasks }) {
    if (settings.queue === "0") return [chip("vacant", "", "a hand-off holds nothing")];
    const chips = pool.queued.map((name) => chip(tasks.find((task) => task.name === name)?.kind ?? "queued", name));
    const places = settings.queue === "unbounded" ? 1 : Number(settings.queue);
    while (chips.length < places) chips.push(chip("vacant", "", "empty"));
    return chips;
}

/** @param {Run} run */
export function showPool(run) {
    const { core, max, queue, coreTimesOut } = run.settings;
    const places = queue === "0" ? "hand-off" : `queue ${queue}`;
    setText("sizes", `core ${core}${coreTimesOut ? " (may time out)" : ""} · max ${max} · ${places}`);

    const bits = run.pool.word.toString(2).padStart(32, "0");
    showBits("state-bits", bits.slice(0, stateBits));
    showBits("count-bits", bits.slice(stateBits));
    setText("state", run.pool.state);
    setText("count", String(run.pool.count));

    byId("queue").replaceChildren(...queueChips(run));
    const workers = run.actors
        .filter((actor) => actor.role === "worker" && !actor.ended)
        .map((worker) => chip("worker", worker.name, worker.status.split(",")[0]));
    byId("workers").replaceChildren(...(workers.length > 0 ? workers : [chip("vacant", "", "none")]));
    byId("tasks").replaceChildren(...run.tasks.map((task) => chip(task.kind, task.name, task.text)));
}
