# Has every optional resource, for cdk-nag and cfn-lint to look at.
clusters:
  - name: prod
    mode: replace
    keep: 2h
    createAccessEntry: true
    groups:
      'system-*': { role: control-plane }
    privateApi:
      vpcId: vpc-0a1b2c3d4e5f60718
      subnetIds: [subnet-0a1b2c3d4e5f60718, subnet-0f1e2d3c4b5a69788]
      securityGroupId: sg-0a1b2c3d4e5f60718
  - name: lab.example.com
    mode: replace
    kubeconfig: { secret: joinwatch/lab }
    selector: { cluster: lab }
    groups:
      'workers-*': { expectNode: true }
      '*': { expectNode: false }
destinations:
  - { type: slack-webhook, secret: joinwatch/slack }
  - { type: sns, emails: [oncall@example.com] }
  - { type: sns, name: central, topicArn: 'arn:aws:sns:eu-west-1:111122223333:alerts', emails: [team@example.com] }
  - { type: eventbridge, busName: platform }
permissionsBoundary: platform/Boundary
tags: { team: platform, 'cost center': '0420' }
