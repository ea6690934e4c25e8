// Stands in for Lambda's runtime: loads one bundle, and runs it for each message, on a clock that the test sets.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

let clockOffset = 0;
const realNow = Date.now;
Date.now = () => realNow() + clockOffset;
globalThis.Date = new Proxy(Date, {
  construct: (target, args, newTarget) => Reflect.construct(target, args.length > 0 ? args : [Date.now()], newTarget),
});

const [file, exported] = process.env._HANDLER.split('.');
const bundle = pathToFileURL(join(process.env.LAMBDA_TASK_ROOT, `${file}.mjs`));

process.on('disconnect', () => process.exit());
process.on('message', async ({ event, timeout, offset }) => {
  clockOffset = offset;
  const deadline = Date.now() + timeout;
  const context = { awsRequestId: crypto.randomUUID(), getRemainingTimeInMillis: () => deadline - Date.now() };
  const reply = await import(bundle)
    .then((loaded) => loaded[exported](event, context))
    .then(
      (result) => ({ result }),
      (error) => ({ error: error.stack }),
    );
  process.send(reply);
});
