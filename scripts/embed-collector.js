// Joins the collector's parts into one string: core reads no files, and jest, tsx and esbuild share no way to import text.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';

const folder = new URL('../lambda/core/evidence/collector/script/', import.meta.url);
const parts = readdirSync(folder).map((name) => readFileSync(new URL(name, folder), 'utf8'));

writeFileSync(
  new URL('../embedded.ts', folder),
  `// Generated from script/*.sh by \`npm run embed-collector\`. Do not edit.

// prettier-ignore
export const EMBEDDED: string = ${JSON.stringify(parts.join('\n'))};
`,
);
