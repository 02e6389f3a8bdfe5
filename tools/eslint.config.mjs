import js from "@eslint/js";
import ts from "typescript-eslint";

export default [
  { ignores: ["examples/*/bin"] },
  js.configs.recommended,
  ...ts.configs.strict.map((config) => ({ ...config, files: ["**/*.ts"] })),
  { files: ["**/*.cjs"], languageOptions: { globals: { console: false, process: false } } },
];
