import type { DiagnoseOptions } from '../../lambda/core/diagnosis/types.js';
import { InputError } from '../../lambda/core/util/errors.js';
import { plural } from '../../lambda/core/util/strings.js';
import { examine, type Finding } from '../input/examine.js';
import { openInputs } from '../input/inputs.js';
import { describeSkipped, type Reading } from '../input/read.js';
import { survey } from '../input/walk.js';
import { print, printJson, progress, style, warn } from '../terminal.js';
import { renderDiagnosis } from '../views/diagnosis.js';
import { block, columns, paragraphs } from '../views/layout.js';

interface Options {
  json?: boolean;
  config?: string;
  html?: string;
  machine?: string;
}

const MAX_LISTED = 20;

export async function run(paths: string[], options: Options): Promise<number> {
  const settings = await readSettings(options.config);
  const inputs = await openInputs(paths);
  const known = await survey(inputs);
  const page = options.html ? new (await import('../input/html.js')).HtmlReport(options.html) : null;
  const { findings, reading } = await examine(inputs, known, settings, page?.sink);
  const shown = findings.find(({ title }) => title === (options.machine ?? title));
  if (!shown) {
    const names = findings.map(({ title }) => title).filter(Boolean);
    throw new InputError(`--machine: no such machine. The logs name ${shortened(names).join(', ') || 'only one'}.`);
  }
  const { cause } = shown.diagnosis;

  // Half a bundle that shows no fault proves nothing.
  const damage = reading.losses.find(({ damaged }) => damaged);
  if (damage && (cause === 'none' || cause === 'unknown')) {
    throw new InputError(`${damage.message}. The part that can be read shows no cause; copy it again.`);
  }
  shortened(reading.losses.map(({ message }) => message)).forEach(warn);
  await page?.write(shown, inputs, known);

  const notes = [machinesBlock(findings, shown), gapsBlock(shown)].filter(Boolean);
  if (options.json) {
    printJson(shown.diagnosis);
    notes.forEach(progress);
  } else print(paragraphs(renderDiagnosis(shown.diagnosis), ...notes, footer(reading)));
  return cause === 'none' ? 0 : 1;
}

async function readSettings(path: string | undefined): Promise<DiagnoseOptions> {
  if (path === undefined) return {};
  const { loadConfig } = await import('../../lambda/adapters/documents.js');
  const { rules, runbookBaseUrl } = loadConfig(path);
  return { rules, runbookBaseUrl };
}

function shortened(lines: string[]): string[] {
  return lines.length > MAX_LISTED ? [...lines.slice(0, MAX_LISTED), `and ${lines.length - MAX_LISTED} more`] : lines;
}

function machinesBlock(findings: Finding[], shown: Finding): string {
  if (findings.length < 2) return '';
  const rows = findings.map((each) => [
    each.title || '(other logs)',
    each.diagnosis.cause,
    each === shown ? '(shown)' : '',
  ]);
  return block('Machines (choose one with --machine NAME)', shortened(columns(rows)));
}

function gapsBlock({ gaps }: Finding): string {
  const lines = gaps.map(({ source, why, advice }) => `${source}: ${why} ${advice}`);
  return block('Not collected', shortened(lines));
}

function footer({ logs, skipped }: Reading): string {
  if (logs < 2 && skipped.size === 0) return '';
  const rest = skipped.size > 0 ? ` Skipped: ${describeSkipped(skipped)}.` : '';
  return style.dim(`Read ${plural(logs, 'log')}.${rest}`);
}
