import { USER_DATA } from '../common.js';
import { hint, proof, sign, type CauseDefinition } from '../definition.js';

/** Ignition says these of user data that is meant for another agent, and carries on. */
const NOT_FOR_IGNITION = /not a config \((?:empty|found )/i;

export const userdataInvalid: CauseDefinition = {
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
    any: [USER_DATA, 'Check that its format is the one this image reads. For cloud-init: `cloud-init schema --system`'],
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
};
