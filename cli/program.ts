import { Command, CommanderError } from 'commander';
import { ClusterError, InputError, messageOf, ServiceError } from '../lambda/core/util/errors.js';
import { quoteForShell } from '../lambda/core/util/shell.js';
import { findPackage, shippedPath } from './package-root.js';
import { print, progress, warn } from './terminal.js';

type OptionSpec = [flags: string, description: string, kind?: 'repeatable'];

interface CommandSpec {
  /** The name and the arguments, such as `explain <id>`. */
  usage: string;
  summary: string;
  /** Every command also gets --json. */
  options?: OptionSpec[];
  requiredOptions?: OptionSpec[];
  examples: string[];
  /** `run` takes the arguments in order, then the options, and gives the exit code. */
  load(): Promise<{ run(...args: never[]): Promise<number> | number }>;
}

const ACCOUNT: OptionSpec[] = [
  ['--profile <name>', 'the AWS profile (default: as for the AWS CLI)'],
  ['--region <region>', 'the AWS region (default: as for the AWS CLI)'],
];
const INSTALLATION: OptionSpec[] = [['--stack <name>', "the installation's stack (default: the only one)"], ...ACCOUNT];
const INVESTIGATION: OptionSpec[] = [
  ['--provider <cloud>', 'aws, hetzner or openstack (default: aws)'],
  ['--ssh <user>', 'run the read-only collector through your ssh, as this user'],
  ['--ssm', 'with nothing deployed, run the read-only collector through SSM'],
  ['--no-ssm', "send no command, not even an installation's collector"],
  ['--config <file>', 'judge by this configuration, not the deployed one'],
  ['--kubeconfig <file>', 'read the cluster with this kubeconfig'],
  ['--context <name>', 'read the cluster with this kubectl context'],
  ...INSTALLATION,
];
const ONE_CLUSTER: OptionSpec = ['--cluster <name>', 'the cluster (default: the only one)'];
const ONLY_CLUSTER: OptionSpec = ['--cluster <name>', 'only this cluster'];
const GROUP: OptionSpec = ['--group <name>', 'only this group; * stands for anything'];
const TOPIC: OptionSpec[] = [
  ['--cause <id>', 'only alerts about this cause'],
  ['--incident <id>', "only alerts about this open incident's cause"],
];
const REPORT: OptionSpec = ['--html <file>', 'also write a report, with the proving lines marked'];
const LAUNCH_PAGE: OptionSpec = ['--html <file>', 'also write the report of the launches as a page with charts'];
const FORCE: OptionSpec = ['--force', 'replace the file if it exists'];

// Each command is loaded only when it runs, so that `diagnose` never waits for an SDK.
const COMMANDS: CommandSpec[] = [
  {
    usage: 'diagnose <paths...>',
    summary: 'Name the cause from log files, folders, bundles, or - for standard input',
    options: [
      ['--config <file>', 'use the rules and runbookBaseUrl of this configuration'],
      ['--machine <name>', 'of several machines in the logs, show this one instead of the worst'],
      REPORT,
    ],
    examples: [
      'joinwatch diagnose kubelet.log cloud-init-output.log',
      'joinwatch diagnose eks_i-0123456789abcdef0.tar.gz --html report.html',
      'aws ec2 get-console-output --instance-id i-0123456789abcdef0 --latest | joinwatch diagnose -',
    ],
    load: () => import('./commands/diagnose.js'),
  },
  {
    usage: 'replay <scenario>',
    summary: 'Run joinwatch on a simulated account, to see what your settings would do',
    options: [
      ['--config <file>', "use this configuration instead of the scenario's own"],
      ['--report', 'print what `joinwatch report` would, in place of the timeline'],
      LAUNCH_PAGE,
    ],
    examples: [
      `joinwatch replay ${quoteForShell(shippedPath('events/scenarios/geo-blocked.json'))}`,
      'joinwatch replay my-fleet.json --config joinwatch.yaml',
    ],
    load: () => import('./commands/replay.js'),
  },
  {
    usage: 'demo',
    summary: 'Replay a fleet in which some instances fail to join',
    examples: ['joinwatch demo'],
    load: () => import('./commands/demo.js'),
  },
  {
    usage: 'check <instance-id>',
    summary: 'Investigate one instance, Node or NodeClaim now, and say what joinwatch would do. Needs nothing deployed',
    options: [
      ['--cluster <name>', 'the cluster that it should join (default: by its tags)'],
      ['--wait', 'follow it until it is usable or has failed'],
      ['--timeout <duration>', 'with --wait, give up after this long (default: 1h)'],
      REPORT,
      ...INVESTIGATION,
    ],
    examples: [
      'joinwatch check i-0123456789abcdef0',
      'joinwatch check i-0123456789abcdef0 --wait',
      'joinwatch check i-0123456789abcdef0 --ssm --context prod --html report.html',
      'joinwatch check nodes-nova-k2x9fq --provider openstack --ssh core',
    ],
    load: () => import('./commands/check.js'),
  },
  {
    usage: 'preflight',
    summary: 'Say whether a machine would join, before any is launched. Needs nothing deployed',
    options: [
      ['--group <name>', 'check this Auto Scaling group'],
      ['--template <id[:version]>', 'check this launch template (default version, unless :3 or :latest)'],
      ['--node-pool <name>', 'check this NodePool of Karpenter or Auto Mode'],
      ['--user-data <file>', 'check only this file, or - for standard input, with no account'],
      ['--os <name>', 'who reads the user data: al2, al2023, bottlerocket, flatcar, ubuntu, talos or windows'],
      ['--merged-by <who>', "who adds the cluster's settings to the user data: karpenter, eks or none"],
      ['--cluster <name>', 'the cluster that it should join (default: by its tags, or the only one)'],
      ...INVESTIGATION.filter(([flags]) => !/ssm|ssh|provider/.test(flags)),
    ],
    examples: [
      'joinwatch preflight --group workers',
      'joinwatch preflight --template lt-0123456789abcdef0:7 --cluster prod',
      'joinwatch preflight --user-data user-data.txt --os al2023',
    ],
    load: () => import('./commands/preflight.js'),
  },
  {
    usage: 'scan',
    summary: 'List every instance that is not a usable Node, and every Node without an instance, with causes',
    requiredOptions: [['--cluster <name>', "the name in the instances' cluster tag"]],
    options: INVESTIGATION,
    examples: [
      'joinwatch scan --cluster prod',
      'joinwatch scan --cluster prod.example.com --ssm --context prod',
      'joinwatch scan --provider hetzner --cluster prod.k8s.local --ssh root',
    ],
    load: () => import('./commands/scan.js'),
  },
  {
    usage: 'incidents [show] [id]',
    summary: 'List open and recent incidents, or show one with the decisions about its instances',
    options: [ONLY_CLUSTER, ['--all', 'also list those resolved over a day ago'], REPORT, ...INSTALLATION],
    examples: ['joinwatch incidents', 'joinwatch incidents show 20260105-3fa9c1d27b --html report.html'],
    load: () => import('./commands/incidents.js'),
  },
  {
    usage: 'evidence <instance-id>',
    summary: 'Fetch what was saved of an instance, even after it is gone',
    options: [['--output <file>', 'save the bundle here'], FORCE, REPORT, ONLY_CLUSTER, ...INSTALLATION],
    examples: [
      'joinwatch evidence i-0123456789abcdef0 --output evidence.json',
      'joinwatch evidence i-0123456789abcdef0 | joinwatch diagnose -',
    ],
    load: () => import('./commands/evidence.js'),
  },
  {
    usage: 'report',
    summary: "Sum up a period's launches: failures, causes, wasted hours, and the time to join by group and image",
    options: [
      ['--since <when>', 'a duration such as 30d, or a date; from the start of that UTC day (default: 7d)'],
      ONLY_CLUSTER,
      LAUNCH_PAGE,
      ['--stack <name>', 'only this installation (default: all)'],
      ['--profile <name>', 'an AWS profile; may be repeated (default: as for the AWS CLI)', 'repeatable'],
      ['--region <region>', 'an AWS region; may be repeated (default: as for the AWS CLI)', 'repeatable'],
    ],
    examples: [
      'joinwatch report --since 7d --html week.html',
      'joinwatch report --profile prod --profile staging --region eu-west-1 --region us-east-1',
    ],
    load: () => import('./commands/report.js'),
  },
  {
    usage: 'mute',
    summary: "Hold back a cluster's alerts for a while",
    requiredOptions: [['--for <duration>', 'how long, such as 30m or 2h']],
    options: [ONE_CLUSTER, ...TOPIC, GROUP, ['--reason <text>', 'why, for whoever looks next'], ...INSTALLATION],
    examples: ['joinwatch mute --cluster prod --for 2h', 'joinwatch mute --incident 20260105-3fa9c1d27b --for 8h'],
    load: () => import('./commands/mute.js'),
  },
  {
    usage: 'unmute',
    summary: "End a cluster's mutes early",
    options: [ONE_CLUSTER, ...TOPIC, GROUP, ...INSTALLATION],
    examples: ['joinwatch unmute --cluster prod', 'joinwatch unmute --cluster prod --cause disk-full'],
    load: () => import('./commands/unmute.js'),
  },
  {
    usage: 'pause',
    summary: 'Stop replacing instances in a cluster. Alerts go on',
    requiredOptions: [['--reason <text>', 'why; alerts repeat it']],
    options: [
      ONE_CLUSTER,
      ['--for <duration>', 'end it after this long (default: at `joinwatch resume`)'],
      ...INSTALLATION,
    ],
    examples: ['joinwatch pause --cluster prod --reason "control plane upgrade" --for 2h'],
    load: () => import('./commands/pause.js'),
  },
  {
    usage: 'resume',
    summary: 'End a pause, and lift the replacements-failing brake',
    options: [ONE_CLUSTER, ...INSTALLATION],
    examples: ['joinwatch resume --cluster prod'],
    load: () => import('./commands/resume.js'),
  },
  {
    usage: 'init',
    summary: 'Write a commented configuration for the clusters of this account and region',
    options: [['--output <file>', 'where, or - for standard output (default: joinwatch.yaml)'], FORCE, ...ACCOUNT],
    examples: ['joinwatch init', 'joinwatch init --profile staging --output staging.yaml'],
    load: () => import('./commands/init.js'),
  },
  {
    usage: 'template',
    summary: 'Write a CloudFormation template, its zips and a Terraform module, to deploy without the CDK',
    requiredOptions: [
      ['--config <file>', 'the configuration to deploy'],
      ['--out <folder>', 'where to write them'],
    ],
    options: [['--stack <name>', 'the name that the stack will have (default: JoinWatch)']],
    examples: ['joinwatch template --config joinwatch.yaml --out joinwatch-stack'],
    load: () => import('./commands/template.js'),
  },
  {
    usage: 'doctor',
    summary: 'Test an installation through its own functions, with their roles and network',
    options: [['--send-test', 'also send a marked alert to every destination'], ONLY_CLUSTER, ...INSTALLATION],
    examples: ['joinwatch doctor', 'joinwatch doctor --stack JoinWatch --send-test'],
    load: () => import('./commands/doctor.js'),
  },
  {
    usage: 'explain <id>',
    summary: "Print a cause's runbook",
    examples: ['joinwatch explain artifact-geo-blocked'],
    load: () => import('./commands/explain.js'),
  },
  {
    usage: 'causes',
    summary: 'List the causes that joinwatch can name',
    examples: ['joinwatch causes | grep -i dns'],
    load: () => import('./commands/causes.js'),
  },
  {
    usage: 'collector',
    summary: "Print the read-only script that gathers a machine's evidence",
    examples: ['joinwatch collector | ssh HOST sudo sh | joinwatch diagnose -'],
    load: () => import('./commands/collector.js'),
  },
  {
    usage: 'rbac',
    summary: 'Print the least Kubernetes roles and bindings that joinwatch needs',
    options: [
      ['--group <name>', 'bind them to this group (default: joinwatch)'],
      ['--user <name>', 'bind them to this user'],
      ['--service-account <namespace/name>', 'bind them to this service account'],
      ['--mode <mode>', "the cluster's mode; only replace allows deleting NodeClaims (default: notify)"],
      ['--system-pods-only', 'allow listing pods only in kube-system, not in every namespace'],
      ['--network-namespace <name>', 'with that, also in kube-flannel or calico-system'],
    ],
    examples: ['joinwatch rbac | kubectl apply -f -', 'joinwatch rbac --service-account kube-system/joinwatch'],
    load: () => import('./commands/rbac.js'),
  },
];

const COULD_NOT_RUN = 2;
const EXIT_CODES = `
Exit codes:
  0  ran, and found no fault
  1  found a fault
  2  bad input, or could not run`;

/** Runs one command line, given without the program's name, and returns its exit code. Never rejects. */
export async function runProgram(args: string[]): Promise<number> {
  let exitCode = 0;
  try {
    await createProgram((code) => (exitCode = code)).parseAsync(args, { from: 'user' });
    return exitCode;
  } catch (error) {
    // Commander has printed its own message, or the help that was asked for.
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : COULD_NOT_RUN;
    warn(describeFailure(error));
    return COULD_NOT_RUN;
  }
}

function createProgram(setExitCode: (code: number) => void): Command {
  const program = new Command('joinwatch')
    .description('Finds EC2 instances that never become Kubernetes Nodes, and says why.')
    .version(findPackage().version)
    .exitOverride()
    .configureOutput({
      writeOut: print,
      writeErr: progress,
      outputError: (message, write) => write(message.replace(/^error:/, 'joinwatch:')),
    })
    .addHelpText('after', EXIT_CODES);

  for (const spec of COMMANDS) {
    const command = program.command(spec.usage).description(spec.summary);
    for (const [flags, description] of spec.requiredOptions ?? []) command.requiredOption(flags, description);
    for (const [flags, description, kind] of spec.options ?? []) {
      if (kind) command.option(flags, description, (value, earlier?: string[]) => [...(earlier ?? []), value]);
      else command.option(flags, description);
    }
    command
      .option('--json', 'print the result as JSON')
      .showHelpAfterError(`Run "joinwatch ${command.name()} --help" for an example.`)
      .addHelpText('after', ['\nExamples:', ...spec.examples].join('\n  '))
      .action(async () => {
        const implementation = await spec.load();
        const args: unknown[] = command.processedArgs;
        setExitCode(await implementation.run(...([...args, command.opts()] as never[])));
      });
  }
  return program;
}

function describeFailure(error: unknown): string {
  if (process.env.JOINWATCH_DEBUG && error instanceof Error && error.stack) return error.stack;
  if (error instanceof InputError) return error.message;
  const line = messageOf(error).replace(/\s+/g, ' ');
  if (error instanceof ServiceError || error instanceof ClusterError) return line;
  return `unexpected error: ${line} (JOINWATCH_DEBUG=1 shows where)`;
}
