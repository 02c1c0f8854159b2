import { defineConfig } from "vitest/config";

// Keeps Google's clients from looking for a metadata server.
const env = { METADATA_SERVER_DETECTION: "none", NO_GCE_CHECK: "true" };

export default defineConfig({
  test: {
    globalSetup: ["test/build.ts"],
    maxWorkers: "100%",
    projects: [
      {
        test: {
          name: "local",
          include: ["test/**/*.test.ts"],
          exclude: ["test/cloud/**", "test/upgrade/**", "test/web/browser/**"],
          env,
          testTimeout: 60_000,
          hookTimeout: 60_000,
        },
      },
      {
        test: {
          name: "browser",
          include: ["test/web/browser/**/*.test.ts"],
          env,
          fileParallelism: false,
          expect: { poll: { timeout: 20_000 } },
          testTimeout: 60_000,
          hookTimeout: 60_000,
        },
      },
      {
        test: {
          name: "upgrade",
          include: ["test/upgrade/**/*.test.ts"],
          globalSetup: ["test/upgrade/release.ts"],
          env,
          testTimeout: 120_000,
          hookTimeout: 300_000,
        },
      },
      {
        test: {
          name: "cloud",
          include: ["test/cloud/**/*.test.ts"],
          globalSetup: ["test/cloud/emulators.ts"],
          env,
          fileParallelism: false,
          testTimeout: 120_000,
          hookTimeout: 120_000,
        },
      },
    ],
  },
});
