// The ready app: `npx cdk deploy -c config=FILE -c stack=NAME`.
import { App, Validations } from 'aws-cdk-lib';
import { AwsSolutionsChecks } from 'cdk-nag';
import { InputError } from '../lambda/core/util/errors.js';
import { acknowledgeFindings } from './nag.js';
import { addReadyStack } from './ready-stack.js';

const app = new App();
const context = (key: string, fallback: string) => String(app.node.tryGetContext(key) ?? fallback);

try {
  const name = context('stack', 'JoinWatch');
  const configFile = context('config', 'joinwatch.yaml');
  acknowledgeFindings(addReadyStack(app, { name, nameOption: '-c stack', configFile }));
  Validations.of(app).addPlugins(new AwsSolutionsChecks(app));
} catch (error) {
  if (!(error instanceof InputError)) throw error;
  console.error(error.message);
  process.exit(2);
}
