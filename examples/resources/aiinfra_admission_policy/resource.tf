resource "aiinfra_admission_policy" "prod" {
  cluster    = "prod"
  namespaces = ["default"]
}
