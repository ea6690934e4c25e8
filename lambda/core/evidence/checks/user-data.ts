// User data against the operating system that has to read it.
import { fail, notChecked, pass, type Check, type LaunchContext, type Verdict } from './check.js';
import { optional } from './lookups.js';
import { isAutoMode, needsAwsIdentity, systemOf } from './platform.js';
import { isMerged, type Consumer, type Finding } from './user-data/findings.js';
import type { UserDataSummary } from './user-data/summary.js';
import { FORMAT_NAMES } from './user-data/text.js';

const [INVALID, NO_BOOTSTRAP] = ['userdata-invalid', 'bootstrap-never-ran'];
const MOST_TOLD = 3;

export interface Review {
  verdict: Verdict;
  findings: Finding[];
}

const without = (verdict: Verdict): Review => ({ verdict, findings: [] });

/** `system` is what to call the consumer. */
export function judgeUserData(data: UserDataSummary, consumer: Consumer, system: string): Review {
  if (data.format === 'none' && !isMerged(consumer))
    return without(fail(NO_BOOTSTRAP, true, 'The user data is empty.', 'Give it user data that starts the join.'));
  const findings = data.review(consumer);
  const faults = ['stops', 'suspect'].flatMap((wanted) => findings.filter(({ weight }) => weight === wanted));
  const [worst] = faults;
  if (worst === undefined) {
    const extent = findings.length > 0 ? ' in what could be checked' : '';
    const verdict = data.partial
      ? notChecked('The user data is compressed, and cannot be unpacked in full.')
      : pass(`The user data is ${FORMAT_NAMES[data.format]}, with no known conflict with ${system}${extent}.`);
    return { verdict, findings };
  }
  const told = faults.slice(0, MOST_TOLD).map(({ line, detail }) => `on line ${line}, ${detail}`);
  const more = faults.length > MOST_TOLD ? `; and ${faults.length - MOST_TOLD} more` : '';
  const detail = `In the user data for ${system}, ${told.join('; ')}${more}.`;
  return { verdict: fail(worst.cause ?? INVALID, worst.weight === 'stops', detail, `${worst.advice}.`), findings };
}

async function judgeEmpty(context: LaunchContext): Promise<Verdict> {
  const { aws, lookups, imageId, tags, showUserData } = context;
  const detail = 'The instance has no user data';
  if (!needsAwsIdentity(context) && !('aws:autoscaling:groupName' in tags)) {
    return notChecked(`${detail}; its installer may work over SSH.`);
  }
  const proves = needsAwsIdentity(context) && (await optional(lookups.image(imageId)))?.public === true;
  const { 'aws:ec2launchtemplate:id': template, 'aws:ec2launchtemplate:version': version = '' } = tags;
  const look =
    template && aws`ec2 describe-launch-template-versions --launch-template-id ${template} --versions ${version}`;
  const rest = proves ? ', so nothing tells it which cluster to join.' : '. Its image might start a join unaided.';
  const advice = `Launch it with user data that starts the join. See what it had: ${(version && look) || showUserData}`;
  return fail(NO_BOOTSTRAP, proves, detail + rest, advice);
}

export async function reviewUserData(context: LaunchContext): Promise<Review> {
  const { lookups, imageId, readUserData, showUserData, consumer: stated = {} } = context;
  if (isAutoMode(context)) {
    const advice = 'Read what it says of the launch: `kubectl describe nodeclaims`';
    return without(notChecked('EKS Auto Mode writes the user data itself.', advice));
  }
  const { mergedBy = 'none' } = stated;
  const data = await readUserData();
  if (data.format === 'none' && mergedBy === 'none') return without(await judgeEmpty(context));
  const image = await (stated.os ? optional(lookups.image(imageId)) : lookups.image(imageId));
  const named = image ? systemOf(image) : undefined;
  if (mergedBy === 'karpenter' && named && stated.os !== named) {
    const detail = `Karpenter writes user data for ${stated.os}, which ${image?.name} does not read.`;
    return without(fail(INVALID, image?.public === true, detail, "Set the NodeClass's amiFamily to that of its AMI."));
  }
  const known = stated.os ?? named;
  const os = known ?? data.intendedFor;
  const why = image ? `what ${image.name} expects is unknown` : 'its image is not known, or is no longer shared';
  const unsure = notChecked(`The user data is ${FORMAT_NAMES[data.format]}; ${why}.`);
  if (os === undefined) return without(unsure);

  // An image of another name is taken to read what it is given, so that a broken document still shows.
  const release = stated.release ?? (Number(/-(\d{3,4})\.\d+\.\d+/.exec(image?.name ?? '')?.[1]) || undefined);
  const consumer = { ...stated, os, release, mergedBy: known || mergedBy !== 'none' ? mergedBy : undefined };
  const { verdict, findings } = judgeUserData(data, consumer, image?.name ?? os);
  if (verdict.status !== 'fail') return { verdict: known ? verdict : unsure, findings };
  // A private image may have been changed, and on a general-purpose one an installer may work over SSH.
  const isCertain = image?.public === true && named !== undefined && (named !== 'ubuntu' || needsAwsIdentity(context));
  const proves = verdict.proves && isCertain;
  return {
    verdict: { ...verdict, proves, advice: `${verdict.advice} Read it, secrets and all: ${showUserData}` },
    findings,
  };
}

export const userData: Check = {
  id: 'user-data',
  title: 'User data against the operating system',
  byHand: ({ showUserData }) => showUserData,
  judge: async (context) => (await reviewUserData(context)).verdict,
};
