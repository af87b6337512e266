// One pool's part of the page.
import { Chart, windowSeconds } from "./chart.js";
import { formatCount, formatSeconds, healthOf, longTaskSeconds, readingBetween } from "./readings.js";

/** @typedef {import("./readings.js").Pool} Pool */

const mostWorkersShown = 48;
const [blue, teal, amber, red, violet, grey] = ["#2f7ae5", "#14a38b", "#e09112", "#e04848", "#9163d9", "#8792a2"];

/** @type {Record<string, ConstructorParameters<typeof Chart>[1]>} */
const chartKinds = {
    threads: {
        format: formatCount,
        whole: true,
        lines: [
            { key: "busy", label: "busy", color: blue, fill: true },
            { key: "alive", label: "alive", color: teal },
            { key: "core", label: "core", color: grey, limit: true },
            { key: "max", label: "max", color: red, limit: true },
        ],
    },
    queue: {
        format: formatCount,
        whole: true,
        lines: [
            { key: "queued", label: "queued", color: blue, fill: true },
            { key: "capacity", label: "capacity", color: red, limit: true },
        ],
    },
    throughput: {
        format: formatCount,
        whole: true,
        lines: [
            { key: "ranOnCaller", label: "on caller", color: amber },
            { key: "dropped", label: "dropped", color: violet },
            { key: "rejected", label: "rejected", color: red },
            { key: "completed", label: "completed", color: teal, fill: true },
        ],
    },
    wait: {
        format: formatSeconds,
        whole: false,
        lines: [
            { key: "p50", label: "p50", color: blue },
            { key: "p90", label: "p90", color: amber },
            { key: "p99", label: "p99", color: red },
        ],
    },
};

/**
 * @param {ParentNode} parent
 * @param {string} selector
 */
export function find(parent, selector) {
    return /** @type {HTMLElement} */ (parent.querySelector(selector));
}

/** @param {string} selector */
function fromTemplate(selector) {
    const { content } = /** @type {HTMLTemplateElement} */ (find(document, selector));
    return /** @type {HTMLElement} */ (document.importNode(content, true).firstElementChild);
}

/** @param {import("./readings.js").Thread} thread */
function workerRow({ tid, name, task }) {
    const row = fromTemplate("#worker");
    const age = task?.ageSeconds ?? null;
    const doing = task ? (task.label ?? "(no label)") : "idle";
    row.title = `${name}, thread ${tid}: ${doing}`;
    row.classList.toggle("busy", task !== undefined);
    row.classList.toggle("long", age !== null && age >= longTaskSeconds);
    find(row, ".thread").textContent = name;
    find(row, ".task").textContent = doing;
    find(row, ".age").textContent = age === null ? "" : formatSeconds(age);
    return row;
}

export class Card {
    #element = fromTemplate("#pool");
    #charts;
    /** @type {import("./chart.js").Point[]} */
    #history = [];
    /** @type {Pool | undefined} */
    #previous;

    /** @param {HTMLElement} parent */
    constructor(parent) {
        parent.append(this.#element);
        this.#charts = Object.entries(chartKinds).map(([name, kind]) => new Chart(this.#part(`.${name}`), kind));
    }

    /**
     * @param {Pool} pool
     * @param {number} time The server's steady clock, in seconds.
     */
    update(pool, time) {
        const reading = readingBetween(this.#previous, pool, time - (this.#history.at(-1)?.time ?? 0));
        this.#previous = pool;
        this.#history = [...this.#history.filter((point) => point.time >= time - windowSeconds), { time, reading }];
        for (const chart of this.#charts) chart.show(this.#history);

        const health = this.#part(".health");
        [health.dataset.level, health.textContent] = healthOf(pool, reading);
        this.#part("h2").textContent = pool.name;
        this.#part(".settings").textContent = `${pool.queue} queue · on overload: ${pool.onOverload}`;
        this.#part(".unmeasured").hidden = pool.measureTimings;
        this.#showWorkers(pool.threads);
    }

    /** Leaves a gap in the charts, for a time in which nothing is known. */
    interrupt() {
        const last = this.#history.at(-1);
        if (last?.reading) this.#history.push({ time: last.time + 0.001, reading: null });
        this.#previous = undefined;
    }

    remove() {
        for (const chart of this.#charts) chart.destroy();
        this.#element.remove();
    }

    /** @param {Pool["threads"]} threads */
    #showWorkers(threads) {
        const hidden = threads.length - mostWorkersShown;
        /** @param {Pool["threads"][0]} thread */
        const rank = ({ task }) => task?.ageSeconds ?? -1;
        const shown = hidden > 0 ? threads.toSorted((a, b) => rank(b) - rank(a)).slice(0, mostWorkersShown) : threads;
        this.#part(".workers").replaceChildren(...shown.map(workerRow));
        let note = threads.length === 0 ? "No threads at the moment." : "";
        if (hidden > 0) note = `The oldest tasks come first. The thread dump lists the other ${hidden} workers.`;
        this.#part(".more").textContent = note;
    }

    /** @param {string} selector */
    #part(selector) {
        return find(this.#element, selector);
    }
}
