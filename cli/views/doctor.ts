import { group as groupBy } from 'd3-array';
import type { TestResult } from '../../lambda/core/doctor/protocol.js';
import { plural } from '../../lambda/core/util/strings.js';
import type { Examination } from '../live/doctor.js';
import { style } from '../terminal.js';
import { block, paragraphs, prose } from './layout.js';

const LABEL_WIDTH = 13;
const INDENT = LABEL_WIDTH + 4;

const mark = (status: TestResult['status']) =>
  ({ pass: style.green('✓'), note: style.dim('·'), warn: style.yellow('!'), fail: style.red('✗') })[status];

export function renderExamination({ stack, account, region, clusters, delivery, testSent }: Examination): string {
  const all = [...clusters.flatMap(({ tests }) => tests), ...delivery];
  const count = (wanted: TestResult['status']) => all.filter(({ status }) => status === wanted).length;
  const warnings = count('warn') > 0 ? `, with ${plural(count('warn'), 'warning')}` : '';
  const verdict =
    count('fail') > 0
      ? style.red(`✗ ${plural(count('fail'), 'test')} failed${warnings}.`)
      : style.green(`✓ No test failed${warnings}.`);
  return paragraphs(
    `${style.bold(`Stack ${stack}`)}  ${style.dim(`account ${account} · ${region}`)}`,
    ...clusters.map(({ name, mode, tests }) => block(`${name} (${mode} mode)`, lines(tests))),
    block('Delivery', lines(delivery)),
    style.bold(verdict) + (testSent ? '' : style.dim(' No destination was tried; --send-test does that.')),
  );
}

/** Groups with the same result share a line. */
function lines(tests: TestResult[]): string[] {
  const alike = groupBy(tests, ({ id, status, detail, fix }) => JSON.stringify([id, status, detail, fix]));
  return [...alike.values()].flatMap((same) =>
    same.slice(0, 1).flatMap(({ id, status, detail, fix }) => {
      const subjects = same.flatMap(({ subject }) => subject ?? []).join(', ');
      return [
        `${mark(status)} ${id.padEnd(LABEL_WIDTH)}${prose(subjects ? `${subjects}: ${detail}` : detail, INDENT)}`,
        ...(fix === null ? [] : [`${' '.repeat(INDENT - 2)}${style.bold('Fix:')} ${prose(fix, INDENT + 5)}`]),
      ];
    }),
  );
}
