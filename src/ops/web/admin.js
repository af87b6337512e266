// Asks the server for its pools once a second, and keeps a card for each.
import { Card, find } from "./card.js";

/** @typedef {{ processId: string, time: number, pools: import("./readings.js").Pool[] }} Status */

const pollMilliseconds = 1000;
const patienceMilliseconds = 5000;

/** @type {Map<string, Card>} */
const cards = new Map();

/** @param {Status} status */
function show({ processId, time, pools }) {
    // A restarted process numbers its pools afresh.
    const current = new Map(pools.map((pool) => [`${processId}/${pool.id}/${pool.name}`, pool]));
    for (const [key, card] of cards) {
        if (current.has(key)) continue;
        card.remove();
        cards.delete(key);
    }
    for (const [key, pool] of current) {
        const card = cards.get(key) ?? new Card(find(document, "#pools"));
        cards.set(key, card);
        card.update(pool, time);
    }
    find(document, "#empty").hidden = pools.length > 0;
    document.body.classList.remove("lost");
    const connection = find(document, "#connection");
    const live = `Live, process ${processId}`;
    if (connection.textContent !== live) connection.textContent = live;  // a screen reader speaks every write
}

function showLost() {
    if (document.body.classList.contains("lost")) return;
    document.body.classList.add("lost");
    find(document, "#connection").textContent =
        `Lost the server at ${new Date().toLocaleTimeString()}. These figures are old. Still trying…`;
    for (const card of cards.values()) card.interrupt();
}

/** @returns {Promise<Status>} */
async function fetchStatus() {
    const reply = await fetch("pools", { signal: AbortSignal.timeout(patienceMilliseconds) });
    if (!reply.ok) throw new Error(`status ${reply.status}`);
    return reply.json();
}

function poll() {
    fetchStatus().then(show, showLost).finally(() => setTimeout(poll, pollMilliseconds));
}

poll();
