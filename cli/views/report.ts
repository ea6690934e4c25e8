import type { LaunchReport } from '../../lambda/core/report/launches/summary.js';
import * as words from '../../lambda/core/report/launches/wording.js';
import { style } from '../terminal.js';
import { block, columns, paragraphs, prose } from './layout.js';

export function renderLaunches(report: LaunchReport): string {
  const { registeredSeconds, readySeconds, joinSeconds } = report;
  const [registered, ready, usable] = [registeredSeconds, readySeconds, joinSeconds].map(words.times);
  const opening = [
    style.dim(words.periodOf(report)),
    style.bold(words.headlineOf(report)),
    prose(words.detailOf(report)),
    joinSeconds.p50 !== null &&
      prose(`Registered after ${registered}, Ready after ${ready}, usable after ${usable}. ${words.TIMES_NOTE}`),
  ];
  const list = (title: string, lines: string[]) =>
    block(
      title,
      lines.map((line) => prose(line, 2)),
    );
  return paragraphs(
    opening.filter(Boolean).join('\n'),
    list('Not recorded', words.gapsOf(report)),
    list('Slower images', words.slowdownsOf(report)),
    ...Object.values(words.tablesOf(report)).map(
      ({ title, head, rows }) => rows.length > 0 && block(title, columns([head.map(style.dim), ...rows])),
    ),
  );
}
