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
  steps: {
    bottlerocket: ['Enlarge the data volume (/dev/xvdb), not the OS volume, in the launch template.'],
    any: [
      'Find the full filesystem: `df -h; df -i`',
      'Enlarge the volume in the launch template, and check that the partition grows at boot: `lsblk`',
    ],
  },
  signatures: [
    ...proof({ except: NOT_DISK_SPACE }, /no space left(?: on d|\W*$)/, /disk quota exceeded/),
    ...proof(
      /don't have enough free space in|not enough space on the disk|Insufficient space in download directory/,
      /needs \d+ ?\wB (?:more space )?on the \S+ filesystem|more space needed on the \S+ filesystem/,
    ),
    ...sign(
      /^\/dev\/(?!loop|dm-|sr|root \S+M )\S+ .{0,50} 100% \/(?:var\S*|tmp|opt|local)?$/,
      /NodeHasDiskPressure|Attempting to reclaim ephemeral-storage/,
      /KubeletHasDiskPressure|kubelet has disk pressure|node was low on resource: ephemeral-storage/,
      /failed to garbage collect required amount of images|must evict pod\(s\) to reclaim.{0,20}ephemeral-storage/,
    ),
    ...hint(/Disk usage on image filesystem is .{0,30}over the high threshold/),
    // What a short write looks like to a program that does not say why.
    ...hint(/Wrote only \d+ of \d+ bytes|curl: \(23\) Fail/),
  ],
};
