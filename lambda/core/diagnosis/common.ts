// Steps and patterns that several causes share.
export const ACTIVITIES =
  'Read the failed launches: `aws autoscaling describe-scaling-activities --auto-scaling-group-name {group} --max-items 5 --region {region}`';
export const CONSOLE =
  'Read the console: `aws ec2 get-console-output --instance-id {instance} --latest --output text --region {region}`';
export const USER_DATA =
  'Read the user data: `aws ec2 describe-instance-attribute --instance-id {instance} --attribute userData --query UserData.Value --output text --region {region} | base64 -d`';
export const BOOTSTRAP_LOG = 'Read the bootstrap’s log: `{bootstrapLog}`';
export const TRY_IT = 'Try it on the instance, and read the response body: `curl -sSL -m 20 -r 0-999 -D - {url}`';
export const KOPS_MIRROR =
  'Serve the files from your own bucket: set spec.assets.fileRepository, then `kops get assets --copy --name {cluster}`';
export const FAILED_DOWNLOADS = [
  'artifact-geo-blocked',
  'artifact-forbidden',
  'artifact-not-found',
  'artifact-unreachable',
];
export const BAD_OPTION =
  /(?:unknown (?:shorthand )?flag|flag provided but not defined|bad flag syntax|flag needs an argument): [^\s"]|invalid argument .{0,300}for "?(?:-\w, )?--\w|(?:unrecognized|cannot set) feature gate/;
/** The kubelet, or a flag that only it has had. */
export const KUBELETS_OWN =
  /kubelet(?!-)|--(?:network-plugin|cni-|container-runtime|image-pull-progress|pod-infra|node-|register-|max-pods|dynamic-config|require-kubeconfig|api-servers|cadvisor|allow-privileged|keep-terminated|non-masquerade|docker|eviction|cluster-d)/i;
export const APISERVER_LOG = 'On a control-plane machine, read the API server’s log: `{apiserverLog}`';
export const SERVING_CSR = /kubelet-serving/i;
export const CONTROLLER_LOG =
  'Read the cloud controller’s log: `kubectl -n kube-system logs -l k8s-app=aws-cloud-controller-manager --tail 100`';
