/** Renders a page as one self-contained HTML file. */
import { loadBundle } from "./bundle.ts";
import type { Page } from "./page.ts";

const DATA_TAG = '<script id="page" type="application/json">';
const ICON =
  "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'%3E%3Cpath d='M1 2h5v4h4v4h5v4H1z' fill='%230d8b84'/%3E%3C/svg%3E";

/**
 * Pages differ only in their JSON, which the script draws, so no user's text is ever written as markup. A `served`
 * page has the site's links, and may fetch updates from its server.
 */
export function renderPage(page: Page, { served = false } = {}): string {
  const { script, style, scriptHash, styleHash, packed, unpack, unpackHash } = loadBundle();
  // Every result keeps a copy of the code, which is most of a small one's size.
  const code = served
    ? `<script>${script}</script>`
    : `<script id="packed" type="text/plain">${packed}</script>\n<script>${unpack}</script>`;
  const policy = [
    "default-src 'none'",
    `script-src ${scriptHash}${served ? "" : ` ${unpackHash}`}`,
    `style-src ${styleHash}`,
    "img-src data:",
    `connect-src ${served ? "'self'" : "'none'"}`,
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
  ];
  return `<!doctype html>
<html lang="en"${served ? " data-served" : ""}>
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>evalweir</title>
<link rel="icon" href="${ICON}">
${served ? `<style>${style}</style>` : ""}
</head>
<body>
<noscript>This page is drawn by a script that it carries. Allow JavaScript to see it.</noscript>
<div id="app"></div>
${DATA_TAG}${embed(page)}</script>
${code}
</body>
</html>
`;
}

/** Extracts the data from a rendered page. Undefined for any other file. */
export function pageIn(html: string): Page | undefined {
  const tag = html.indexOf(DATA_TAG);
  if (tag < 0) return undefined;
  return JSON.parse(html.slice(tag + DATA_TAG.length, html.indexOf("</script>", tag))) as Page;
}

/** The bytes that a value adds to a page. */
export function embeddedSize(value: unknown): number {
  return Buffer.byteLength(embed(value));
}

/** JSON with `<` escaped, so that no text can close the script element. */
function embed(value: unknown): string {
  return JSON.stringify(value).replaceAll("<", "\\u003c");
}
