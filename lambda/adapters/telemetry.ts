import { Logger } from '@aws-lambda-powertools/logger';
import { Metrics, MetricUnit } from '@aws-lambda-powertools/metrics';
import type { Metric, Telemetry } from '../core/model/ports.js';

export const METRIC_NAMESPACE = 'joinwatch';

export interface BufferedTelemetry extends Telemetry {
  /** Writes the metrics gathered since the last flush. Call it at the end of every invocation, failed ones too. */
  flush(): void;
}

/** JSON logs, and metrics in CloudWatch's embedded format. `Failed` is published in total and again by `cause`. */
export function createTelemetry({ stack, cluster }: { stack: string; cluster?: string }): BufferedTelemetry {
  const dimensions = { stack, ...(cluster !== undefined && { cluster }) };
  const logger = new Logger({ serviceName: METRIC_NAMESPACE, persistentKeys: dimensions });
  // Counts are summed first, so that a burst of thousands is still one log line for each cause.
  const countsByCause = new Map<string | undefined, Map<Metric, number>>();
  const joinTimes: number[] = [];

  function publish(add: (metrics: Metrics) => void): void {
    const metrics = new Metrics({ namespace: METRIC_NAMESPACE });
    // Powertools would add a `service` dimension, which alarms would then have to name.
    metrics.clearDefaultDimensions();
    metrics.setDefaultDimensions(dimensions);
    add(metrics);
    if (metrics.hasStoredMetrics()) metrics.publishStoredMetrics();
  }

  return {
    log: (level, message, details = {}) => logger[level](message, details),

    metric(name, value, cause) {
      if (name === 'TimeToJoin') {
        joinTimes.push(value);
        return;
      }
      for (const key of new Set([undefined, cause])) {
        const counts = countsByCause.get(key) ?? new Map<Metric, number>();
        countsByCause.set(key, counts.set(name, (counts.get(name) ?? 0) + value));
      }
    },

    flush() {
      for (const [cause, counts] of countsByCause) {
        publish((metrics) => {
          if (cause !== undefined) metrics.addDimension('cause', cause);
          for (const [name, count] of counts) metrics.addMetric(name, MetricUnit.Count, count);
        });
      }
      countsByCause.clear();
      publish((metrics) => {
        for (const seconds of joinTimes.splice(0)) metrics.addMetric('TimeToJoin', MetricUnit.Seconds, seconds);
      });
    },
  };
}
