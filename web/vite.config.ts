import { svelte } from "@sveltejs/vite-plugin-svelte";
import { svelteTesting } from "@testing-library/svelte/vite";
import { defineConfig } from "vitest/config";

export default defineConfig({
  plugins: [svelte({ configFile: false }), svelteTesting()],
  test: {
    environment: "happy-dom",
    testTimeout: 60_000,
    include: ["*/specs/**/*.test.ts"],
    // Node 20 has `JSON.rawJSON` only behind this flag.
    execArgv: "rawJSON" in JSON ? [] : ["--harmony-json-parse-with-source"],
  },
});
