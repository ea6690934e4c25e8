// A `kops toolbox dump`, or a folder of bundles, holds several machines' logs. They are diagnosed apart,
// or one machine's success would cancel another's failure.

const INSTANCE_FOLDER = /(?:^|\/)(?:eks_)?(i-[0-9a-f]{8,17})(?![0-9a-z])[^/]*\//;
/** The files that kops, the EKS log collector and logdog each write once for a machine. */
const LANDMARK = /\/(?:journal\.log|kops-configuration\.log|kubelet\/kubelet\.log|journalctl\.log)$/;

/** From all files' names, a function that gives each its machine: the empty name for none in particular. */
export function findMachines(names: Iterable<string>): (name: string) => string {
  const all = [...names];
  const homes = new Set(all.filter((name) => LANDMARK.test(name)).map((name) => name.replace(LANDMARK, '')));
  const machineOf = (name: string): string => {
    const instance = INSTANCE_FOLDER.exec(name)?.[1];
    if (instance) return instance;
    for (let end = name.indexOf('/'); end >= 0; end = name.indexOf('/', end + 1)) {
      if (homes.has(name.slice(0, end))) return name.slice(0, end);
    }
    return '';
  };
  const machines = new Set(all.map(machineOf).filter(Boolean));
  return machines.size > 1 ? machineOf : () => '';
}
