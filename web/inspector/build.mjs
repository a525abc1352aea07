// Builds the page into the Python package, with a digest of each source that went into it.

import { svelte } from "@sveltejs/vite-plugin-svelte";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { build } from "vite";

const root = import.meta.dirname;
const web = join(root, "..");

const sourceDigests = {
  name: "source-digests",
  generateBundle() {
    const paths = [...this.getModuleIds(), import.meta.filename]
      .filter((id) => !/^\0|\?|node_modules/.test(id))
      .map((id) => relative(web, id).replaceAll("\\", "/"));
    const text = (path) => readFileSync(join(web, path), "utf8").replaceAll("\r\n", "\n");
    const digest = (path) => [path, createHash("sha256").update(text(path)).digest("hex")];
    const files = Object.fromEntries(paths.sort().map(digest));
    const packages = JSON.parse(text("package.json")).devDependencies;
    const source = `${JSON.stringify({ files, packages }, null, 2)}\n`;
    this.emitFile({ type: "asset", fileName: "sources.json", source });
  },
};

await build({
  root,
  configFile: false,
  plugins: [svelte({ configFile: false }), sourceDigests],
  build: {
    outDir: join(web, "../dockyard/dev/inspector/static"),
    emptyOutDir: true,
    modulePreload: false,
    chunkSizeWarningLimit: 1000,
    license: { fileName: "licenses.md" },
    rolldownOptions: {
      output: { entryFileNames: "inspector.js", assetFileNames: "inspector[extname]" },
    },
  },
});
