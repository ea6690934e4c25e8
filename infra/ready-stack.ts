// The stack of both `cdk deploy` and `joinwatch template`, so that either can update what the other deployed.
import { Stack, type App, type IStackSynthesizer } from 'aws-cdk-lib';
import { quote } from '../lambda/core/config/wording.js';
import { InputError } from '../lambda/core/util/errors.js';
import { JoinWatch } from './join-watch.js';

const STACK_NAME = /^[A-Za-z][A-Za-z0-9-]{0,127}$/;

export interface ReadyStackProps {
  name: string;
  /** The option that gave the name, for errors. */
  nameOption: string;
  configFile: string;
  synthesizer?: IStackSynthesizer;
}

export function addReadyStack(app: App, { name, nameOption, configFile, synthesizer }: ReadyStackProps): JoinWatch {
  if (!STACK_NAME.test(name)) {
    throw new InputError(
      `${nameOption}: expected a letter, then up to 127 letters, digits and hyphens, got ${quote(name)}.`,
    );
  }
  app.node.setContext('@aws-cdk/aws-iam:minimizePolicies', true);
  const description = 'joinwatch: notices EC2 instances that never become Kubernetes Nodes';
  return new JoinWatch(new Stack(app, name, { description, synthesizer }), 'JoinWatch', { configFile });
}
