import js from "@eslint/js";
import globals from "globals";

export default [
    { ignores: ["build/", "shared/", "**/vendor/"] },
    js.configs.recommended,
    {
        // Browser tests run in Node and pass functions to the page, so both sets of globals are in play.
        languageOptions: { globals: { ...globals.browser, ...globals.node } },
        rules: {
            eqeqeq: "error",
            "no-var": "error",
            "prefer-const": "error",
            "no-restricted-properties": [
                "error",
                ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
                    property,
                    message: "Use textContent or append(), so that users' text stays text.",
                })),
            ],
        },
    },
];
