data "aiinfra_catalog_report" "stored" {}

output "status_by_offer" {
  value = { for row in data.aiinfra_catalog_report.stored.rows : "${row.spec} on ${row.cluster}" => row.status }
}

# terraform output -raw page > report.html
output "page" {
  value = data.aiinfra_catalog_report.stored.html
}
