import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { COLLECTOR_SCRIPT } from '../../lambda/core/evidence/collector/script.js';
import { BOOTS } from './boots.js';
import type { Lab } from './lab.js';

/** Saves a boot under fixtures/, unless the API server contradicts its cause. */
export async function record(name: string, { cluster, guest }: Lab) {
  const { cause, dead } = BOOTS[name];
  const shown = guest.readConsole();
  const reply = dead ? null : await guest.run(COLLECTOR_SCRIPT);

  const truth = await cluster.truth();
  const expected = { none: [true], 'cni-not-ready': [false] }[cause] ?? [];
  if (String(truth.nodes.map(({ ready }) => ready)) !== String(expected)) {
    throw new Error(`${name} should end in ${cause}, but the API server has ${JSON.stringify(truth)}`);
  }

  const folder = new URL(`fixtures/${name}/`, import.meta.url);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  writeFileSync(new URL('console.log.gz', folder), gzipSync(shown));
  if (reply) writeFileSync(new URL('collector.out', folder), reply);
  writeFileSync(new URL('truth.json', folder), `${JSON.stringify({ cause, ...truth }, null, 2)}\n`);
}
