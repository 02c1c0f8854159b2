/** The script of a stored report: unpacks the pages' style sheet and script, and runs them. */
import { inflateSync, strFromU8, strToU8 } from "fflate/browser";

interface ScriptPolicy {
  createScript: (text: string) => string;
}
const { trustedTypes } = globalThis as {
  trustedTypes?: { createPolicy(name: string, rules: ScriptPolicy): ScriptPolicy };
};

const packed = strToU8(atob(document.querySelector("#packed")!.textContent), true);
const [style, script] = JSON.parse(strFromU8(inflateSync(packed))) as [string, string];
// The content security policy still lets only the script with the known hash run.
const policy = trustedTypes?.createPolicy("unpack", { createScript: (text) => text });
document.head.append(Object.assign(document.createElement("style"), { textContent: style }));
document.body.append(
  Object.assign(document.createElement("script"), { text: policy?.createScript(script) ?? script }),
);
