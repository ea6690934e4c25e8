// No test may find real credentials or reach another host.
for (const name of Object.keys(process.env))
  if (/^(AWS|HCLOUD|OS)_/.test(name)) Reflect.deleteProperty(process.env, name);
Object.assign(process.env, {
  AWS_ACCESS_KEY_ID: 'testing',
  AWS_SECRET_ACCESS_KEY: 'testing',
  AWS_REGION: 'us-east-1',
  AWS_CONFIG_FILE: '/dev/null',
  AWS_SHARED_CREDENTIALS_FILE: '/dev/null',
  AWS_EC2_METADATA_DISABLED: 'true',
  AWS_ENDPOINT_URL: 'http://127.0.0.1:1',
  AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
  HCLOUD_CONFIG: '/dev/null',
  HCLOUD_ENDPOINT: 'http://127.0.0.1:1',
  OS_CLIENT_CONFIG_FILE: '/dev/null',
  OS_CLIENT_SECURE_FILE: '/dev/null',
  CDK_DISABLE_CLI_TELEMETRY: 'true',
  CDK_DISABLE_VERSION_CHECK: 'true',
});
