import js from "@eslint/js";
import globals from "globals";

const inBrowsers = ["adapters/**/*.js", "scenarios/demo/**/*.js", "scenarios/examples/chat/page.js"];

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error", "no-eval": "error" } },
  { ignores: inBrowsers, languageOptions: { globals: globals.node } },
  {
    files: inBrowsers,
    languageOptions: { globals: globals.browser },
    rules: {
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML", "srcdoc"].map((property) => ({ property, message: "Set text, never markup." })),
      ],
    },
  },
];
