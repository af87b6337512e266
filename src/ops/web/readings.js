// Turns the server's running totals into what the page shows. Nothing here touches the page.

/**
 * One entry of /pools, written by src/ops/json.cpp.
 * @typedef {object} Pool
 * @property {number} id
 * @property {string} name
 * @property {string} state
 * @property {string} queue
 * @property {string} onOverload
 * @property {number} coreThreads
 * @property {number | null} maxThreads
 * @property {number | null} queueCapacity
 * @property {boolean} measureTimings
 * @property {Record<"threads" | "activeThreads" | "queued" | Counter, number>} stats
 * @property {[number, number][]} waits Each bucket that is not empty: its upper bound in seconds, and its count.
 * @property {Thread[]} threads
 *
 * @typedef {"completed" | "rejected" | "ranOnCaller" | "dropped"} Counter
 * @typedef {{ tid: string, name: string, task?: { label: string | null, ageSeconds: number } }} Thread
 * @typedef {ReturnType<typeof readingBetween>} Reading
 */

/** A task older than this is pointed out. */
export const longTaskSeconds = 10;

/**
 * @param {[number, number][]} buckets
 * @param {number} fraction
 */
function percentile(buckets, fraction) {
    let remaining = fraction * buckets.reduce((sum, [, count]) => sum + count, 0);
    return buckets.find(([, count]) => count > 0 && (remaining -= count) <= 0)?.[0] ?? null;
}

/**
 * Rates and percentiles cover only the time between the two looks.
 * @param {Pool | undefined} before
 * @param {Pool} now
 * @param {number} seconds
 */
export function readingBetween(before, now, seconds) {
    /** @param {Counter} counter */
    const rate = (counter) => (before ? Math.max(0, now.stats[counter] - before.stats[counter]) / seconds : null);
    const earlier = new Map((before ?? now).waits);
    /** @type {[number, number][]} */
    const waits = now.waits.map(([bound, count]) => [bound, count - (earlier.get(bound) ?? 0)]);
    return {
        busy: now.stats.activeThreads,
        alive: now.stats.threads,
        core: now.coreThreads,
        max: now.maxThreads,
        queued: now.stats.queued,
        capacity: now.queueCapacity,
        completed: rate("completed"),
        rejected: rate("rejected"),
        ranOnCaller: rate("ranOnCaller"),
        dropped: rate("dropped"),
        p50: percentile(waits, 0.5),
        p90: percentile(waits, 0.9),
        p99: percentile(waits, 0.99),
    };
}

/**
 * The most pressing thing to say about a pool.
 * @param {Pool} pool
 * @param {Reading} reading
 * @returns {[level: string, text: string]}
 */
export function healthOf(pool, reading) {
    if (pool.state !== "running") return ["", pool.state === "terminated" ? "Terminated" : "Shutting down"];
    if (reading.rejected) return ["bad", "Overloaded: rejecting tasks"];
    if (reading.dropped) return ["bad", "Dropping tasks"];
    const oldest = pool.threads.reduce((age, thread) => Math.max(age, thread.task?.ageSeconds ?? 0), 0);
    if (oldest >= longTaskSeconds) return ["warn", `A task has run for ${formatSeconds(oldest)}`];
    if (reading.ranOnCaller) return ["warn", "Overloaded: callers run tasks"];
    if (reading.queued > 0 && reading.busy >= reading.alive) return ["warn", "Tasks are waiting"];
    return reading.busy > 0 || reading.completed ? ["good", "Keeping up"] : ["", "Idle"];
}

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** @param {number} count */
export function formatCount(count) {
    return compact.format(count);
}

/** @param {number} seconds */
export function formatSeconds(seconds) {
    /** @type {[number, string][]} */
    const units = [[3600, "h"], [60, "min"], [1, "s"], [1e-3, "ms"]];
    const [size, unit] = units.find(([least]) => seconds >= least) ?? [1e-6, "µs"];
    return seconds === 0 ? "0" : `${Number((seconds / size).toPrecision(3))} ${unit}`;
}
