import { writeFileSync } from 'node:fs';
import { format, resolveConfig } from 'prettier';
import { configJsonSchema } from '../lambda/core/config/schema.js';

const filepath = 'joinwatch.schema.json';
const options = { ...(await resolveConfig(filepath)), filepath };
writeFileSync(filepath, await format(JSON.stringify(configJsonSchema(), null, 2), options));
