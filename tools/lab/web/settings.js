// The switches, and the form of free play.
import { byId, make } from "./dom.js";

/** @import { Catalogue, Run } from "./api.js" */

const form = /** @type {HTMLFormElement} */ (byId("own-pool"));
const fields = /** @type {(HTMLInputElement | HTMLSelectElement)[]} */ ([...form.elements]);
const safeguards = [...byId("safeguards").querySelectorAll("input")];

/**
 * @param {Catalogue["most"]} most
 * @param {(changes: Record<string, string>) => void} restart
 */
export function setUpSettings(most, restart) {
    for (const input of form.querySelectorAll("input")) input.max = String(most[input.name]);
    const bounded = Array.from({ length: most.queue }, (_, index) => make("option", {}, String(index + 1)));
    const handOff = make("option", { value: "0" }, "hand-off");
    form.querySelector("[name=queue]")?.append(handOff, ...bounded, make("option", {}, "unbounded"));

    form.onchange = () => restart(Object.fromEntries(fields.map((field) => [field.name, field.value || "nothing"])));
    form.onsubmit = (event) => event.preventDefault();
    for (const box of safeguards) box.onchange = () => restart({ [box.name]: box.checked ? "on" : "off" });
}

/** @param {Run} run */
export function showSwitches({ settings }) {
    for (const box of safeguards) box.checked = settings.safeguards[box.name];
    /** @type {HTMLInputElement} */ (byId("atomic")).checked = settings.atomic;
}

/**
 * Only the link of free play has these fields.
 * @param {Run} run
 */
export function showOwnPool({ link }) {
    const pairs = new URLSearchParams(link);
    form.hidden = !pairs.has("core");
    for (const field of fields) {
        const value = pairs.get(field.name) ?? "";
        // Compared with the last answer, so that a late one leaves alone what the user has typed since.
        if (field.dataset.told !== value || field !== document.activeElement) field.value = value;
        field.dataset.told = value;
    }
}
