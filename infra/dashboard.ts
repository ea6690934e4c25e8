import { Duration } from 'aws-cdk-lib';
import {
  AlarmStatusWidget,
  Dashboard,
  GraphWidget,
  MathExpression,
  Stats,
  TextWidget,
  type IAlarm,
  type IMetric,
} from 'aws-cdk-lib/aws-cloudwatch';
import type { Construct } from 'constructs';
import { METRIC_NAMESPACE } from '../lambda/adapters/telemetry.js';
import type { Monitored } from './alarms.js';
import { metricOf } from './metrics.js';

const FULL_WIDTH = 24;
const MOST_ALARMS_IN_A_WIDGET = 100;

function graph(title: string, unit: string, left: IMetric[], stacked = false): GraphWidget {
  const leftYAxis = { min: 0, label: unit, showUnits: false };
  return new GraphWidget({ title, left, leftYAxis, stacked, width: FULL_WIDTH / 4 });
}

function clusterGraphs(stack: string, cluster: string): GraphWidget[] {
  const counts = (...names: Parameters<typeof metricOf>[1][]) => names.map((name) => metricOf(stack, name, cluster));
  const mine = `stack="${stack}" cluster="${cluster}"`;
  const failedByCause = new MathExpression({
    expression: `SEARCH('{${METRIC_NAMESPACE},cause,cluster,stack} MetricName="Failed" ${mine}', 'Sum')`,
    label: "${PROP('Dim.cause')}",
  });
  const timeToJoin = [Stats.p(50), Stats.p(90), Stats.MAXIMUM].map((statistic) =>
    metricOf(stack, 'TimeToJoin', cluster, { statistic, label: statistic }),
  );
  return [
    graph('Launches', 'Instances', counts('Joined', 'Failed', 'Replaced')),
    graph('Failed, by cause', 'Instances', [failedByCause], true),
    graph('Time to join', 'Seconds', timeToJoin),
    graph('Passes, and those that were blind', 'Passes', counts('Heartbeat', 'Blind')),
  ];
}

export function addDashboard(
  scope: Construct,
  alarms: IAlarm[],
  { stack, clusters, events, alerts }: Monitored,
): Dashboard {
  const heading = (text: string) => [new TextWidget({ markdown: `## ${text}`, width: FULL_WIDTH, height: 1 })];
  const queues = Object.entries({ events, alerts });
  return new Dashboard(scope, 'Dashboard', {
    defaultInterval: Duration.hours(12),
    widgets: [
      ...clusters.flatMap((cluster) => [heading(`\`${cluster}\``), clusterGraphs(stack, cluster)]),
      heading('joinwatch itself'),
      [
        new AlarmStatusWidget({ alarms: alarms.slice(0, MOST_ALARMS_IN_A_WIDGET), width: FULL_WIDTH / 2, height: 6 }),
        graph(
          'Oldest waiting message',
          'Seconds',
          queues.map(([label, { queue }]) => queue.metricApproximateAgeOfOldestMessage({ label })),
        ),
        graph(
          'Dead letters',
          'Messages',
          queues.map(([label, { deadLetters }]) => deadLetters.metricApproximateNumberOfMessagesVisible({ label })),
        ),
      ],
    ],
  });
}
