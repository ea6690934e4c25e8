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
  arn: string;
  deadLetterArn: string;
}

export async function testQueue(noun: 'event' | 'alert', reading: Promise<QueueDepths>): Promise<TestResult[]> {
  const { pass, warn, fail } = outcomesOf(`${noun}s`);
  const depths = await attempt(reading);
  if (depths instanceof Error) return [fail(depths.message, fixForAws(depths))];
  const { waiting, dead, deadLetterUrl, arn, deadLetterArn } = depths;
  const read = `Read why with \`aws sqs receive-message --queue-url ${deadLetterUrl} --message-attribute-names reason\`.`;
  // SQS cannot tell where a message that the notifier set aside came from, so the move must name its destination.
  const move = `aws sqs start-message-move-task --source-arn ${deadLetterArn} --destination-arn ${arn}`;
  const then =
    noun === 'alert'
      ? `Fix the destination, then send them again with \`${move}\`.`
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
