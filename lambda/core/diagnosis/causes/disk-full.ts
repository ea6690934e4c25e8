import { hint, proof, sign, type CauseDefinition } from '../definition.js';

const NOT_DISK_SPACE = /inotify|\/sys\/fs\/cgroup|watch(?:er|ing)?\b|keyring|session key|\bbpf\b/i;

export const diskFull: CauseDefinition = {
  id: 'disk-full',
  stage: 'boot',
  title: 'Disk full',
  meaning: 'A filesystem has no space left.',
  replace: 'no',
  outlives: 'registration',
  summaries: ['A filesystem is full: {detail}'],
  steps: [
    {
      os: ['linux'],
      say: 'Find the full filesystem, and what fills it: `df -h; df -i; du -xh -d 2 / | sort -h | tail`',
    },
    { os: ['windows'], say: 'Find the full volume: `Get-Volume`' },
    { os: ['bottlerocket'], say: 'Enlarge the data volume (/dev/xvdb), not the OS volume.' },
    { os: ['auto-mode'], say: 'Raise ephemeralStorage.size in the NodeClass.' },
    {
      not: ['bottlerocket', 'auto-mode'],
      say: 'Enlarge the volume for new machines, and check that its partition grows at boot.',
    },
  ],
  signatures: [
    ...proof(
      { except: NOT_DISK_SPACE },
      [/no space left(?: on d|\W*$)/, 'write /var/lib/containerd/tmp/layer: no space left on device'],
      [/disk quota exceeded/, 'write /var/lib/kubelet/config.yaml: disk quota exceeded'],
    ),
    ...proof(
      [
        /don't have enough free space in|not enough space on the disk|Insufficient space in download directory/,
        "E: You don't have enough free space in /var/cache/apt/archives/.",
        'Expand-Archive : There is not enough space on the disk.',
        'Insufficient space in download directory /var/cache/yum',
      ],
      [
        /needs \d+ ?\wB (?:more space )?on the \S+ filesystem|more space needed on the \S+ filesystem/,
        'installing package kubelet-1.30.0.x86_64 needs 52MB on the / filesystem',
        'At least 52MB more space needed on the / filesystem.',
      ],
    ),
    ...sign(
      [
        /^\/dev\/(?!loop|dm-|sr|root \S+M )\S+ .{0,50} 100% \/(?:var\S*|tmp|opt|local)?$/,
        '/dev/nvme0n1p1   20G   20G     0 100% /',
      ],
      [
        /NodeHasDiskPressure|Attempting to reclaim ephemeral-storage/,
        'Node worker-1 status is now: NodeHasDiskPressure',
        'Warning  EvictionThresholdMet  kubelet  Attempting to reclaim ephemeral-storage',
      ],
      [
        /KubeletHasDiskPressure|kubelet has disk pressure|node was low on resource: ephemeral-storage/,
        'DiskPressure   True   KubeletHasDiskPressure   kubelet has disk pressure',
        'The node was low on resource: ephemeral-storage.',
      ],
      [
        /failed to garbage collect required amount of images|must evict pod\(s\) to reclaim.{0,20}ephemeral-storage/,
        'failed to garbage collect required amount of images. Wanted to free 1048576 bytes, but freed 0 bytes',
        '"Eviction manager: must evict pod(s) to reclaim" resourceName="ephemeral-storage"',
      ],
    ),
    ...hint([
      /Disk usage on image filesystem is .{0,30}over the high threshold/,
      '"Disk usage on image filesystem is over the high threshold, trying to free bytes down to the low threshold" usage=96',
    ]),
    // What a short write looks like to a program that does not say why.
    ...hint([/Wrote only \d+ of \d+ bytes/, 'tar: kubelet: Wrote only 4096 of 10240 bytes']),
  ],
};
