// Starts the system's Chromium, headless, for the tests of weir's pages.
import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";

/** Uses the browser that CHROMIUM names, or else `chromium` on the PATH. */
export function launchBrowser() {
    const executablePath =
        process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
    return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}
