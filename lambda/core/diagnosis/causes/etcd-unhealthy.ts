import { hint, proof, sign, type CauseDefinition } from '../definition.js';

export const etcdUnhealthy: CauseDefinition = {
  id: 'etcd-unhealthy',
  stage: 'connect',
  title: 'etcd is unhealthy',
  meaning: 'etcd has no quorum, or this member cannot join it.',
  replace: 'no',
  summaries: ['etcd has no quorum, or this member cannot join: {detail}'],
  steps: {
    kops: ['Read etcd-manager’s log, and check that its volume is attached: `tail -n 100 /var/log/etcd.log`'],
    k0s: ['List the members: `k0s etcd member-list`'],
    talos: ['List the members: `talosctl -n {node} etcd members`'],
    any: [
      'From a working member: `etcdctl member list -w table; etcdctl endpoint health --cluster`',
      'Take a snapshot, remove members whose machines are gone, open ports 2379 and 2380 between members, and join one at a time.',
    ],
  },
  signatures: [
    ...proof(
      /cluster ID mis|failed to publish local member to cluster|publish error: etcdserver|not enough started members/,
      /etcd cluster is not healthy|etcdserver: (?:unhealthy cluster|no leader|too many learner|re-configuration failed|Peer URLs already exists)/,
      /has already been bootstrapped|member count is unequal|member has been permanently removed|error validating peerURLs/,
      /database space exceeded|tocommit\(\d+\) is out of range|failed to find database snapshot|wal: crc mismatch/,
      /this server is (?:a )?not a member of the etcd cluster|\[ERROR ExternalEtcd/,
    ),
    ...sign(
      { wrapper: true },
      /error execution phase (?:check-etcd|control-plane-join\/etcd|etcd-join)|error creating local etcd static pod|timeout waiting for etcd cluster/,
      /trying to join etcd cluster|failed to sync etcd config|etcd cluster join failed|failed to build initial etcd cluster/,
      /etcdserver: request timed out|health check for peer \w+ could not connect|prober detected unhealthy status|failed to reach the peer/,
      /failed to commit proposal|Unable to create storage backend|error creating leases|\[-\]etcd failed/,
      /(?:insufficient|not enough) (?:peers|members).{0,40}quorum|etcd has \d+ members registered|unable to attach master volumes/,
      /cannot fetch cluster info from peer|could not get cluster response from|can only promote a learner member/,
    ),
    ...hint(
      { lasts: 20 },
      /is starting a new election|Failed to test (?:data store|etcd) connection|etcd is waiting to join the cluster/,
    ),
    ...hint(/back-off \S+ restarting failed container=etcd/),
    ...hint(/is starting a new election at term \d{3}/),
    ...sign(
      { wrapper: true },
      /ETCD join failed|in the initial cluster configuration|timed out waiting for read index/,
    ),
    ...hint(/lost leader \w+ at term/),
    ...hint(/error running etcd cluster reconciliation loop/),
    // etcd exits.
    ...sign(
      { wrapper: true },
      /\bC \| (?:etcdmain|etcdserver)|"msg":"(?:discovery failed|failed to (?:start etcd|recover v3 backend|open (?:WAL|database)))/,
      /freepages: failed to get all reachable pages|start managed database: /,
    ),
  ],
};
