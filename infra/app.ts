// The ready app: `npx cdk deploy -c config=FILE -c stack=NAME`.
import { App, Stack, Validations } from 'aws-cdk-lib';
import { AwsSolutionsChecks } from 'cdk-nag';
import { quote } from '../lambda/core/config/wording.js';
import { InputError } from '../lambda/core/util/errors.js';
import { JoinWatch } from './join-watch.js';
import { acknowledgeFindings } from './nag.js';

const STACK_NAME = /^[A-Za-z][A-Za-z0-9-]{0,127}$/;

const app = new App();
const context = (key: string, fallback: string) => String(app.node.tryGetContext(key) ?? fallback);

try {
  const name = context('stack', 'JoinWatch');
  if (!STACK_NAME.test(name)) {
    throw new InputError(
      `-c stack: expected a letter, then up to 127 letters, digits and hyphens, got ${quote(name)}.`,
    );
  }
  const stack = new Stack(app, name, {
    description: 'joinwatch: notices EC2 instances that never become Kubernetes Nodes',
  });
  acknowledgeFindings(new JoinWatch(stack, 'JoinWatch', { configFile: context('config', 'joinwatch.yaml') }));
  Validations.of(app).addPlugins(new AwsSolutionsChecks(app));
} catch (error) {
  if (!(error instanceof InputError)) throw error;
  console.error(error.message);
  process.exit(2);
}
