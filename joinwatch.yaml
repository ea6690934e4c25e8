# yaml-language-server: $schema=./joinwatch.schema.json
# What `npx cdk deploy` deploys, unless `-c config=FILE` names another file. docs/configuration.md has every key.

clusters:
  - name: prod # alone, this means an EKS cluster in the stack's account and region
    mode: notify # then dry-run, then replace
    grace: 8m # how long an instance has to become a Ready Node
    groups:
      'gpu-*': { grace: 20m }

# The stack's own SNS topic and EventBridge always get the alerts. To hear of them yourself:
#
# destinations:
#   - type: sns
#     emails: [oncall@example.com]
#   - type: slack-webhook
#     secret: joinwatch/slack # the name of a secret in Secrets Manager that holds the URL
