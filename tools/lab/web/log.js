// The steps taken, and the source of the chosen one.
import { fetchSource } from "./api.js";
import { byId, make, markCurrent, setText } from "./dom.js";

/** @import { Run, Step } from "./api.js" */

/** @type {Map<string, HTMLElement[]>} */
const files = new Map();
/** @type {Step | undefined} */
let wanted;
/** @type {string[]} */
let listed = [];

/** @param {string} line */
function sourceLine(line) {
    return make("li", { className: line.trimStart().startsWith("//") ? "comment" : "" }, line);
}

/** @param {Step} step */
async function showSource(step) {
    wanted = step;
    const source = byId("source");
    try {
        if (!files.has(step.file)) files.set(step.file, (await fetchSource(step.file)).split("\n").map(sourceLine));
    } catch {
        // Said below, in place of the source.
    }
    if (wanted !== step) return;
    const lines = files.get(step.file) ?? [sourceLine("This file could not be loaded.")];
    if (source.firstElementChild !== lines[0]) source.replaceChildren(...lines);
    const line = lines.at(step.line - 1);
    markCurrent(lines, line);
    setText("source-place", `${step.actor}: ${step.label} · ${step.file}:${step.line}`);
    source.scrollTop = (line?.offsetTop ?? 0) - source.clientHeight / 3;
}

/** @param {Element | undefined} chosen */
function choose(chosen) {
    const buttons = byId("log").querySelectorAll("button");
    markCurrent(buttons, chosen);
    for (const button of buttons) button.tabIndex = button === chosen ? 0 : -1;
}

/** @param {Step} step */
function rowFor(step) {
    const button = make(
        "button",
        { type: "button", className: step.role, title: `${step.file}:${step.line}` },
        make("span", { className: "badge" }, step.actor),
        make("span", {}, step.label, make("span", { className: "effect" }, step.detail && ` · ${step.detail}`)),
        make("code", {}, `${step.file.split("/").at(-1)}:${step.line}`),
    );
    const row = make("li", {}, button);
    button.onclick = () => {
        choose(button);
        void showSource(step);
    };
    button.onkeydown = (event) => {
        if (event.key !== "ArrowUp" && event.key !== "ArrowDown") return;
        event.preventDefault();
        const next = (event.key === "ArrowUp" ? row.previousElementSibling : row.nextElementSibling)?.querySelector("button");
        next?.focus();
        next?.click();
    };
    return row;
}

/**
 * Keeps the rows that have not changed: a log of atomic operations has hundreds.
 * @param {Run} run
 */
export function showLog(run) {
    const log = byId("log");
    const texts = run.log.map((step) => JSON.stringify(step));
    let kept = 0;
    while (kept < texts.length && texts[kept] === listed[kept]) ++kept;
    while (log.children.length > kept) log.lastElementChild?.remove();
    log.append(...run.log.slice(kept).map(rowFor));
    listed = texts;
    choose(log.lastElementChild?.firstElementChild ?? undefined);
    log.scrollTop = log.scrollHeight;

    const last = run.log.at(-1);
    setText("latest", last ? `Last step, by ${last.actor}: ${last.label}${last.detail && ` · ${last.detail}`}` : "");
    const shown = last ?? run.hint?.move;
    if (shown) void showSource(shown);
}
