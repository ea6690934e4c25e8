// The package's `joinwatch/cdk` entry.
export { JoinWatch } from './join-watch.js';
export type { WatchedCluster } from './join-watch.js';
export type * from './destination-props.js';
export type * from './props.js';
