// The construct's public types for destinations.
import type { IEventBus } from 'aws-cdk-lib/aws-events';
import type { ISecret } from 'aws-cdk-lib/aws-secretsmanager';
import type { ITopic } from 'aws-cdk-lib/aws-sns';

export type DestinationProps =
  | SlackWebhookDestination
  | SlackBotDestination
  | PagerDutyDestination
  | WebhookDestination
  | SnsDestination
  | EventBridgeDestination;

export interface DestinationRouting {
  /**
   * Tells it from other destinations; delivery is tracked under it.
   *
   * @default - its type
   */
  readonly name?: string;

  /**
   * The least severity that it receives.
   *
   * @default 'info'
   */
  readonly minSeverity?: 'info' | 'warning' | 'error' | 'critical';

  /**
   * The names of the clusters whose alerts it receives.
   *
   * @default - every cluster
   */
  readonly clusters?: readonly string[];

  /**
   * The groups whose alerts it receives, where `*` stands for anything.
   *
   * @default - every group
   */
  readonly groups?: readonly string[];

  /**
   * The causes, or ids of your rules, whose alerts it receives.
   *
   * @default - every cause
   */
  readonly causes?: readonly string[];
}

export interface SlackWebhookDestination extends DestinationRouting {
  /** One Slack message for each change of an incident. */
  readonly type: 'slack-webhook';

  /** Holds the incoming webhook's URL. */
  readonly secret: ISecret;
}

export interface SlackBotDestination extends DestinationRouting {
  /** One Slack message for each incident, edited as it changes, with updates in its thread. */
  readonly type: 'slack-bot';

  /** Holds a bot token with the `chat:write` scope. */
  readonly secret: ISecret;

  /** The channel to post in. */
  readonly channel: string;
}

export interface PagerDutyDestination extends DestinationRouting {
  /** A PagerDuty alert that resolves with the incident. */
  readonly type: 'pagerduty';

  /** Holds an Events API v2 routing key. */
  readonly secret: ISecret;

  /**
   * The PagerDuty account's service region.
   *
   * @default 'us'
   */
  readonly region?: 'us' | 'eu';
}

export interface WebhookDestination extends DestinationRouting {
  /** An HTTPS POST of the event for each change of an incident. */
  readonly type: 'webhook';

  /** Holds the URL. */
  readonly secret: ISecret;

  /**
   * Holds a key with which each request is signed, in the header `X-Joinwatch-Signature`.
   *
   * @default - requests are not signed
   */
  readonly signingSecret?: ISecret;
}

export interface SnsDestination extends DestinationRouting {
  /** An SNS message. */
  readonly type: 'sns';

  /**
   * The topic to publish to.
   *
   * @default - the construct's `topic`
   */
  readonly topic?: ITopic;

  /**
   * `amazon-q` is the custom notification that Amazon Q Developer shows in chat. `json` sends every subscriber the
   * alert as one plain JSON message, for subscriptions that filter on attributes.
   *
   * @default 'standard'
   */
  readonly format?: 'standard' | 'amazon-q' | 'json';

  /**
   * Addresses to subscribe. Each gets a message that asks for confirmation.
   *
   * @default - none
   */
  readonly emails?: readonly string[];
}

export interface EventBridgeDestination extends DestinationRouting {
  /** An event for each change of an incident, for your own automation. */
  readonly type: 'eventbridge';

  /**
   * A bus in the stack's account and region.
   *
   * @default - the account's default bus
   */
  readonly bus?: IEventBus;
}
