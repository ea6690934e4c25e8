// `joinwatch doctor`, inside a function that works off a queue.
import { attempt } from '../util/errors.js';
import { plural } from '../util/strings.js';
import { fixForAws } from './access.js';
import { outcomesOf, type TestResult } from './protocol.js';

export interface QueueDepths {
  /** Those being tried, or waiting to be tried again, included. */
  waiting: number;
  dead: number;
  deadLetterUrl: string;
}

export async function testQueue(noun: 'event' | 'alert', reading: Promise<QueueDepths>): Promise<TestResult[]> {
  const { pass, warn, fail } = outcomesOf(`${noun}s`);
  const depths = await attempt(reading);
  if (depths instanceof Error) return [fail(depths.message, fixForAws(depths))];
  const { waiting, dead, deadLetterUrl } = depths;
  const read = `Read why with \`aws sqs receive-message --queue-url ${deadLetterUrl} --message-attribute-names reason\`.`;
  const then =
    noun === 'alert'
      ? 'Mend the destination, then redrive the queue in the SQS console.'
      : 'Then purge the queue: the sweep finds those instances anyway.';
  const results = [
    dead === 0
      ? pass('The dead-letter queue is empty.')
      : fail(`The dead-letter queue holds ${plural(dead, noun)}.`, `${read} ${then}`),
  ];
  // Events wait for a moment as a matter of course.
  if (noun === 'alert' && waiting > 0)
    results.push(
      warn(
        `${plural(waiting, noun)} not delivered yet.`,
        'If that lasts, `joinwatch doctor --send-test` shows which destination fails.',
      ),
    );
  return results;
}
