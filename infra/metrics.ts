import { Duration } from 'aws-cdk-lib';
import { Metric, Stats, type MetricOptions } from 'aws-cdk-lib/aws-cloudwatch';
import { METRIC_NAMESPACE } from '../lambda/adapters/telemetry.js';
import type { Metric as MetricName } from '../lambda/core/model/ports.js';

/** A metric as the functions publish it. Without a cluster it is the notifier's. */
export function metricOf(stack: string, name: MetricName, cluster?: string, options: MetricOptions = {}): Metric {
  return new Metric({
    namespace: METRIC_NAMESPACE,
    metricName: name,
    statistic: name === 'TimeToJoin' ? Stats.p(90) : Stats.SUM,
    period: Duration.minutes(5),
    ...options,
    dimensionsMap: { stack, ...(cluster && { cluster }), ...options.dimensionsMap },
  });
}
