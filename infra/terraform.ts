import { DEPLOYMENT_OUTPUT } from '../lambda/adapters/deployment.js';

/** A module that uploads the files beside it and makes the stack from them, so that it defines no resource twice. */
export function terraformModule(stack: string, prefix: string, zips: string[]): string {
  return `# Written by \`joinwatch template\`. To change it, change the configuration and run that again.

terraform {
  required_version = ">= 1.2"
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = ">= 5.0"
    }
  }
}

variable "asset_bucket" {
  description = "A bucket of yours in the provider's region, for the template and the functions' code"
  type        = string
}

variable "cloudformation_role_arn" {
  description = "The role that CloudFormation acts as. By default it acts as you."
  type        = string
  default     = null
}

locals {
  template = "\${path.module}/template.json"
  # Every key holds a hash, so that any change shows in the plan.
  template_key = "\${filesha256(local.template)}.json"
  zips = [
${zips.map((name) => `    "${name}",`).join('\n')}
  ]
}

data "aws_s3_bucket" "assets" {
  bucket = var.asset_bucket
}

resource "aws_s3_object" "asset" {
  for_each = merge(
    { (local.template_key) = local.template },
    { for name in local.zips : name => "\${path.module}/assets/\${name}" },
  )
  bucket = var.asset_bucket
  key    = "${prefix}/\${each.key}"
  source = each.value

  # A failed update rolls back to the old zips, so they go only after the stack has moved on.
  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_cloudformation_stack" "joinwatch" {
  name         = "${stack}"
  template_url = "https://\${data.aws_s3_bucket.assets.bucket_regional_domain_name}/\${aws_s3_object.asset[local.template_key].key}"
  parameters   = { AssetBucket = var.asset_bucket }
  capabilities = ["CAPABILITY_IAM"]
  iam_role_arn = var.cloudformation_role_arn

  # Another name would mean a new stack with an empty table and bucket, so it stops the plan instead.
  lifecycle {
    ignore_changes = [name]
    postcondition {
      condition     = self.name == "${stack}"
      error_message = "These files are for the stack ${stack}. Write them again with --stack \${self.name}, or destroy that stack first."
    }
  }
}

locals {
  deployment = jsondecode(aws_cloudformation_stack.joinwatch.outputs["${DEPLOYMENT_OUTPUT}"])
}

output "role_arns" {
  description = "By cluster, the role that it has to let in"
  value       = { for cluster in local.deployment.clusters : cluster.name => cluster.roleArn }
}

output "topic_arn" {
  description = "The topic that gets the alerts and joinwatch's own alarms"
  value       = local.deployment.topicArn
}
`;
}
