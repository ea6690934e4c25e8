// Pieces of user data, from which boots.ts makes each boot's script.
import { TOKEN, type Cluster } from './cluster.js';
import { FILE_HASH } from './hosts.js';

const API = 'api.example.com:6443';

export const CNI = `
mkdir -p /etc/cni/net.d
cat >/etc/cni/net.d/10-lab.conflist <<EOF
{ "cniVersion": "1.0.0", "name": "lab",
  "plugins": [{ "type": "ptp", "ipam": { "type": "host-local", "subnet": "10.244.0.0/24" } }] }
EOF`;

/** Only a configuration file can shorten kubeadm's waits of four and five minutes. */
export const join = (cluster: Cluster, { api = API, token = TOKEN, caHash = cluster.caHash, flags = '' } = {}) => `
cat >/root/join.yaml <<EOF
apiVersion: kubeadm.k8s.io/v1beta4
kind: JoinConfiguration
discovery:
  bootstrapToken:
    apiServerEndpoint: ${api}
    token: ${token}
    caCertHashes: ['${caHash}']
timeouts: { discovery: 15s, kubeletHealthCheck: 20s, tlsBootstrap: 20s }
EOF
kubeadm join --config /root/join.yaml ${flags}`;

export const joinWithFlags = (cluster: Cluster, api = API) => `
endpoint=${api}
echo 'Joining the cluster'
kubeadm join "$endpoint" --token ${TOKEN} \\
  --discovery-token-ca-cert-hash ${cluster.caHash}`;

export const kubeletFlags = (flags: string) => `\necho 'KUBELET_EXTRA_ARGS=${flags}' >/etc/default/kubelet`;

/** The folder says how the download fails: see hosts.ts. */
export const download = (folder: string, { host = 'dl.example.com', flags = '' } = {}) => `
url=https://${host}/${folder}/node-tools.tgz
echo "Downloading $url"
curl -fsSL ${flags} -o /opt/node-tools.tgz "$url"`;

export const VERIFY = `\necho '${FILE_HASH}  /opt/node-tools.tgz' | sha256sum --check`;

// Errors that the script survives.

export const OPTIONAL_404 = `
echo 'Downloading https://dl.example.com/extras/motd.txt'
curl -fsSL -o /etc/motd https://dl.example.com/extras/motd.txt || true`;

export const RETRIED_503 = download('busy', { flags: '--retry 3 --retry-delay 1' }) + VERIFY;

export const RETRIED_CHECKSUM = `\nuntil ${download('flaky')}${VERIFY}; do sleep 1; done`;

export const SECOND_MIRROR = `${download('stable', { host: 'old-mirror.example.com' })} || {${download('stable')}; }`;

export const APT_503 = `\napt-get update -o Acquire::Retries=0 || true`;

export const API_REFUSED_AT_FIRST = `
for endpoint in 10.0.0.11:6443 10.0.0.11:6443 ${API}; do
  curl -ksS "https://$endpoint/livez" && echo && break
  sleep 1
done`;

/** Half a megabyte that neither folds nor compresses well. */
export const INVENTORY = `\ncat /var/lib/dpkg/info/*.md5sums | sed -n 1,7000p >>/var/log/user-data.log
dpkg-query --list >>/var/log/cloud-init-output.log`;
