// Patterns and lists that several causes share.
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
/** The resources of GPUs, Neuron devices and EFA. */
export const ACCELERATOR = /(?:nvidia|amd)\.com\/|habana\.ai\/|aws\.amazon\.com\/neuron|amazonaws\.com\/efa/;
export const SERVING_CSR = /kubelet-serving/i;
