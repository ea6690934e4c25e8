// The build puts this in place of the SDK's credential chain. On Lambda the chain's first link always answers,
// and the others would bring profiles, SSO, STS and the instance metadata client into every bundle.
export { fromEnv as defaultProvider } from '@aws-sdk/credential-provider-env';
