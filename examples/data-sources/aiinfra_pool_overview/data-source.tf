data "aiinfra_pool_overview" "fleet" {}

output "free_cards" {
  value = { for name, pool in data.aiinfra_pool_overview.fleet.pools : name => pool.accelerators.free }
}
