import { Stack, Token } from 'aws-cdk-lib';
import { PolicyStatement, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import { Subscription, SubscriptionProtocol, Topic, type ITopic } from 'aws-cdk-lib/aws-sns';
import type { Construct } from 'constructs';
import type { Destination } from '../lambda/core/config/config.js';

export function addTopic(scope: Construct, encryptionKey: IKey | undefined): ITopic {
  const topic = new Topic(scope, 'Topic', { displayName: 'joinwatch', enforceSSL: true, masterKey: encryptionKey });
  const letAlarms = (actions: string[], resource: string) =>
    new PolicyStatement({
      principals: [new ServicePrincipal('cloudwatch.amazonaws.com')],
      actions,
      resources: [resource],
      conditions: { StringEquals: { 'aws:SourceAccount': Stack.of(scope).account } },
    });
  // The policy that enforces TLS takes the place of SNS's default one, which is what lets alarms publish.
  topic.addToResourcePolicy(letAlarms(['sns:Publish'], topic.topicArn));
  encryptionKey?.addToResourcePolicy(letAlarms(['kms:Decrypt', 'kms:GenerateDataKey*'], '*'));
  return topic;
}

export function addEmailSubscriptions(scope: Construct, destinations: Destination[], ownTopic: ITopic): void {
  for (const destination of destinations) {
    if (destination.type !== 'sns') continue;
    const { name, topicArn, emails } = destination;
    const topic = topicArn === undefined ? ownTopic : Topic.fromTopicArn(scope, `Topic-${name}`, topicArn);
    for (const [index, endpoint] of emails.entries()) {
      // By address where it is known, so that removing one does not unsubscribe those after it.
      const id = `Email-${name}-${Token.isUnresolved(endpoint) ? index : endpoint}`;
      const region = topic.env.region === Stack.of(scope).region ? undefined : topic.env.region;
      new Subscription(scope, id, { topic, endpoint, protocol: SubscriptionProtocol.EMAIL, region });
    }
  }
}
