import { defineConfig } from "vitest/config";

// Keeps Google's clients from looking for a metadata server.
const env = { METADATA_SERVER_DETECTION: "none", NO_GCE_CHECK: "true" };

/** Node loads the sources itself, as it does for users. Vite's module runner would make hot loops a third slower. */
const native = { env, experimental: { viteModuleRunner: false, nodeLoader: false } };
const timeouts = { testTimeout: 60_000, hookTimeout: 60_000 };

/** Test files that replace or reload a module. Each needs Vite's module runner, and a process of its own. */
const MOCKING = [
  "test/backends/gcp/index.test.ts",
  "test/backends/local/disk.test.ts",
  "test/backends/local/folder-bucket.test.ts",
  "test/metrics/neural/prepared-model.test.ts",
  "test/models/rate/concurrency-limit.test.ts",
];

export default defineConfig({
  test: {
    globalSetup: ["test/build.ts"],
    maxWorkers: "100%",
    projects: [
      {
        test: {
          name: "local",
          include: ["test/**/*.test.ts"],
          exclude: [...MOCKING, "test/cloud/**", "test/upgrade/**", "test/web/browser/**"],
          // Loading the sources anew for each file would take longer than most files' tests.
          isolate: false,
          ...native,
          ...timeouts,
        },
      },
      { test: { name: "mocking", include: MOCKING, env, ...timeouts } },
      {
        test: {
          name: "browser",
          include: ["test/web/browser/**/*.test.ts"],
          fileParallelism: false,
          expect: { poll: { timeout: 20_000 } },
          ...native,
          ...timeouts,
        },
      },
      {
        test: {
          name: "upgrade",
          include: ["test/upgrade/**/*.test.ts"],
          globalSetup: ["test/upgrade/release.ts"],
          ...native,
          testTimeout: 120_000,
          hookTimeout: 300_000,
        },
      },
      {
        test: {
          name: "cloud",
          include: ["test/cloud/**/*.test.ts"],
          globalSetup: ["test/cloud/emulators.ts"],
          fileParallelism: false,
          ...native,
          testTimeout: 120_000,
          hookTimeout: 120_000,
        },
      },
    ],
  },
});
