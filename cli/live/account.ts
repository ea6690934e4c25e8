// All that the live commands may ask of the outside world. connect.ts provides it from the user's own credentials.
import type { CollectorDocument } from '../../lambda/adapters/aws/commands.js';
import type { LocalOptions } from '../../lambda/adapters/kubernetes/local.js';
import type { ClusterConfig, Installation } from '../../lambda/core/config/config.js';
import type { DoctorRequest } from '../../lambda/core/doctor/protocol.js';
import type { Cluster, Commands, EvidenceStore, ObserverPorts, Table } from '../../lambda/core/model/ports.js';

export interface AccountOptions {
  profile?: string;
  region?: string;
  stack?: string;
  /** By default `aws`. */
  provider?: string;
  /** Undefined leaves it to whether there is a collector document. */
  ssm?: boolean;
  /** The user as whom the collector runs over SSH. */
  ssh?: string;
  json?: boolean;
}

export interface StackOutputs {
  name: string;
  outputs: { OutputKey?: string; OutputValue?: string }[];
}

export interface Account extends Pick<ObserverPorts, 'clock' | 'compute' | 'scaling' | 'inspector'> {
  installation: Installation;
  /** The user's ARN. */
  caller: string;
  sleep(duration: number): Promise<void>;
  commands(document: CollectorDocument): Commands;
  /** As its configuration says, but signed in as the user. */
  cluster(cluster: ClusterConfig, reader?: string): Cluster;
  /** Throws InputError if the kubeconfig has no such cluster. */
  localCluster(options: LocalOptions): Cluster;
  /** All of the region's, or the one of this name if it exists. */
  stacks(name?: string): Promise<StackOutputs[]>;
  table(name: string): Table;
  evidence(bucket: string): EvidenceStore;
  /** Sent once, never retried. A function that crashes is a ServiceError too. */
  invoke(functionName: string, request: DoctorRequest): Promise<unknown>;
  eksClusterNames(): Promise<string[]>;
  subscriptions(topicArn: string): Promise<{ confirmed: number; pending: number }>;
}
