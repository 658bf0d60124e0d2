import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["page/pkg"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.browser } },
];
