# plan.json is Terraform's plan of this file, after instance_types was changed from p4d.24xlarge.
terraform {
  required_providers {
    aws     = { source = "hashicorp/aws" }
    aiinfra = { source = "terraform.local/aiinfra/aiinfra" }
  }
}

resource "aws_eks_node_group" "gpu" {
  cluster_name    = "prod"
  node_group_name = "gpu"
  node_role_arn   = "arn:aws:iam::111122223333:role/node"
  subnet_ids      = ["subnet-0a", "subnet-0b"]
  ami_type        = "AL2023_x86_64_NVIDIA"
  instance_types  = ["g5.12xlarge"]

  scaling_config {
    min_size     = 4
    desired_size = 4
    max_size     = 4
  }
}

provider "aiinfra" {
  cluster {
    name     = "prod"
    snapshot = "cluster.yaml"
  }
}

resource "aiinfra_catalog" "gpu" {
  metrics  = { a100 = { k8s_key = "nvidia.com/gpu" } }
  specs    = { a100-8x = { cpu = 90, memory = "1100Gi", accelerator = "a100", accelerator_count = 8 } }
  clusters = { prod = {} }
}
