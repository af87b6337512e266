// Making and finding elements.

/** @param {string} id */
export function byId(id) {
    const found = document.getElementById(id);
    if (!found) throw new Error(`The page has no element "${id}".`);
    return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...(Node | string)} children
 */
export function make(tag, properties, ...children) {
    const element = document.createElement(tag);
    Object.assign(element, properties);
    element.append(...children);
    return element;
}

/**
 * Marks one of the elements as current, and no other.
 * @param {Iterable<Element>} elements
 * @param {Element | undefined} current
 */
export function markCurrent(elements, current) {
    for (const element of elements) element.ariaCurrent = element === current ? "true" : null;
}

/**
 * Leaves equal text alone, so that a screen reader does not repeat it.
 * @param {string} id
 * @param {string} text
 */
export function setText(id, text) {
    if (byId(id).textContent !== text) byId(id).textContent = text;
}
