import { KUBELETS_OWN } from '../common.js';
import { hint, proof, sign, type CauseDefinition } from '../definition.js';
import { BOOTSTRAP_LOG, USER_DATA } from '../steps.js';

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
  steps: [
    {
      when: /InvalidInstanceType|eni-max-pods/i,
      say: 'The image does not know this instance type. Use a newer AMI, or pass --use-max-pods false and set --max-pods yourself.',
    },
    {
      when: /bad interpreter|r': command not found/i,
      say: 'Save the script with LF line ends, and check its #! line.',
    },
    {
      when: /(?:command|\d: \S+) not found/i,
      say: 'Install the missing command before the script calls it, or call it by its full path.',
    },
    { when: /must specify a region/i, say: 'Give the AWS CLI a region: set AWS_DEFAULT_REGION in the script.' },
    {
      installer: ['cluster-api'],
      cloud: ['aws'],
      when: /Boothooks/i,
      say: 'This boothook fetches the real user data from Secrets Manager. Check that the image has the AWS CLI, and that the role and subnet can reach that service.',
    },
    {
      os: ['linux'],
      when: /during build/i,
      say: 'Read the failed command’s output: `tail -n 50 /var/log/cfn-init-cmd.log`',
    },
    BOOTSTRAP_LOG,
    USER_DATA,
    {
      otherwise: true,
      os: ['linux', 'windows'],
      say: 'Run the failing command by hand on the machine, and fix it where the user data is written.',
    },
  ],
  signatures: [
    // kubeadm refuses its own command line.
    ...sign({ needs: ['kubeadm-exited'], except: KUBELETS_OWN }, [
      /^(?:unknown (?:shorthand )?flag: |can not mix '--config' with arguments|accepts at most \d arg)/,
      'unknown flag: --experimental-control-plane',
    ]),
    ...proof(
      { wrapper: true, except: SYSTEM_SCRIPTS },
      [
        /: unbound variable|syntax error near unexpected token|unexpected EOF while looking for matching/,
        '/etc/eks/bootstrap.sh: line 20: CLUSTER: unbound variable',
        "part-001: line 9: syntax error near unexpected token `fi'",
        'part-001: line 9: unexpected EOF while looking for matching `"\'',
      ],
      [
        /syntax error: (?:unexpected|operand expected|invalid arithmetic|".{1,12}" unexpected|unterminated)|bad interpreter|: bad substitution/,
        'part-001: line 30: syntax error: unexpected end of file',
        'part-001: /bin/bash^M: bad interpreter: No such file or directory',
        'part-001: line 3: ${cluster.name}: bad substitution',
      ],
      [/Exec format error\. Missing #! in script/, 'Reason: Exec format error. Missing #! in script?'],
    ),
    ...sign(
      { wrapper: true, except: SYSTEM_SCRIPTS },
      [
        /line \d+: .{0,160}(?:command not found|No such file or directory|Permission denied|parameter null or not set|not a valid identifier)/,
        'part-001: line 5: kubeadm: command not found',
      ],
      [
        /(?:runcmd|part-\d+|user-data\S*|\.sh|\/bin\/sh): \d+: .{0,100}(?:not found|Illegal option|Bad substitution)/,
        '/var/lib/cloud/instance/scripts/runcmd: 3: kubeadm: not found',
      ],
      [
        /usage: \S*bootstrap\.sh|line \d+: .{0,120}(?:syntax error in expression|integer expression expected)/,
        'usage: /etc/eks/bootstrap.sh [options] <cluster-name>',
        'part-001: line 7: [: null: integer expression expected',
      ],
      [
        /Boothooks script .{0,120}execution error|Bootstrap command .{0,60}failed|Failed to start .{0,50}bootstrap (?:container|commands)/,
        'util.py[WARNING]: Boothooks script /var/lib/cloud/instance/boothooks/part-001 execution error',
        "Bootstrap command 'set-labels' failed.",
        '[FAILED] Failed to start bootstrap container setup.',
      ],
      [
        /No entry for (?:type )?\S+ in \/etc\/eks\/eni-max-pods.txt$|CLUSTER_NAME is not defined/,
        'No entry for m9.large in /etc/eks/eni-max-pods.txt',
        'CLUSTER_NAME is not defined',
      ],
      [
        /An error occurred \((?:ResourceNotFound|Invalid(?!InstanceID)|Validation|ParameterNotFound)\w*|aws: error: (?:argument|the following)|base64: invalid input/,
        'An error occurred (ResourceNotFoundException) when calling the DescribeCluster operation: No cluster found for name: demo.',
        'aws: error: the following arguments are required: --name',
        'base64: invalid input',
      ],
    ),
    ...hint(
      { wrapper: true },
      [
        /Exited with error on line \d+|Failed running \/var\/lib\/cloud|Failed to run module (?:scripts.\w+|bootcmd)/,
        'Exited with error on line 312',
        'util.py[WARNING]: Failed running /var/lib/cloud/instance/scripts/part-001 [1]',
        'cc_scripts_user.py[WARNING]: Failed to run module scripts_user (scripts in /var/lib/cloud/instance/scripts)',
      ],
      [
        /Running module (?:scripts.\w+|bootcmd) .{0,200}failed|Runparts: \d+ failures/,
        'util.py[WARNING]: Running module scripts_user (<module>) failed',
        'RuntimeError: Runparts: 1 failures (part-001) in 1 attempted commands',
      ],
      [
        /Failed to start .{0,30}(?:Execute cloud user\/final scripts|Cloud-init: Final Stage|EKS Nodeadm Run|Run kops bootstrap)/,
        '[FAILED] Failed to start cloud-final.service - Execute cloud user/final scripts.',
      ],
      [
        /Setting generator .{0,60}failed with exit code|got error running nodeup|nodeadm.{0,80}Command failed/,
        "sundog[1200]: Setting generator 'pluto' failed with exit code 1",
        'got error running nodeup (will retry in 30s): exit status 1',
        'nodeadm[1500]: fatal cli/main.go:35 Command failed',
      ],
    ),
    ...sign({ wrapper: true }, [
      /Cidr must be provided when ip-family|Invalid (?:IpFamily|--ip-family)|containerd is the only supported container runtime/,
      'Service Ipv6 Cidr must be provided when ip-family is specified as IPV6',
      'Invalid IpFamily. Only ipv4 or ipv6 are allowed',
      'ERROR: containerd is the only supported container runtime as of Kubernetes version 1.24',
    ]),
    ...hint({ wrapper: true }, [
      /cloud-final\.service: (?:Main process exited|Failed with result)|error running task "|\[eks-bootstrap\] ERROR/,
      'systemd[1]: cloud-final.service: Main process exited, code=exited, status=1/FAILURE',
      'error running task "Service/kubelet.service" (9m remaining to succeed): exit status 1',
      '[eks-bootstrap] ERROR: --cluster-id is required',
    ]),
    ...hint({ wrapper: true, except: SYSTEM_SCRIPTS }, [
      /FullyQualifiedErrorId|ModuleNotFoundError|^jq: error|sed: (?:-e expression|can't read)/,

      'FullyQualifiedErrorId : CommandNotFoundException',
      "ModuleNotFoundError: No module named 'boto3'",
      'jq: error (at <stdin>:1): Cannot index string with string "name"',
      "sed: can't read /etc/kubernetes/kubelet.json: No such file or directory",
    ]),
    ...hint({ wrapper: true }, [
      /Waiter ClusterActive failed|bootstrap-containers@\S+ Failed with result/,
      'Waiter ClusterActive failed: Max attempts exceeded',
      "systemd[1]: bootstrap-containers@setup.service: Failed with result 'exit-code'.",
    ]),
    ...sign({ wrapper: true }, [
      /File "\/var\/lib\/cloud\/instances?\/\S+", line \d/,
      'File "/var/lib/cloud/instance/scripts/part-001", line 4, in <module>',
    ]),
    ...hint({ wrapper: true }, [
      /^fatal: \[\S+\]: FAILED!|^(?:mdadm|mkfs\.\w+): cannot open/,
      'fatal: [worker-1]: FAILED! => {"changed": false, "rc": 1}',
      'mdadm: cannot open /dev/nvme1n1: Device or resource busy',
    ]),
    ...sign({ wrapper: true }, [
      /(?:Error occurred|Unhandled exception) during build: |Error encountered during build of \S+: |You must specify a region\. You can also/,
      'Error occurred during build: Command 01_join failed',
      '[ERROR] Error encountered during build of config: Command 01_join failed',
      'You must specify a region. You can also configure your region by running "aws configure".',
    ]),
  ],
};
