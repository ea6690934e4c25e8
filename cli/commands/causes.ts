import { CAUSES } from '../../lambda/core/diagnosis/catalogue.js';
import { STAGES } from '../../lambda/core/diagnosis/types.js';
import { print, printJson, style } from '../terminal.js';
import { block, paragraphs, prose } from '../views/layout.js';

export function run(options: { json?: boolean }): number {
  if (options.json)
    printJson(CAUSES.map(({ id, stage, title, meaning, replace }) => ({ id, stage, title, meaning, replace })));
  else print(paragraphs(...[...STAGES, null].map(stageBlock), 'Run "joinwatch explain ID" for a runbook.'));
  return 0;
}

function stageBlock(stage: string | null): string {
  const width = Math.max(...CAUSES.map(({ id }) => id.length)) + 2;
  const lines = CAUSES.filter((cause) => cause.stage === stage).map(
    ({ id, meaning }) => style.cyan(id.padEnd(width)) + prose(meaning, width + 2),
  );
  return block(stage ?? 'other', lines);
}
