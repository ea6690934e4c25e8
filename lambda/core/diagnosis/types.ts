// Plain types only: `joinwatch diagnose` and the library entry load this without zod.

export const STAGES = ['launch', 'boot', 'bootstrap', 'download', 'kubelet', 'connect', 'register', 'ready'] as const;
export type Stage = (typeof STAGES)[number];

export type Confidence = 'high' | 'medium' | 'low';

/** Whether a fresh instance can help: `address` needs another public address, `sibling` a healthy twin. */
export type Replaceability = 'no' | 'yes' | 'sibling' | 'address' | 'address-and-sibling';

export type Failure = 'never-registered' | 'not-ready' | 'not-usable' | 'vanished';

/** One log, under the name that citations use. */
export interface LogSource {
  name: string;
  text: string;
}

/** One look at the instance from outside. */
export interface CheckResult {
  id: string;
  title: string;
  status: 'pass' | 'fail' | 'not-checked';
  /** What was found, with the names of the things at fault; for `not-checked`, why not. */
  detail: string;
  /** On a failure: the cause that it points at. */
  cause?: string;
  /** On a failure: true if no instance can join like this, false if it only might be the reason. */
  proves?: boolean;
  /** On a failure, how to fix it; on `not-checked`, how to get the answer. */
  advice?: string;
}

/** How the instance differs from the last of its group that joined. */
export interface Difference {
  field: string;
  before: string;
  after: string;
}

/** What is known besides the logs. */
export interface Facts {
  failure?: Failure;
  controlPlane?: boolean;
  checks?: CheckResult[];
  changes?: Difference[];
  /** Filled into the next steps. */
  known?: {
    instanceId?: string;
    cluster?: string;
    region?: string;
    group?: string;
    nodeName?: string;
    installer?: string;
    /** The kOps instance group. */
    instanceGroup?: string;
    nodeClaim?: string;
    nodeClass?: string;
    /** The AMI of the group's last instance that joined, if this one has another. */
    lastImage?: string;
    /** Cluster API's Machine, as NAMESPACE/NAME. */
    machine?: string;
    /** These three choose the next steps, and take the names in setup.ts. */
    os?: string;
    owner?: string;
    cloud?: string;
  };
}

/** A cause of the user's own, from `rules:` in the configuration. */
export interface UserRule {
  id: string;
  /** RE2 syntax, tested against each line. */
  pattern: string;
  summary: string;
  runbook?: string;
}

export interface DiagnoseOptions {
  rules?: readonly UserRule[];
  /** With it, `runbook` is `<base>/<cause>.md`; without, the `joinwatch explain` command. */
  runbookBaseUrl?: string;
}

export interface Citation {
  source: string;
  /** Counts from 1. */
  line: number;
  text: string;
  /** How many lines like it there were, if more than one. */
  repeats?: number;
}

export interface StageResult {
  stage: Stage;
  status: 'passed' | 'failed' | 'not-seen';
  /** The line that shows it, if one does. */
  evidence?: Citation;
}

/** All text in a diagnosis is redacted. */
export interface Diagnosis {
  cause: string;
  confidence: Confidence;
  summary: string;
  /** At most five lines. For `unknown`, the most suspicious ones. */
  evidence: Citation[];
  alternatives: { cause: string; confidence: Confidence; summary: string }[];
  nextSteps: string[];
  runbook: string;
  stages: StageResult[];
  /** The installer that the logs come from, if they show it. */
  installer: string | null;
  /** The machine will certainly never join, so there is no point in waiting. */
  fatal: boolean;
  /** Some line shows that the machine registered as a Node, whatever happened later. */
  registered: boolean;
  /** The logs are those of a control-plane or etcd machine. */
  controlPlane: boolean;
  /** Node names that the logs show the machine using or trying. */
  nodeNames: string[];
}
