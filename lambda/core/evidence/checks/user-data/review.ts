// The one set of rules for user data, whether it is a failed machine's, a template's or a file.
import { GIVE_TOML, reviewBottlerocket } from './bottlerocket.js';
import { stops, type Consumer, type Finding, type OperatingSystem } from './findings.js';
import { reviewFlatcar } from './flatcar.js';
import { reviewLinux } from './linux.js';
import { reviewTalos } from './talos.js';
import { bomFault, wrongFormat, type UserData } from './text.js';
import { reviewWindows } from './windows.js';

export const RULES: Record<OperatingSystem, (data: UserData, consumer: Consumer) => Finding[]> = {
  al2: reviewLinux,
  al2023: reviewLinux,
  ubuntu: reviewLinux,
  flatcar: reviewFlatcar,
  windows: reviewWindows,
  bottlerocket(data, consumer) {
    if (data.bom?.startsWith('utf-16')) return [bomFault(data)];
    // To TOML, #! and #cloud-config are comments.
    const findings = reviewBottlerocket(data.whole, consumer);
    const isForeign = !['toml', 'other'].includes(data.format) && findings.some(({ weight }) => weight === 'stops');
    return isForeign ? [wrongFormat(data, 'Bottlerocket reads only TOML', GIVE_TOML)] : findings;
  },
  talos: (data) =>
    ['other', 'json'].includes(data.format)
      ? reviewTalos(data.whole)
      : [wrongFormat(data, 'Talos reads only a machine configuration', 'Make one: `talosctl gen config NAME URL`')],
};

/** The system that it was written for, where only one would take it. */
export function intendedSystem({ format, whole: { text } }: UserData): OperatingSystem | undefined {
  if (format === 'node-config' || (format === 'mime' && text.includes('application/node.eks.aws'))) return 'al2023';
  if (format === 'mime' || format === 'cloud-config') return 'ubuntu';
  if (format === 'json' && text.includes('"ignition"')) return 'flatcar';
  return format === 'toml' ? 'bottlerocket' : format === 'windows' ? 'windows' : undefined;
}

/** Python and Rust refuse all of a text for one such byte, and so does libyaml. */
export function notUtf8({ whole }: UserData, { os }: Consumer): Finding[] {
  if (os === 'windows' || os === 'flatcar') return [];
  const line = whole.text.split('\n').findIndex((text) => text.includes('\ufffd')) + 1;
  return [stops(whole, line, 'a character here is not UTF-8', 'Save it as UTF-8')];
}
