// The marks that come from the cluster: what kubectl shows of a Node or a NodeClaim, Karpenter's log, and DaemonSets'.

export const CLUSTER_MARKS = {
  'launch-joined': {
    patterns: [/(?:registered|initialized) (?:nodeclaim|machine)\b/],
    examples: ['"message":"registered nodeclaim"'],
    cancels: ['launch-capacity', 'launch-rejected'],
  },
  /** Karpenter tries other offerings as soon as one has no capacity. */
  'claim-launched': {
    patterns: [/\blaunched (?:nodeclaim|machine)\b/],
    examples: ['"message":"launched nodeclaim"'],
    cancels: ['launch-capacity'],
  },
  'condition-mended': {
    patterns: [/transitioned, Type: (?:Launched|NodeClassReady|Ready), Status: \w+ -> True/],
    examples: ['Status condition transitioned, Type: NodeClassReady, Status: False -> True'],
    cancels: ['launch-capacity', 'launch-rejected'],
  },
  /** A condition that is true has its type for a reason. */
  'claim-initialized': {
    patterns: [/\binitialized nodeclaim\b|^"?reason"?: "?Initialized"?,?$/],
    examples: ['Reason: Initialized'],
    passes: 'ready',
  },
  'claim-unregistered': {
    patterns: [
      /Node not registered with cluster|terminating due to (?:registration ttl|timeout.{0,600}registration)|^"?reason"?: "?RegistrationFailed/,
    ],
    examples: ['Message: Node not registered with cluster'],
  },
  'claim-not-ready': { patterns: [/Node status is NotReady/], examples: ['Message: Node status is NotReady'] },
  taints: { patterns: [/^"?taints"?:/], examples: ['Taints: <none>'], heading: true },
  /** Taints that are only planned, or tolerated. */
  'other-taints': {
    patterns: [/^"?(?:startup ?taints|registerWithTaints|tolerations)"?:/],
    examples: ['startupTaints:'],
    heading: true,
  },
  /** A Node's present state, where a log's "became ready" is history. */
  'shown-ready': { patterns: [/kubelet is posting ready status/], examples: ['kubelet is posting ready status'] },
  'taint-removed': {
    patterns: [/Removed taint\(s\) from local node|No taints to remove on node/],
    examples: ['"Removed taint(s) from local node" node="a"'],
    cancels: ['startup-taint-stuck'],
  },
  /** A new Node has no spare address for its first pods. */
  'pod-started': {
    patterns: [/Observed pod startup duration" pod="(?!kube-system\/)/],
    examples: ['"Observed pod startup duration" pod="shop/web-1"'],
    doubts: ['ip-exhausted'],
  },
  'accelerator-wanted': {
    patterns: [
      /Insufficient nvidia\.com\/|^"?nvidia\.com\/gpu(?:\.present"?[=:] ?"?true|"?: "?\d)/,
      /Insufficient aws\.amazon\.com\/neuron|NVRM: loading NVIDIA UNIX/,
    ],
    examples: [
      '0/3 nodes are available: 3 Insufficient nvidia.com/gpu.',
      'NVRM: loading NVIDIA UNIX x86_64 Kernel Module',
    ],
  },
  'accelerator-advertised': {
    patterns: [
      /(?:Registered device plugin for|registration request from device plugin with resource).{0,20}(?:nvidia|amd|habana|neuron|aws\.amazon|vpc\.amazonaws)/,
    ],
    examples: ["Registered device plugin for 'nvidia.com/gpu' with Kubelet"],
    cancels: ['accelerator-not-ready'],
  },
} as const;
