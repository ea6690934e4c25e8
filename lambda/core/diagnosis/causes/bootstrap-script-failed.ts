import { BOOTSTRAP_LOG, USER_DATA } from '../common.js';
import { hint, proof, sign, type CauseDefinition } from '../definition.js';

/** The operating system's own scripts, which grumble on healthy machines. */
const SYSTEM_SCRIPTS =
  /\.bashrc|^-bash|dhclient|ec2net|\/etc\/(?:profile|sysconfig|rc\.d|init\.d|network|dhcp|cron)\S*: line/i;

export const bootstrapScriptFailed: CauseDefinition = {
  id: 'bootstrap-script-failed',
  stage: 'bootstrap',
  title: 'A bootstrap script failed',
  meaning: 'A script ran and failed for a reason of its own.',
  replace: 'no',
  summaries: ['A bootstrap script failed: {detail}'],
  steps: {
    any: [
      BOOTSTRAP_LOG,
      USER_DATA,
      'Run the failing command by hand on the instance, and fix it in the launch template.',
    ],
  },
  signatures: [
    ...proof(
      { wrapper: true, except: SYSTEM_SCRIPTS },
      /: unbound variable|syntax error near unexpected token|unexpected EOF while looking for matching/,
      /syntax error: (?:unexpected|operand expected|invalid arithmetic|".{1,12}" unexpected|unterminated)|bad interpreter|: bad substitution/,
      /Exec format error\. Missing #! in script|\$'.{0,40}r': command not found/,
    ),
    ...sign(
      { wrapper: true, except: SYSTEM_SCRIPTS },
      /line \d+: .{0,160}(?:command not found|No such file or directory|Permission denied|parameter null or not set|not a valid identifier)/,
      /(?:runcmd|part-\d+|user-data\S*|\.sh|\/bin\/sh): \d+: .{0,100}(?:not found|Illegal option|Bad substitution)/,
      /usage: \S*bootstrap\.sh|line \d+: .{0,120}(?:syntax error in expression|integer expression expected)/,
      /Boothooks script .{0,120}execution error|Bootstrap command .{0,60}failed|Failed to start .{0,50}bootstrap container/,
      /No entry for (?:type )?\S+ in \/etc\/eks\/eni-max-pods.txt$|Unknown parameter passed|CLUSTER_NAME is not defined/,
      /An error occurred \((?:ResourceNotFound|Invalid(?!InstanceID)|Validation|ParameterNotFound)\w*|aws: error: (?:argument|the following)|base64: invalid input/,
    ),
    ...hint(
      { wrapper: true },
      /Exited with error on line \d+|Failed running \/var\/lib\/cloud|Failed to run module (?:scripts.\w+|bootcmd)/,
      /Running module (?:scripts.\w+|bootcmd) .{0,200}failed|Runparts: \d+ failures/,
      /Failed to start .{0,30}(?:Execute cloud user\/final scripts|Cloud-init: Final Stage|EKS Nodeadm Run|Run kops bootstrap)/,
      /Setting generator .{0,60}failed with exit code|got error running nodeup|nodeadm.{0,80}Command failed/,
      /Error occurred in Start-EKSBootstrap|Script execution finished with exit code [1-9]/,
    ),
    ...sign(
      { wrapper: true },
      /Cidr must be provided when ip-family|Invalid (?:IpFamily|--ip-family)|containerd is the only supported container runtime/,
    ),
    ...hint(
      { wrapper: true },
      /cloud-final\.service: (?:Main process exited|Failed with result)|error running task "|\[eks-bootstrap\] ERROR/,
    ),
    ...hint(
      { wrapper: true, except: SYSTEM_SCRIPTS },
      /The errors from user scripts: ?\S|FullyQualifiedErrorId|ModuleNotFoundError|^jq: error|sed: (?:-e expression|can't read)/,
    ),
    ...hint({ wrapper: true }, /Waiter ClusterActive failed|bootstrap-containers@\S+ Failed with result/),
    ...sign({ wrapper: true }, /File "\/var\/lib\/cloud\/instances?\/\S+", line \d/),
    ...hint(
      { wrapper: true },
      /^fatal: \[\S+\]: FAILED!|setup-local-disks.{0,40}(?:failed|error)|^(?:mdadm|mkfs\.\w+): cannot open/,
    ),
  ],
};
