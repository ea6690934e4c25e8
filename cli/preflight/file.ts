// `preflight --user-data`, which needs no account.
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { judgeUserData, userData } from '../../lambda/core/evidence/checks/user-data.js';
import { isBase64, MOST_UNPACKED } from '../../lambda/core/evidence/checks/user-data/encoding.js';
import type { Consumer } from '../../lambda/core/evidence/checks/user-data/findings.js';
import { summariseUserData } from '../../lambda/core/evidence/checks/user-data/summary.js';
import { InputError } from '../../lambda/core/util/errors.js';
import { drain, peek } from '../input/chunks.js';
import { openInputs } from '../input/inputs.js';
import { conclude, unchecked, type Preflight } from './verdict.js';

const SHORTEST_BASE64 = 12;
const SAY_WHO_MERGES = 'If Karpenter or a managed node group adds the rest, say so with --merged-by karpenter or eks.';

/** EC2's API takes user data in base64 and gives it back so, in JSON's quotes unless told otherwise. */
function withoutBase64(bytes: Buffer): Buffer {
  const text = legacyHookDecode(bytes)
    .trim()
    .replace(/^"(.*)"$/, '$1')
    .replace(/[ \t]*\r?\n\s*/g, '');
  const padded = text.padEnd(Math.ceil(text.length / 4) * 4, '=');
  return text.length >= SHORTEST_BASE64 && isBase64(padded) ? Buffer.from(text, 'base64') : bytes;
}

export async function checkFile(path: string, consumer: Consumer): Promise<Preflight> {
  const [input] = await openInputs([path]);
  if (!input || 'members' in input) throw new InputError(`${path} is a folder. Give --user-data one file.`);
  const { head, length, chunks } = await peek(input.open(true), MOST_UNPACKED);
  if (length > MOST_UNPACKED)
    throw new InputError(`${input.label} is over the limit of 1 MiB. EC2 takes 16 KB of user data.`);
  // Only reading on shows an error that the look ahead met.
  await drain(chunks);
  const data = summariseUserData(withoutBase64(Buffer.concat(head)));
  const { verdict, findings } = judgeUserData(data, { ...consumer, planned: true }, consumer.os);
  const rest =
    'What its commands do, whether its values are those of your cluster, the image, the role and the network.';
  const checks = [
    { id: userData.id, title: userData.title, ...verdict },
    unchecked('launch', 'The rest of the launch', rest, 'Run `joinwatch preflight --group NAME` for the last three.'),
  ];
  const result = conclude({ subject: input.label, source: input.name, checks, findings, changes: [] });
  const mightBeMerged = verdict.status === 'fail' && consumer.mergedBy === undefined;
  const isSoundAsPart = () => data.review({ ...consumer, mergedBy: 'karpenter', planned: true }).length === 0;
  return mightBeMerged && isSoundAsPart() ? { ...result, nextSteps: [...result.nextSteps, SAY_WHO_MERGES] } : result;
}
