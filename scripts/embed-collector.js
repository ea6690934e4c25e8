// Writes script.ts from collector.sh: core reads no files, and jest, tsx and esbuild share no way to import text.
import { readFileSync, writeFileSync } from 'node:fs';

const folder = new URL('../lambda/core/evidence/collector/', import.meta.url);
const script = readFileSync(new URL('collector.sh', folder), 'utf8');
const [, registration] = /^REGISTERED='(.*)'$/m.exec(script);

writeFileSync(
  new URL('script.ts', folder),
  `// Generated from collector.sh by \`npm run embed-collector\`. Do not edit.

/** For SSM's execution timeout. The script stops its own steps well before. */
export const COLLECTOR_TIMEOUT_SECONDS = 60;

/** Matches the lines that the script keeps at any cost. */
// prettier-ignore
export const REGISTRATION_PATTERN = ${JSON.stringify(registration)};

// prettier-ignore
export const COLLECTOR_SCRIPT: string = ${JSON.stringify(script)};
`,
);
