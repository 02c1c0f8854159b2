/** Fails with a clear message on an old Node. The library imports this first. */

if (Number.parseInt(process.versions.node, 10) < 26) {
  throw new Error(`evalweir needs Node 26 or newer, and this is Node ${process.versions.node}.`);
}
