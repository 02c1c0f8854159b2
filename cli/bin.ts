#!/usr/bin/env node
/** The `evalweir` executable: checks Node's version, then loads the command line. */
import module from "node:module";

// Checked before the imports, which would fail obscurely on an old Node.
if (Number.parseInt(process.versions.node, 10) < 26) {
  console.error(`evalweir needs Node 26 or newer, and this is Node ${process.versions.node}.`);
  process.exit(2);
}
// Worker threads use the cache only if the environment names it.
const { directory } = module.enableCompileCache();
if (directory) process.env.NODE_COMPILE_CACHE ??= directory;
const { main } = await import("./main.ts");
await main(process.argv);
