import { hint, proof, sign, type CauseDefinition } from '../definition.js';

const USER_DATA =
  'Read the user data: `aws ec2 describe-instance-attribute --instance-id {instance} --attribute userData --query UserData.Value --output text --region {region} | base64 -d`';
const BOOTSTRAP_LOG = 'Read the bootstrap’s log: `{bootstrapLog}`';
/** Ignition says these of user data that is meant for another agent, and carries on. */
const NOT_FOR_IGNITION = /not a config \((?:empty|found )/i;
/** The operating system's own scripts, which grumble on healthy machines. */
const SYSTEM_SCRIPTS =
  /\.bashrc|^-bash|dhclient|ec2net|\/etc\/(?:profile|sysconfig|rc\.d|init\.d|network|dhcp|cron)\S*: line/i;

export const BOOTSTRAP_CAUSES: readonly CauseDefinition[] = [
  {
    id: 'userdata-invalid',
    stage: 'bootstrap',
    title: 'User data cannot be parsed',
    meaning:
      'This operating system cannot parse the user data: MIME given to Ignition, bad TOML, NodeConfig or cloud-config.',
    replace: 'no',
    summaries: ['The operating system could not use the user data: {detail}'],
    steps: {
      bottlerocket: [
        'Bottlerocket takes TOML only: no MIME and no shell script. Check that the AMI family matches the AMI.',
      ],
      'eks-al2023': [
        'AL2023 takes a NodeConfig, not bootstrap.sh. Check it: `nodeadm config check -c file://nodeconfig.yaml`',
      ],
      flatcar: ['Ignition takes one JSON document, never MIME. Check it: `ignition-validate config.ign`'],
      kops: [
        'On Flatcar, remove additionalUserData, which makes the user data MIME: `kops edit instancegroup --name {cluster}`',
      ],
      talos: ['Check the machine configuration: `talosctl validate --mode cloud --config worker.yaml`'],
      any: [
        USER_DATA,
        'Check that its format is the one this image reads. For cloud-init: `cloud-init schema --system`',
      ],
    },
    signatures: [
      ...proof(
        { fatal: true, exclusive: true },
        /Error parsing TOML user data|Unable to serialize settings from|TOML data did not contain 'settings'/,
        /^error at line \d+,? col(?:umn)? \d+: invalid character/,
        /(?:Ignition failed|failed to (?:fetch|acquire|parse) config): (?:unsupported config version|config is not valid|invalid (?:config version|character))/,
      ),
      ...proof(
        /error at line \d+,? col(?:umn)? \d+|ignition\b.{0,60}(?:error at \$\.|config is not valid|unsupported config version)/,
        /early-boot-config.{0,160}(?:Error 400|Status 400|deserializ|unknown field|Unable to deserialize)/,
        /(?:when|Error) PATCHing '?\/settings|Unable to match your input to the data model/,
        /could not find NodeConfig within UserData|no config in chain|failed to decode (?:node config|user.data)/,
        /(?:Name|Apiserver endpoint|Certificate authority|CIDR) is missing in cluster configuration/,
        /Encountered error in config provider|failed to decode "\w*" ?(?:\(wrong Kind|, unexpected group)/,
        /bootstrap\.sh has been removed from AL2023|failed to decompress user data|validating NodeConfig/,
        /nodeadm.{0,160}(?:error converting YAML|yaml: (?:line|unmarshal)|cannot unmarshal|illegal base64|strict decoding|multipart: |no kind ")/,
        /Failed loading yaml blob|Failed at merging in cloud config part|Failed to shellify|Unable to shellify/,
        /failed to (?:load|validate) config (?:acquired )?via (?:platform|cmdline)|unknown keys found during decoding/,
        /Failed to parse user-data|Unrecognized user-data format|error (?:parsing|validating) user-?data/,
      ),
      ...sign(
        { except: /application\/node\.eks\.aws|userdata: 'b?'*\.\.\.'/i },
        /Unhandled (?:non-multipart|unknown content-type) \(/,
        /Failed to start .{0,30}Bottlerocket userdata configuration/,
        /\[talos\].{0,160}failed to (?:validate|load|parse) config|thar-be-settings.{0,80}(?:Failed to render|missing)/,
      ),
      ...sign(
        { except: NOT_FOR_IGNITION },
        /unsupported config version|failed to (?:parse|validate) (?:user.?data|machine config)/,
      ),
      ...sign(
        /^error: invalid character .{1,6} looking for beginning of value|pluto.{0,120}Missing (?:field )?'?cluster.name/,
      ),
      ...sign({ needs: ['flatcar'] }, /invalid character .{1,6} looking for beginning of value/),
      ...hint(
        { unless: ['bootstrapped', 'kubelet-running'], wrapper: true },
        /Invalid cloud-config provided|cloud-config failed schema validation/,
      ),
      ...hint(/Failed to start .{0,40}(?:EKS Nodeadm Config|Ignition \(fetch-offline\))/),
      ...hint(/yaml: line \d+: |error converting YAML to JSON/),
      ...sign(
        /Error: XML syntax error|Error deserializing settings|Go struct field (?:NodeConfig|KubeletOptions|ClusterDetails|ContainerdOptions)/,
      ),
      ...sign(
        { with: /nodeadm|Command failed/i },
        /MIME type is not multipart|not a valid IP (?:Address|family)|must be provided for outposts|no node configs to merge|any supported media type|failed to create GZIP reader/,
      ),
      ...hint(/Running module write.files .{0,200}failed|Failed to start .{0,40}Applies settings to create config/),
      ...sign(/(?:Unable to|could not|cannot) (?:parse|decode|unmarshal) user.?data|Consuming user data failed/),
    ],
  },
  {
    id: 'bootstrap-config-mismatch',
    stage: 'bootstrap',
    title: 'Bootstrap configuration stale or unusable',
    meaning: 'The bootstrap agent’s configuration is stale or unusable, such as a nodeup config hash mismatch.',
    replace: 'no',
    summaries: ['The bootstrap agent cannot use its configuration: {detail}'],
    steps: {
      kops: [
        'Bring the launch templates in line with the state store: `kops update cluster --name {cluster} --yes`',
        'Then replace the instances: `kops rolling-update cluster --name {cluster} --yes`',
      ],
      any: [BOOTSTRAP_LOG, 'Generate the user data again, with the installer version that the cluster runs.'],
    },
    signatures: [
      ...proof(
        /nodeup config hash mismatch|keypair ID .{0,120}didn't match server's|no instance group defined in nodeup config|error parsing (?:NodeupConfig|BootConfig)/,
        /critical configuration (?:value )?mismatch/,
      ),
      ...sign(
        { wrapper: true },
        /error building loader|error loading (?:NodeupConfig|InstanceGroup|Cluster|configuration) "|error parsing (?:Cluster|InstanceGroup|configuration) "|ConfigBase (?:or ConfigServer )?is required/,
        /failed to build node config|unexpected APIVersion/,
        /unable to (?:locate|find) asset|found no matching assets|did not find keypair ID|no keypair ?ID (?:found )?for/,
        /invalid node config|failed to load node config|newer than datastore and could cause a cluster outage/,
        /unable to get (?:the )?component config|invalid configuration for GroupVersionKind|uses an? (?:old|deprecated) API spec: .{0,80}use kubeadm v/,
      ),
      ...sign(
        { wrapper: true },
        /do not align with the expected configuration/,
        /error running nodeup.{0,200}(?:certificate|keyset|keypair|secret|private key) "?[\w-]*"? ?(?:was )?not found/,
      ),
    ],
  },
  {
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
  },
  {
    id: 'bootstrap-never-ran',
    stage: 'bootstrap',
    title: 'Nothing started a join',
    meaning: 'The machine booted, and nothing started a join.',
    replace: 'no',
    summaries: ['The machine booted, but nothing started a join: {detail}'],
    steps: {
      talos: [
        'Give the machine its configuration as user data, or with `talosctl apply-config --insecure -n {node} -f worker.yaml`',
      ],
      eks: [
        'With a custom AMI in a launch template, EKS adds no bootstrap: the user data must hold the NodeConfig or call bootstrap.sh.',
      ],
      any: [
        USER_DATA,
        'Check that cloud-init ran it: `cloud-init status --long`. Images need `cloud-init clean` before they are baked.',
      ],
    },
    signatures: [
      ...sign(
        { wrapper: true, unless: ['kubelet-running'] },
        /(?:entering|starting) maintenance service|Unit kubelet(?:\.service)? (?:could not be found|not found)/,
        /cloud-init (?:is )?disabled by|Skipping modules? .{0,60}scripts.user|scripts.user already ran|No ds found .{0,60}Disabled cloud-init/,
        /Failed to load environment files.{0,40}No such file|kubelet\.service.{0,40}Failed to load environment files/,
      ),
      ...sign({ wrapper: true, needs: ['kubelet-unit'], unless: ['kubelet-running'] }, /^Active: inactive \(dead\)$/),
      ...hint({ wrapper: true, needs: ['kubelet-unit'], unless: ['kubelet-running'] }, /^-- No entries --/),
      ...hint(
        { wrapper: true, lasts: 300, unless: ['kubelet-running'] },
        /\/var\/lib\/kubelet\/config\.yaml.{0,20}no such file/,
      ),
      ...sign({ wrapper: true, unless: ['kubelet-running'] }, /Ignition: no config provided by user/),
    ],
  },
];
