import { expect, test } from "vitest";
import { QuotaDetector } from "../../../shared/models/rate/quota-detector.ts";
import { refuseAtRandom } from "../../fakes/quota.ts";

/** The number of the call, from 1, whose refusal shows a quota. */
function detectedAt(calls: number, isRefused: (call: number) => unknown) {
  const detector = new QuotaDetector();
  for (let call = 1; call <= calls; call++) {
    const number = detector.sent();
    if (isRefused(call) && detector.refused(number)) return call;
  }
  return undefined;
}

test.each([0.05, 0.2, 0.5])("a steady share of %f is no quota", (share) => {
  expect(detectedAt(5000, refuseAtRandom(share))).toBeUndefined();
});

test.each([
  [1200, 2],
  [60, 3],
  [0, 14],
])("after %i accepted calls, %i refusals in a row are a quota", (accepted, refusals) => {
  expect(detectedAt(2000, (call) => call > accepted)).toBe(accepted + refusals);
});

test("a bucket that lets most calls through is a quota", () => {
  expect(detectedAt(2000, (call) => call > 1000 && call % 10 === 0)).toBeLessThan(1100);
});
