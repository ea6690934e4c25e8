import { hint, proof, sign, type CauseDefinition } from '../definition.js';

export const etcdUnhealthy: CauseDefinition = {
  id: 'etcd-unhealthy',
  stage: 'connect',
  title: 'etcd is unhealthy',
  meaning: 'etcd has no quorum, or this member cannot join it.',
  replace: 'no',
  summaries: ['etcd has no quorum, or this member cannot join: {detail}'],
  steps: [
    {
      when: /cluster ID mis/i,
      say: 'The members have formed different clusters. Take a snapshot, then clear the data of the stray member only, and add it to the cluster that holds your data.',
    },
    { when: /database space exceeded/i, say: 'Compact and defragment the database, then `etcdctl alarm disarm`' },
    {
      installer: ['kops'],
      say: 'Read etcd-manager’s log, and check that its volume is attached: `tail -n 100 /var/log/etcd.log`',
    },
    { installer: ['k0s'], say: 'List the members: `k0s etcd member-list`' },
    { os: ['talos'], say: 'List the members: `talosctl -n {node} etcd members`' },
    {
      not: ['k0s', 'talos'],
      say: 'From a working member: `etcdctl member list -w table; etcdctl endpoint health --cluster`',
    },
    {
      otherwise: true,
      say: 'Join one member at a time, with the peer port (2380) open between them. Take a snapshot, then remove members whose machines are gone.',
    },
  ],
  signatures: [
    ...proof(
      [
        /cluster ID mis|failed to publish local member to cluster|publish error: etcdserver|not enough started members/,
        'request cluster ID mismatch (got 77aa want 88bb)',
        '"msg":"failed to publish local member to cluster through raft"',
        'publish error: etcdserver: request timed out',
        'etcdserver: not enough started members, rejecting member add',
      ],
      [
        /etcd cluster is not healthy|etcdserver: (?:unhealthy cluster|no leader|too many learner|re-configuration failed|Peer URLs already exists)/,
        'error execution phase check-etcd: etcd cluster is not healthy',
        'etcdserver: Peer URLs already exists',
      ],
      [
        /has already been bootstrapped|member count is unequal|member has been permanently removed|error validating peerURLs/,
        'member 8e9e05c5 has already been bootstrapped',
        'error validating peerURLs {ClusterID:77aa}: member count is unequal',
        'the member has been permanently removed from the cluster',
      ],
      [
        /database space exceeded|tocommit\(\d+\) is out of range|failed to find database snapshot|wal: crc mismatch/,
        'etcdserver: mvcc: database space exceeded',
        'tocommit(2048) is out of range [lastIndex(0)]. Was the raft log corrupted, truncated, or lost?',
        "failed to find database snapshot file (snap: snapshot file doesn't exist)",
        'wal: crc mismatch',
      ],
      [
        /this server is (?:a )?not a member of the etcd cluster|\[ERROR ExternalEtcd/,
        'this server is a not a member of the etcd cluster. Found [a=https://10.0.0.5:2380]',
        '[ERROR ExternalEtcdVersion]: this version of etcd is not supported',
      ],
    ),
    ...sign(
      { wrapper: true },
      [
        /error execution phase (?:check-etcd|control-plane-join\/etcd|etcd-join)|error creating local etcd static pod|timeout waiting for etcd cluster/,
        'error execution phase control-plane-join/etcd: error creating local etcd static pod manifest file: timeout waiting for etcd cluster to be available',
      ],
      [
        /trying to join etcd cluster|failed to sync etcd config|etcd cluster join failed|failed to build initial etcd cluster/,
        'failed to sync etcd config: unexpected response status when trying to join etcd cluster',
        'starting kubernetes: etcd cluster join failed',
        'service[etcd](Failed): Failed to run pre stage: failed to build initial etcd cluster',
      ],
      [
        /etcdserver: request timed out|health check for peer \w+ could not connect|prober detected unhealthy status|failed to reach the peer/,
        'rpc error: code = Unavailable desc = etcdserver: request timed out',
        'rafthttp: health check for peer 8e9e05c5 could not connect',
        '"msg":"prober detected unhealthy status"',
        '"msg":"failed to reach the peer URL"',
      ],
      [
        /failed to commit proposal|Unable to create storage backend|error creating leases|\[-\]etcd failed/,
        'https://10.0.0.5:2379 is unhealthy: failed to commit proposal',
        'Unable to create storage backend: config (&{etcd3 /registry})',
        'Error creating leases: error creating storage factory',
        '[-]etcd failed: reason withheld',
      ],
      [
        /(?:insufficient|not enough) (?:peers|members).{0,40}quorum|etcd has \d+ members registered|unable to attach master volumes/,
        "Insufficient peers to form a quorum 2, won't proceed",
        'etcd has 0 members registered; must issue restore-backup command to proceed',
        'unable to attach master volumes: no volumes found',
      ],
      [
        /cannot fetch cluster info from peer|could not get cluster response from|can only promote a learner member/,
        'cannot fetch cluster info from peer urls: could not get cluster response from https://10.0.0.5:2380',
        'etcdserver: can only promote a learner member which is in sync with leader',
      ],
    ),
    ...hint({ lasts: 20 }, [
      /is starting a new election|Failed to test (?:data store|etcd) connection|etcd is waiting to join the cluster/,
      '8e9e05c5 is starting a new election at term 4',
      'level=info msg="Failed to test data store connection: context deadline exceeded"',
      '[talos] etcd is waiting to join the cluster, if this node is the first node in the cluster, please run `talosctl bootstrap`',
    ]),
    ...hint([
      /back-off \S+ restarting failed container=etcd/,
      'back-off 20s restarting failed container=etcd pod=etcd-cp-1_kube-system',
    ]),
    ...hint([/is starting a new election at term \d{3}/, '8e9e05c5 is starting a new election at term 412']),
    ...sign({ wrapper: true }, [
      /in the initial cluster configuration|timed out waiting for read index/,

      'couldn\'t find local name "cp-2" in the initial cluster configuration',
      '"msg":"timed out waiting for read index response (local node might have slow network)"',
    ]),
    ...hint([/lost leader \w+ at term/, 'raft.node: 8e9e05c5 lost leader 77aa at term 9']),
    ...hint([
      /error running etcd cluster reconciliation loop/,
      'unexpected error running etcd cluster reconciliation loop: no leader',
    ]),
    // etcd exits.
    ...sign(
      { wrapper: true },
      [
        /\bC \| (?:etcdmain|etcdserver)|"msg":"(?:discovery failed|failed to (?:start etcd|recover v3 backend|open (?:WAL|database)))/,
        'C | etcdmain: cannot access data directory',
        '{"level":"fatal","msg":"discovery failed"}',
      ],
      [
        /freepages: failed to get all reachable pages|start managed database: /,
        'panic: freepages: failed to get all reachable pages (page 3: multiple references)',
        'starting kubernetes: preparing server: start managed database: invalid member',
      ],
    ),
  ],
};
