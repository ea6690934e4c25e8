// What holds for a cluster: its pause, its brakes and its mutes.
import { describeMute } from '../../lambda/core/model/topics.js';
import type { ClusterStatus } from '../live/controls.js';
import { print, printJson, style } from '../terminal.js';
import { clockTime, prose, roughly } from './layout.js';

export function holdsOn({ pause, mutes, brakedGroups }: ClusterStatus, now: number): string[] {
  const terms = ({ by, reason, until }: { by: string; reason: string; until: string | null }) => {
    const end = until === null ? 'someone resumes' : `${clockTime(until)} (${roughly(Date.parse(until) - now)} left)`;
    return `until ${end}, by ${by}${reason && `: ${reason}`}`;
  };
  return [
    ...(pause ? [`paused ${terms(pause)}`] : []),
    ...brakedGroups.map((group) => `${group} is not replaced until a successor joins or someone resumes`),
    ...mutes.map((mute) => `${describeMute(mute)} muted ${terms(mute)}`),
  ];
}

/** What was done, then all that holds now. */
export function printChange(news: string, status: ClusterStatus, now: number, { json }: { json?: boolean }): void {
  if (json) return printJson(status);
  const idle = status.mode === 'replace' ? [] : [`${status.mode} mode, in which nothing is replaced`];
  const holds = [...holdsOn(status, now), ...idle].map((text) => `  ${style.dim('·')} ${prose(text, 4)}`);
  print([prose(news), ...holds].join('\n'));
}
