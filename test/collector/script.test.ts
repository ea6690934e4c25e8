import { readdirSync, readFileSync } from 'node:fs';
import { EMBEDDED } from '../../lambda/core/evidence/collector/embedded.js';
import { REPLY_HEADER, REPLY_LIMIT } from '../../lambda/core/evidence/collector/format.js';
import { isCollectorReply } from '../../lambda/core/evidence/collector/reply.js';
import {
  COLLECTOR_SCRIPT,
  COLLECTOR_TIMEOUT_SECONDS,
  REGISTRATION_PATTERN,
} from '../../lambda/core/evidence/collector/script.js';
import { joinwatch } from '../support/cli.js';

describe('the collector script', () => {
  it('is up to date with its parts (npm run embed-collector)', () => {
    const folder = new URL('../../lambda/core/evidence/collector/script/', import.meta.url);
    const parts = readdirSync(folder).map((name) => readFileSync(new URL(name, folder), 'utf8'));
    expect(EMBEDDED).toBe(parts.join('\n'));
  });

  it("searches for the diagnosis's registrations, in syntax that every awk reads alike", () => {
    expect(COLLECTOR_SCRIPT).toContain(`REGISTERED='${REGISTRATION_PATTERN}'`);
    expect(REGISTRATION_PATTERN.replaceAll('\\\\', '')).not.toMatch(/\(\?|\\\w|[*+?]\?|[{']/);
  });

  it('suits an SSM document: ASCII, nothing to interpolate, and room to spare in 64 kB', () => {
    expect(COLLECTOR_SCRIPT).not.toMatch(/\{\{|\}\}|[^\n -~]/);
    expect(JSON.stringify(COLLECTOR_SCRIPT.split('\n')).length).toBeLessThan(48_000);
  });

  it('has no eval and no here-document', () => {
    expect(COLLECTOR_SCRIPT).not.toMatch(/\beval\b|<</);
  });

  it('gives its steps less time than it promises, and than SSM allows', () => {
    const main = COLLECTOR_SCRIPT.slice(COLLECTOR_SCRIPT.indexOf('\nmain() {'));
    const limits = [...main.matchAll(/(?:run_step \w+|limited) (\d+)/g)].map(([, seconds]) => Number(seconds));
    expect(limits.length).toBeGreaterThan(3);
    expect(limits.reduce((sum, seconds) => sum + seconds)).toBeLessThan(Math.min(45, COLLECTOR_TIMEOUT_SECONDS));
  });

  it('agrees with the reader on the format, and is not itself taken for a reply', () => {
    expect(COLLECTOR_SCRIPT).toContain(`emit '${REPLY_HEADER}'`);
    expect(COLLECTOR_SCRIPT).toContain(`REPLY_LIMIT=${REPLY_LIMIT}\n`);
    expect(isCollectorReply(COLLECTOR_SCRIPT)).toBe(false);
  });

  it('is what joinwatch collector prints', async () => {
    expect(await joinwatch(['collector'])).toEqual({ code: 0, stdout: COLLECTOR_SCRIPT, stderr: '' });
    expect(JSON.parse((await joinwatch(['collector', '--json'])).stdout)).toEqual({ script: COLLECTOR_SCRIPT });
  });
});
