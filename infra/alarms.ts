// Faults of joinwatch itself. They go straight to SNS, because the notifier may be what is broken.
import { Duration } from 'aws-cdk-lib';
import {
  Alarm,
  ComparisonOperator,
  MathExpression,
  TreatMissingData,
  type AlarmProps,
} from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { Construct } from 'constructs';
import { metricOf } from './metrics.js';
import type { QueuePair } from './queues.js';

export interface Monitored {
  stack: string;
  clusters: string[];
  events: QueuePair;
  alerts: QueuePair;
}

/** Not the oldest message's age: SQS leaves out of that a message that has failed three times. */
function backlogOf({ queue }: QueuePair): MathExpression {
  return new MathExpression({
    label: 'Undelivered alerts',
    expression: 'waiting + postponed',
    usingMetrics: {
      waiting: queue.metricApproximateNumberOfMessagesVisible(),
      postponed: queue.metricApproximateNumberOfMessagesNotVisible(),
    },
    period: Duration.minutes(1),
  });
}

/** Without zeros in the gaps, CloudWatch would look further back and judge by the last passes that it found. */
function passesOf(stack: string, cluster: string): MathExpression {
  return new MathExpression({
    label: 'Passes',
    expression: 'FILL(heartbeat, 0)',
    usingMetrics: { heartbeat: metricOf(stack, 'Heartbeat', cluster) },
    period: Duration.minutes(5),
  });
}

export function addAlarms(scope: Construct, topic: ITopic, { stack, clusters, events, alerts }: Monitored): Alarm[] {
  function alarm(id: string, meaning: string, props: Pick<AlarmProps, 'metric'> & Partial<AlarmProps>): Alarm {
    const created = new Alarm(scope, id, {
      alarmDescription: `${meaning} Run: joinwatch doctor --stack ${stack}`,
      threshold: 1,
      evaluationPeriods: 1,
      treatMissingData: TreatMissingData.NOT_BREACHING,
      ...props,
    });
    created.addAlarmAction(new SnsAction(topic));
    created.addOkAction(new SnsAction(topic));
    return created;
  }

  return [
    alarm('DeadEvents', 'joinwatch could not record some instance events.', {
      metric: events.deadLetters.metricApproximateNumberOfMessagesVisible(),
    }),
    alarm('DeadAlerts', 'joinwatch gave up on delivering some alerts.', {
      metric: alerts.deadLetters.metricApproximateNumberOfMessagesVisible(),
    }),
    alarm('LateAlerts', "An alert has waited 15 minutes; the notifier's log says which destination fails.", {
      metric: backlogOf(alerts),
      evaluationPeriods: 15,
      // SQS's counts are approximate.
      datapointsToAlarm: 13,
    }),
    alarm('UnreadableDeliveries', 'The notifier cannot read its record of some deliveries, and may repeat them.', {
      metric: metricOf(stack, 'UnreadableItems'),
    }),
    ...clusters.flatMap((cluster) => [
      alarm(`NoHeartbeat-${cluster}`, `joinwatch has finished no pass over ${cluster} for 10 minutes.`, {
        metric: passesOf(stack, cluster),
        comparisonOperator: ComparisonOperator.LESS_THAN_THRESHOLD,
        // The newest period may be zero only because its data is late.
        evaluationPeriods: 2,
        treatMissingData: TreatMissingData.BREACHING,
      }),
      alarm(
        `UnreadableItems-${cluster}`,
        `joinwatch skips items of ${cluster} that it cannot read; its log has them.`,
        { metric: metricOf(stack, 'UnreadableItems', cluster) },
      ),
    ]),
  ];
}
