// The ready app: `npx cdk deploy -c config=FILE -c stack=NAME`.
import { App, Stack, Validations } from 'aws-cdk-lib';
import { AwsSolutionsChecks } from 'cdk-nag';
import { InputError } from '../lambda/core/errors.js';
import { JoinWatch } from './join-watch.js';
import { acknowledgeFindings } from './nag.js';

const app = new App();
const context = (key: string, fallback: string) => String(app.node.tryGetContext(key) ?? fallback);

try {
  const stack = new Stack(app, context('stack', 'JoinWatch'), {
    description: 'joinwatch: notices EC2 instances that never become Kubernetes Nodes',
  });
  acknowledgeFindings(new JoinWatch(stack, 'JoinWatch', { configFile: context('config', 'joinwatch.yaml') }));
  Validations.of(app).addPlugins(new AwsSolutionsChecks(app));
} catch (error) {
  if (!(error instanceof InputError)) throw error;
  console.error(error.message);
  process.exit(2);
}
