// Package deploy holds the manifests that an administrator can apply by hand.
package deploy

import "embed"

// Definitions holds the CRDs, as crds/<plural>.yaml. The provider installs these same files.
//
//go:embed crds/*.yaml
var Definitions embed.FS
