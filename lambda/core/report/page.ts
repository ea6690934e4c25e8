// A self-contained page. It runs no script and loads nothing.
import { createHash } from 'node:crypto';
import { markup, type Markup } from './markup.js';

interface Page {
  title: string;
  /** One of the style's classes: `bad`, `good`, `unsure` or `neutral`. */
  tone: string;
  style: Markup;
  body: Markup;
}

export function renderPage({ title, tone, style, body }: Page): string {
  const styleHash = createHash('sha256').update(style.html).digest('base64');
  const policy = `default-src 'none'; style-src 'sha256-${styleHash}'; base-uri 'none'; form-action 'none'`;
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${style}</style>
</head>
<body class="${tone}">
<main>
${body}
</main>
</body>
</html>
`.html;
}
