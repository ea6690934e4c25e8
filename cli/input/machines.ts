// Tells machines apart by the names of their files. They are diagnosed apart, or one's success would cancel another's failure.
import { groupBy } from 'es-toolkit';

/** An instance id, or the host name that EC2 makes of an address. */
export const EC2_NAME = /(?<![0-9a-z])(?:i-[0-9a-f]{8,17}|ip(?:-\d{1,3}){4})(?![0-9a-z])/;
/** The files that kops, the EKS log collector and logdog each write once for a machine. */
const LANDMARK = /\/(?:journal\.log|kops-configuration\.log|kubelet\/kubelet\.log|journalctl\.log)$/;
/** A machine has one of each, so two of one name are two machines'. */
const ONE_PER_MACHINE =
  /(?:\/var[/_]log)?\/((?:kubelet|journal|console|cloud-init-output|k[03]s|rke2|nodeadm)(?:\.log|\.txt)?|syslog|messages)$/;

/** From all files' names, a function that gives each its machine: the empty name for none in particular. */
export function findMachines(names: Iterable<string>): (name: string) => string {
  const all = [...names];
  const byLog = groupBy(
    all.filter((name) => ONE_PER_MACHINE.test(name)),
    (name) => ONE_PER_MACHINE.exec(name)?.[1] ?? '',
  );
  const twins = Object.values(byLog).flatMap((same) => (same.length > 1 ? same : []));
  const homes = new Set([
    ...all.filter((name) => LANDMARK.test(name)).map((name) => name.replace(LANDMARK, '')),
    ...twins.filter((name) => !LANDMARK.test(name)).map((name) => name.replace(ONE_PER_MACHINE, '')),
  ]);
  // One machine's id may stand on one file and its host name on another, so only one kind counts.
  const kind = all.some((name) => EC2_NAME.exec(name)?.[0].startsWith('i-')) ? 'i-' : 'ip-';
  const machineOf = (name: string): string => {
    const own = EC2_NAME.exec(name)?.[0];
    if (own?.startsWith(kind)) return own;
    for (let end = name.indexOf('/'); end >= 0; end = name.indexOf('/', end + 1)) {
      if (homes.has(name.slice(0, end))) return name.slice(0, end);
    }
    return '';
  };
  return new Set(all.map(machineOf).filter(Boolean)).size > 1 ? machineOf : () => '';
}
