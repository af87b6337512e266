// One row for each thread, with the button for its next step.
import { byId, make } from "./dom.js";

/** @import { Actor, Run } from "./api.js" */

/**
 * A button that has no step stays in place, so that it keeps the focus.
 * @param {Actor} actor
 * @param {number} number its key
 * @param {Run} run
 * @param {(name: string) => void} step
 */
function buttonFor({ thread, name, move, ended }, number, run, step) {
    const button = make("button", { type: "button", id: `move-${name}`, className: "move", onclick: () => step(name) });
    if (move) button.append(make("b", {}, move.label), make("small", {}, move.detail));
    else button.append(ended || run.outcome ? "No steps left" : "Blocked until another thread acts");
    button.ariaLabel = `${name}: ${move ? `${move.label}. ${move.detail}` : button.textContent}`;
    button.ariaDisabled = String(!move);
    button.classList.toggle("timeout", move?.action === "timeout");
    button.classList.toggle("marked", run.hint?.move.thread === thread);
    if (number < 10) {
        button.ariaKeyShortcuts = String(number);
        button.append(make("kbd", {}, String(number)));
    }
    return button;
}

/**
 * @param {Run} run
 * @param {(name: string) => void} step
 */
export function showThreads(run, step) {
    const focused = document.activeElement?.closest(".move")?.id;
    const rows = run.actors.map((actor, index) =>
        make(
            "li",
            { className: `${actor.role}${actor.ended ? " ended" : ""}` },
            make("span", { className: "badge" }, actor.name),
            make("span", { className: "status" }, make("small", {}, actor.role), actor.status),
            buttonFor(actor, index + 1, run, step),
        ),
    );
    byId("actors").replaceChildren(...rows);
    if (focused) (document.getElementById(focused) ?? byId("undo")).focus({ preventScroll: true });
}
