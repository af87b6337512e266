// A chart of the last two minutes, drawn by uPlot.

/**
 * @typedef {import("./readings.js").Reading} Reading
 * @typedef {{ key: keyof Reading, label: string, color: string, fill?: boolean, limit?: boolean }} Line
 * @typedef {{ time: number, reading: Reading | null }} Point A null reading is a gap.
 */

export const windowSeconds = 120;

const height = 150;
const axisInk = "#7c8797";
const grid = { stroke: "#7c879726", width: 1 };
const wholeSteps = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9].flatMap((power) => [1, 2, 5].map((step) => step * 10 ** power));
const Plot = /** @type {typeof import("uplot")} */ (Reflect.get(globalThis, "uPlot"));

export class Chart {
    #lines;
    #plot;
    #resizer;

    /**
     * @param {HTMLElement} figure
     * @param {{ lines: Line[], format: (value: number) => string, whole: boolean }} kind
     */
    constructor(figure, { lines, format, whole }) {
        this.#lines = lines;
        /** @type {import("uplot").Options} */
        const options = {
            width: figure.clientWidth,
            height,
            padding: [10, 14, 0, 0],
            cursor: { y: false, drag: { x: false } },
            scales: {
                x: { time: false, range: (_, oldest) => [Math.min(oldest, -30), 0] },
                y: { range: (_, __, most) => [0, (most || (whole ? 1 : 0.001)) * 1.1] },
            },
            axes: [
                {
                    stroke: axisInk,
                    grid,
                    ticks: { show: false },
                    size: 24,
                    incrs: [10, 15, 30, 60],
                    values: (_, ticks) => ticks.map((tick) => (tick ? `${tick} s` : "now")),
                },
                {
                    stroke: axisInk,
                    grid,
                    ticks: { show: false },
                    size: whole ? 40 : 54,
                    space: 24,
                    ...(whole && { incrs: wholeSteps }),
                    values: (_, ticks) => ticks.map(format),
                },
            ],
            legend: { markers: { width: 0, fill: (_, index) => lines[index - 1]?.color } },
            series: [{}, ...lines.map((line) => seriesOf(line, format))],
        };
        this.#plot = new Plot(options, [[], ...lines.map(() => [])], figure);
        this.#resizer = new ResizeObserver(() => this.#plot.setSize({ width: figure.clientWidth, height }));
        this.#resizer.observe(figure);
    }

    /** @param {Point[]} history Oldest first, and not empty. */
    show(history) {
        const now = history[history.length - 1].time;
        this.#plot.setData([
            history.map(({ time }) => time - now),
            ...this.#lines.map(({ key }) => history.map(({ reading }) => reading?.[key] ?? null)),
        ]);
    }

    destroy() {
        this.#resizer.disconnect();
        this.#plot.destroy();
    }
}

/**
 * @param {Line} line
 * @param {(value: number) => string} format
 * @returns {import("uplot").Series}
 */
function seriesOf({ label, color, fill, limit }, format) {
    return {
        label,
        stroke: color,
        width: limit ? 1.5 : 2,
        fill: fill ? `${color}26` : undefined,
        dash: limit ? [5, 4] : undefined,
        points: { show: false },
        // With the pointer elsewhere, the legend gives the latest value.
        value: (plot, pointed, series, index) => {
            const value = index === null ? plot.data[series][plot.data[series].length - 1] : pointed;
            return typeof value === "number" ? format(value) : "–";
        },
    };
}
