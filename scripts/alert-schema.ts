// Rewrites docs/schemas/alert.v1.json: `npm run docs:alert-schema`.
import { writeFileSync } from 'node:fs';
import { alertJsonSchema } from '../lambda/core/notify/schema.js';

const target = new URL('../docs/schemas/alert.v1.json', import.meta.url);
writeFileSync(target, `${JSON.stringify(alertJsonSchema(), null, 2)}\n`);
