// The lines that show a machine to have been a Node. Any of them forbids its replacement.
// The collector searches long logs for these same patterns, so they must translate to awk's: no lookarounds.

export const REGISTERED = [
  /Successfully registered node|was previously registered|This node has joined the cluster|control-plane has initialized successfully/,
  /Updating Pod CIDR|Setting Pod CIDR|Observed pod startup duration|VerifyControllerAttachedVolume started for volume "kube-api-access/,
  /(?:Annotations and labels|labels and annotations|labels) have (?:already )?(?:been )?set (?:successfully )?on node/,
];

/** Weaker than REGISTERED: enough to forbid a replacement, not enough to cancel a failure. */
export const NODE_EXISTED = [
  /Error updating node status|Unable to update node status|Failed to (?:patch|update) (?:node )?status|Node became not ready/,
  /Initializing node \S+ with cloud provider|Successfully initialized node|RegisteredNode|Registered Node|DeletingNode|RemovingNode/,
  /deleting node since it is no longer|Successfully assigned \S+ to|Kubelet stopped posting|\bNodeNotReady\b|^CreationTimestamp: /,
  /SyncLoop ADD" source="api" pods=\[?"?\w|SyncLoop \(ADD, "api"\): "\w|^Ready (?:False|Unknown) /,
  /"caller":"ipamd\/|(?:pod|container)[= ]"?(?:kube-system\/)?aws-node|FailedCreatePodSandBox|failed to assign an IP address/,
];

export const READY = [
  /just became ready|Node became ready|event(?:=| message for node.{0,200})"NodeReady"|Recording NodeReady event|status is now: NodeReady/,
  /kubelet is posting ready status|machine is running and ready/,
  /Observed pod startup duration" pod="(?:kube-system\/(?:coredns|traefik|metrics-server)|default\/)/,
];
