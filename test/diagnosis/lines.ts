/** Log lines, each at a number of seconds after 10:00. */
export const at = (seconds, message) => {
  const time = new Date(Date.UTC(2025, 2, 1, 10, 0, seconds)).toISOString().slice(11, 19);
  return `Mar 01 ${time} host kubelet[900]: ${message}`;
};
export const log = (...lines) => `${lines.join('\n')}\n`;

export const ATTEMPT = '"Attempting to register node" node="worker-1"';
export const REGISTERED = '"Successfully registered node" node="worker-1"';
export const READY = '"Fast updating node status as it just became ready"';
export const NOT_FOUND = '"Error getting node" err="node \\"worker-1\\" not found"';
export const TIMEOUT = 'Get "https://10.0.0.5:6443/api/v1/nodes": dial tcp 10.0.0.5:6443: i/o timeout';
export const UNAUTHORIZED = '"Unable to register node with API server" err="Unauthorized" node="worker-1"';
export const NO_CNI = '"Container runtime network not ready" networkReady="reason:NetworkPluginNotReady"';
export const PANIC = '[    1.400000] Kernel panic - not syncing: VFS: Unable to mount root fs';
export const SCRIPT_FAILED = 'util.py[WARNING]: Failed running /var/lib/cloud/instance/scripts/part-001 [1]';
export const download = (status, url = 'https://files.example.com/cni.tgz') =>
  `nodeup: error response from "${url}": HTTP ${status}`;
