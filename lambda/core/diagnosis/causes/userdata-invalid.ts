import { hint, proof, sign, type CauseDefinition } from '../definition.js';
import { USER_DATA } from '../steps.js';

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
  steps: [
    {
      installer: ['kops'],
      when: /invalid character '[CM]'/i,
      say: 'Remove additionalUserData, which makes the user data MIME, and Ignition cannot read that: `kops edit instancegroup {instanceGroup} --name {cluster}`',
    },
    {
      not: ['kops'],
      when: /invalid character '[CM]'/i,
      say: 'The user data is a MIME message, and Ignition takes one JSON document. Remove the extra parts (additionalUserData on kOps).',
    },
    {
      when: /config version/i,
      say: 'Write the Ignition config in a spec version that this image supports, or use a newer image.',
    },
    {
      when: /bootstrap\.sh has been removed/i,
      say: 'Replace the call of bootstrap.sh with a NodeConfig that gives the cluster’s name, endpoint, CA and service CIDR.',
    },
    {
      when: /unacceptable character/i,
      say: 'Remove the character that is not UTF-8 from the cloud-config. cloud-init drops the whole document for it.',
    },
    {
      os: ['bottlerocket'],
      when: /PATCH|deserializ|data model/i,
      say: 'Correct the setting that it names. If the user data has not changed, go back to the last Bottlerocket release that took it.',
    },
    {
      otherwise: true,
      os: ['bottlerocket'],
      say: 'Bottlerocket takes TOML only: no MIME and no shell script. Check that the AMI family matches the AMI.',
    },
    USER_DATA,
    { installer: ['eks-al2023'], say: 'Check the NodeConfig: `nodeadm config check -c file://nodeconfig.yaml`' },
    { installer: ['flatcar'], say: 'Check the Ignition config: `ignition-validate config.ign`' },
    { os: ['talos'], say: 'Check the machine configuration: `talosctl validate --mode cloud --config worker.yaml`' },
    {
      os: ['linux'],
      when: /\.py\[|cloud.config|cloud-init/i,
      say: 'Find what cloud-init rejects: `cloud-init schema --system`',
    },
    { otherwise: true, not: ['bottlerocket'], say: 'Check that its format is the one that this image reads.' },
  ],
  signatures: [
    ...proof(
      { fatal: true, exclusive: true },
      [
        /Error parsing TOML user data|Unable to serialize settings from|TOML data did not contain 'settings'/,
        'early-boot-config[900]: Error parsing TOML user data: expected an equals, found a colon at line 1',
        'early-boot-config[900]: Unable to serialize settings from instance user data',
        "early-boot-config[900]: TOML data did not contain 'settings' section",
      ],
      [
        /^error at line \d+,? col(?:umn)? \d+: invalid character/,
        "error at line 1 col 2: invalid character 'C' looking for beginning of value",
      ],
      [
        /(?:Ignition failed|failed to (?:fetch|acquire|parse) config): (?:unsupported config version|config is not valid|invalid (?:config version|character))/,
        'ignition[600]: failed to fetch config: unsupported config version',
      ],
    ),
    ...proof(
      [
        /error at line \d+,? col(?:umn)? \d+|ignition\b.{0,60}(?:error at \$\.|config is not valid|unsupported config version)/,
        'ignition[600]: error at line 12 col 5: unexpected end of JSON input',
        'ignition[600]: error at $.storage.files.0.path: path not absolute',
      ],
      [
        /early-boot-config.{0,160}(?:Error 400|Status 400|deserializ|unknown field|Unable to deserialize)/,
        'early-boot-config[900]: Status 400: Json deserialize error: unknown field `clustername`',
      ],
      [
        /(?:when|Error) PATCHing '?\/settings|Unable to match your input to the data model/,
        "Error PATCHing '/settings?tx=bottlerocket-launch'",
        'Unable to match your input to the data model.  We may not have enough type information.',
      ],
      [
        /could not find NodeConfig within UserData|no config in chain|failed to decode (?:node config|user.data)/,
        'nodeadm[1500]: could not find NodeConfig within UserData',
        'nodeadm[1500]: no config in chain',
        '[talos] failed to decode USER_DATA: illegal base64 data at input byte 4',
      ],
      [
        /(?:Name|Apiserver endpoint|Certificate authority|CIDR) is missing in cluster configuration/,
        'nodeadm[1500]: CIDR is missing in cluster configuration',
      ],
      [
        /Encountered error in config provider|failed to decode "\w*" ?(?:\(wrong Kind|, unexpected group)/,
        'nodeadm[1500]: Encountered error in config provider',
        'nodeadm[1500]: failed to decode "Config" (wrong Kind)',
      ],
      [
        /bootstrap\.sh has been removed from AL2023|failed to decompress user data|validating NodeConfig/,
        'ERROR: bootstrap.sh has been removed from AL2023-based EKS AMIs.',
        'nodeadm[1500]: failed to decompress user data: unexpected end of file',
        'validating NodeConfig: Name is required',
      ],
      [
        /nodeadm(?!\.conf).{0,160}(?:error converting YAML|yaml: (?:line|unmarshal)|cannot unmarshal|illegal base64|strict decoding|multipart: |no kind ")/,
        'nodeadm[1500]: error converting YAML to JSON: yaml: line 4: did not find expected key',
      ],
      [
        /Failed loading yaml blob|Failed at merging in cloud config part|Failed to shellify|Unable to shellify/,
        'util.py[WARNING]: Failed loading yaml blob. Invalid format at line 3 column 1',
        'cloud_config.py[WARNING]: Failed at merging in cloud config part from part-001',
        'util.py[WARNING]: Failed to shellify bootcmd',
        "TypeError: Unable to shellify type 'dict'. Expected list, string, tuple.",
      ],
      [
        /failed to (?:load|validate) config (?:acquired )?via (?:platform|cmdline)|unknown keys found during decoding/,
        '[talos] failed to load config via platform aws: decode error',
        '[talos] unknown keys found during decoding:',
      ],
      [
        /Failed to parse user-data|Unrecognized user-data format|error (?:parsing|validating) user-?data/,
        'coreos-cloudinit[800]: Failed to parse user-data: Unrecognized user-data format',
        'coreos-cloudinit[800]: error parsing user-data: unknown header',
      ],
    ),
    ...sign(
      { except: /application\/node\.eks\.aws|userdata: 'b?'*\.\.\.'/i },
      [
        /Unhandled (?:non-multipart|unknown content-type) \(/,
        "__init__.py[WARNING]: Unhandled non-multipart (text/x-not-multipart) userdata: 'b'[settings.kubernetes]'...'",
      ],
      [
        /Failed to start .{0,30}Bottlerocket userdata configuration/,
        '[FAILED] Failed to start Bottlerocket userdata configuration system.',
      ],
      [
        /\[talos\].{0,160}failed to (?:validate|load) config|thar-be-settings.{0,80}Failed to render/,
        '[talos] failed to load config from embedded: decode error',
        "thar-be-settings[1100]: Failed to render template 'kubelet-env'",
      ],
    ),
    ...sign({ except: NOT_FOR_IGNITION }, [
      /unsupported config version|failed to (?:parse|validate) (?:user.?data|machine config)/,
      'error: unsupported config version',
      'failed to parse machine config: missing kind',
    ]),
    ...sign([
      /^error: invalid character .{1,6} looking for beginning of value/,
      "error: invalid character 'C' looking for beginning of value",
    ]),
    ...sign({ needs: ['flatcar'] }, [
      /invalid character .{1,6} looking for beginning of value/,
      "parsing config: invalid character 'M' looking for beginning of value",
    ]),
    ...hint({ unless: ['bootstrapped', 'kubelet-running'], wrapper: true }, [
      /Invalid cloud-config provided|cloud-config failed schema validation/,
      "schema.py[WARNING]: Invalid cloud-config provided: runcmd: 'echo' is not of type 'array'",
      'schema.py[WARNING]: cloud-config failed schema validation!',
    ]),
    ...hint([
      /Failed to start .{0,40}(?:EKS Nodeadm Config|Ignition \(fetch-offline\))/,
      '[FAILED] Failed to start nodeadm-config.service - EKS Nodeadm Config.',
    ]),
    ...hint([
      /yaml: line \d+: |error converting YAML to JSON/,
      'error converting YAML to JSON: yaml: line 7: mapping values are not allowed in this context',
    ]),
    ...sign([
      /Go struct field (?:NodeConfig|KubeletOptions|ClusterDetails|ContainerdOptions)/,

      'json: cannot unmarshal string into Go struct field KubeletOptions.spec.kubelet.flags of type []string',
    ]),
    ...sign({ with: /nodeadm|Command failed/i }, [
      /MIME type is not multipart|not a valid IP (?:Address|family)|must be provided for outposts|no node configs to merge|any supported media type|failed to create GZIP reader/,
      'nodeadm[1500]: MIME type is not multipart',
      'nodeadm[1500]: 10.0.0.300 is not a valid IP Address',
      'nodeadm[1500]: cluster ID must be provided for outposts',
      'nodeadm[1500]: no node configs to merge',
      'nodeadm[1500]: JSON did not match any supported media type',
      'nodeadm[1500]: failed to create GZIP reader: gzip: invalid header',
    ]),
    ...hint([
      /Running module write.files .{0,200}failed|Failed to start .{0,40}Applies settings to create config/,
      'util.py[WARNING]: Running module write_files (<module>) failed',
      '[FAILED] Failed to start Applies settings to create config files.',
    ]),
    ...sign([
      /(?:Unable to|could not|cannot) (?:parse|decode|unmarshal) user.?data|Consuming user data failed/,
      'unable to decode UserData: illegal base64 data at input byte 0',
      'util.py[WARNING]: Consuming user data failed!',
    ]),
  ],
};
