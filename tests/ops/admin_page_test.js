// The admin page in headless Chromium, showing sample_process.cpp. SAMPLE_PROCESS names that program.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { after, test } from "node:test";
import { healthOf, readingBetween } from "../../src/ops/web/readings.js";
import { launchBrowser } from "../support/browser.js";

const sample = spawn(String(process.env.SAMPLE_PROCESS), { stdio: ["pipe", "pipe", "inherit"] });
const origin = `http://127.0.0.1:${Number(String((await once(sample.stdout, "data"))[0]))}`;
const browser = await launchBrowser();
after(async () => {
    sample.stdin.end();
    await browser.close();
});

const page = await browser.newPage();
page.setDefaultTimeout(90_000);
/** @type {string[]} */
const requested = [];
/** @type {string[]} */
const errors = [];
page.on("request", (request) => requested.push(request.url()));
page.on("pageerror", (error) => errors.push(error.message));
page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
await page.goto(origin);

/** @param {string} name */
const card = (name) => page.locator(".pool", { has: page.getByRole("heading", { name, exact: true }) });

/**
 * @param {string} pool
 * @param {string} line
 */
const latest = (pool, line) =>
    card(pool)
        .locator(".u-series", { has: page.getByText(line, { exact: true }) })
        .locator(".u-value");

test("shows a pool against its limits, and what each worker runs", async () => {
    await latest("orders", "queued").getByText("5").waitFor();
    const figures = ["busy", "alive", "core", "max", "capacity"].map((line) => latest("orders", line).textContent());
    assert.deepEqual(await Promise.all(figures), ["2", "2", "1", "4", "14"]);
    const tasks = await card("orders").locator(".task").allTextContents();
    assert.deepEqual(tasks.sort(), ["charge card", "send invoice"]);
    assert.equal(await card("twin").count(), 2);
});

test("keeps names and labels as text", async () => {
    const odd = page.locator(".pool").nth(1);
    assert.equal(await odd.locator("h2").textContent(), '<img src=x>"} 1\n\\é\ufffd');
    assert.equal(await odd.locator(".task").textContent(), "<script>document.title = 'run'</script>");
    assert.equal(await page.locator("main img, main script").count(), 0);
});

test("charts an overload as it happens, and drops the pool when it ends", async () => {
    sample.stdin.write("load\n");
    await card("loaded").getByText("Overloaded: rejecting tasks").waitFor();
    for (const line of ["completed", "rejected"]) await latest("loaded", line).getByText(/^[1-9]/).waitFor();
    await latest("loaded", "p99").getByText(/\d m?s$/).waitFor();
    await page.waitForFunction(() => {
        const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector(".pool:last-child .throughput canvas"));
        const pixels = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data ?? [];
        return pixels.some((red, at) => at % 4 === 0 && red > 200 && pixels[at + 1] < 100);
    });
    sample.stdin.write("load\n");
    await card("loaded").waitFor({ state: "detached" });
});

test("downloads a trace", async () => {
    const download = page.waitForEvent("download");
    await page.getByText("Record a 3 s trace").click();
    assert.match(await readFile(await (await download).path(), "utf8"), /"name":"send invoice"/);
});

test("fits a phone", async () => {
    await page.setViewportSize({ width: 360, height: 700 });
    await page.waitForFunction(() => document.documentElement.scrollWidth <= 360);
});

test("loads nothing from outside, and logs no error", () => {
    assert.ok(requested.length > 5);
    assert.deepEqual(requested.filter((url) => !url.startsWith(`${origin}/`)), []);
    assert.deepEqual(errors, []);
});

test("says when it has lost the server, and recovers", async () => {
    sample.stdin.write("stop\n");
    await page.getByRole("status").getByText("Lost the server").waitFor();
    sample.stdin.write("start\n");
    await page.getByRole("status").getByText("Live").waitFor();
});

test("rates and percentiles cover only the time between two looks", async () => {
    const [pool] = (await (await fetch(`${origin}/pools`)).json()).pools;
    const before = { ...pool, waits: [[0.001, 1000]] };
    const stats = { ...pool.stats, completed: pool.stats.completed + 100, dropped: pool.stats.dropped + 1 };
    const now = { ...pool, stats, waits: [[0.001, 1050], [0.01, 45], [1, 5]] };
    const reading = readingBetween(before, now, 2);
    assert.deepEqual([reading.completed, reading.p50, reading.p90, reading.p99], [50, 0.001, 0.01, 1]);
    assert.deepEqual(healthOf(now, reading), ["bad", "Dropping tasks"]);
});
